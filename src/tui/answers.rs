//! Asks the terminal which pictures it can show, and reads its answers.

use std::io::{self, Write};

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::pictures::{Graphics, Support};

const ESCAPE: u8 = 0x1b;
/// XTVERSION.
const VERSION: &str = "\x1b[>0q";
/// XTSMGRAPHICS.
const LARGEST_SIXEL: &str = "\x1b[?2;4;0S";
/// Every terminal answers this, so it is asked last.
const ATTRIBUTES: &str = "\x1b[c";
/// The first to have the Unicode placeholders that pictures are placed by.
const MIN_KITTY: [u16; 2] = [0, 28];

/// Questions that have been sent. The screen does not wait for their answers.
pub struct Asked {
    patience: Timespec,
}

impl Asked {
    pub fn send() -> io::Result<Self> {
        // Other late answers are dropped, but a version would be taken for keys. So only kitty, which is sure to
        // answer, is asked for it, and is given longer.
        let (question, tv_sec) = match std::env::var("TERM").as_deref() {
            Ok("xterm-kitty") => (VERSION, 30),
            _ => (LARGEST_SIXEL, 1),
        };
        write!(io::stdout(), "{question}{ATTRIBUTES}")?;
        io::stdout().flush()?;
        Ok(Self {
            patience: Timespec { tv_sec, tv_nsec: 0 },
        })
    }

    /// Keys that come before the answers go to `pass_on`.
    pub fn listen(&self, pass_on: impl FnMut(KeyEvent)) -> Option<Support> {
        let next = || {
            let (stdin, mut byte) = (rustix::stdio::stdin(), [0]);
            let mut input = [PollFd::from_borrowed_fd(stdin, PollFlags::IN)];
            (poll(&mut input, Some(&self.patience)) == Ok(1)
                && rustix::io::read(stdin, &mut byte) == Ok(1))
            .then_some(byte[0])
        };
        read(std::iter::from_fn(next), pass_on)
    }
}

fn numbers(text: &str, separator: char) -> Vec<u16> {
    text.split(separator)
        .map(|number| number.parse().unwrap_or(0))
        .collect()
}

/// Up to the list of attributes, in which 4 stands for sixels. Keys that come before it are passed on.
fn read(mut bytes: impl Iterator<Item = u8>, mut pass_on: impl FnMut(KeyEvent)) -> Option<Support> {
    let (mut is_new_kitty, mut max_pixels) = (false, None);
    loop {
        match bytes.next()? {
            ESCAPE => {}
            byte => {
                if let Some(key) = key(byte) {
                    pass_on(key);
                }
                continue;
            }
        }
        let sequence = sequence(&mut bytes)?;
        if let Some(version) = sequence.strip_prefix("P>|kitty(") {
            is_new_kitty = numbers(version, '.')[..] >= MIN_KITTY[..];
        } else if let Some(size) = sequence
            .strip_prefix("[?2;0;")
            .and_then(|rest| rest.strip_suffix('S'))
        {
            max_pixels = <[u16; 2]>::try_from(numbers(size, ';'))
                .ok()
                .filter(|size| !size.contains(&0));
        } else if let Some(list) = sequence
            .strip_prefix("[?")
            .and_then(|rest| rest.strip_suffix('c'))
        {
            let graphics = match is_new_kitty {
                true => Graphics::Kitty,
                false => numbers(list, ';')[1..]
                    .contains(&4)
                    .then_some(Graphics::Sixel)?,
            };
            return Some(Support {
                graphics,
                max_pixels,
            });
        }
    }
}

/// What follows an escape, up to its last character.
fn sequence(bytes: &mut impl Iterator<Item = u8>) -> Option<String> {
    let kind = bytes.find(|byte| *byte != ESCAPE)?;
    let is_last = |byte: u8| match kind {
        b'P' => byte == b'\\',
        _ => byte.is_ascii_alphabetic() || byte == b'~',
    };
    let mut text = String::from(char::from(kind));
    while b"P[O".contains(&kind) {
        let byte = bytes.next()?;
        text.push(byte.into());
        if is_last(byte) {
            break;
        }
    }
    Some(text)
}

fn key(byte: u8) -> Option<KeyEvent> {
    Some(match byte {
        b'\t' => KeyCode::Tab.into(),
        b'\r' => KeyCode::Enter.into(),
        1..=26 => KeyEvent::new(
            KeyCode::Char((b'a' + byte - 1).into()),
            KeyModifiers::CONTROL,
        ),
        b' '..=b'~' => KeyCode::Char(byte.into()).into(),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_answers_decide_and_keys_among_them_are_kept() {
        for (answers, expected) in [
            ("\x1bP>|kitty(0.26.5)\x1b\\j\x1b[?62;c", None),
            (
                "\x1bP>|kitty(0.28.0)\x1b\\j\x1b[?62;c",
                Some((Graphics::Kitty, None)),
            ),
            (
                "j\x1bP>|kitty(1.0.0)\x1b\\\x1b[?62;c",
                Some((Graphics::Kitty, None)),
            ),
            (
                "\x1b[?2;0;2000;900Sj\x1b[?63;1;4c",
                Some((Graphics::Sixel, Some([2000, 900]))),
            ),
            (
                "\x1b[?2;3;0S\x1b[Aj\x1b\x1b[?63;4;6c",
                Some((Graphics::Sixel, None)),
            ),
            ("j\x1b[?4;6c", None),
            ("j", None),
        ] {
            let mut keys = Vec::new();
            let found = read(answers.bytes(), |key| keys.push(key.code));
            assert_eq!(
                found.map(|found| (found.graphics, found.max_pixels)),
                expected,
                "{answers:?}"
            );
            assert_eq!(keys, [KeyCode::Char('j')], "{answers:?}");
        }
    }
}
