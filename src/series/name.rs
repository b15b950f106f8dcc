//! When two names of songs, raters, columns or models are the same.

use unicode_normalization::UnicodeNormalization;

use crate::error::{Error, Result, unknown};

/// A name as it is compared. Case and the kind of space do not count, nor does the Unicode form, in which file systems
/// differ.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(String);

impl Name {
    pub fn new(spelling: &str) -> Self {
        let lower = spelling.to_lowercase();
        if lower.is_ascii() && !lower.contains("  ") {
            return Self(lower);
        }
        let words: Vec<&str> = lower.split_whitespace().collect();
        Self(words.join(" ").nfc().collect())
    }

    /// Only its letters and digits: for recognising a word such as `Sample_Time`, and for a column that was typed.
    pub fn letters(spelling: &str) -> String {
        let letters: String = Self::new(spelling)
            .0
            .chars()
            .filter(|c| c.is_alphanumeric())
            .collect();
        if letters.is_empty() {
            spelling.trim().to_owned()
        } else {
            letters
        }
    }

    /// Whether this is `pattern`, in which one `*` may stand for any text.
    pub fn matches(&self, pattern: &str) -> bool {
        let pattern = Self::new(pattern);
        match pattern.0.split_once('*') {
            Some((start, end)) => self
                .0
                .strip_prefix(start)
                .is_some_and(|rest| rest.ends_with(end)),
            None => *self == pattern,
        }
    }

    pub fn is_among(&self, patterns: &[String]) -> bool {
        patterns.iter().any(|pattern| self.matches(pattern))
    }

    /// The place among `names` of the one that was typed: that very spelling, or the same name, or the same letters.
    pub fn position(typed: &str, names: &[impl AsRef<str>]) -> Option<usize> {
        let first =
            |is_it: &dyn Fn(&str) -> bool| names.iter().position(|name| is_it(name.as_ref()));
        first(&|name| name == typed).or_else(|| {
            let (same, letters) = (Self::new(typed), Self::letters(typed));
            first(&|name| Self::new(name) == same)
                .or_else(|| first(&|name| Self::letters(name) == letters))
        })
    }

    /// As [`Self::position`], with the nearest name in the error.
    pub fn find(kind: &str, typed: &str, names: &[impl AsRef<str>]) -> Result<usize> {
        Self::position(typed, names).ok_or_else(|| Error::new(unknown(kind, typed, names)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_and_unicode_form_do_not_count_but_punctuation_does() {
        assert_eq!(Name::new("Dvor\u{30c}a\u{301}k"), Name::new("DVOŘÁK"));
        assert_eq!(Name::new("Album\u{a0} A"), Name::new("album a"));
        assert_ne!(Name::new("1.1"), Name::new("11"));
        assert!(
            Name::new("Chopin-op28-4").matches("chopin-*4") && !Name::new("ab").matches("ab*b")
        );
        assert_eq!(
            ["a_b", "A-B", "A b"].map(|typed| Name::position(typed, &["ab", "a-b", "a_b"])),
            [2, 1, 0].map(Some)
        );
    }
}
