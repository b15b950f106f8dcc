//! The text of a first `workspace.toml`, while it is being worked out.

use crate::workspace::FORMAT;

/// Each line's section, key and value as written.
#[derive(Default)]
pub struct Draft(Vec<(&'static str, &'static str, String)>);

impl Draft {
    pub fn set(&mut self, section: &'static str, key: &'static str, value: String) {
        self.0.push((section, key, value));
    }

    pub fn has(&self, section: &str, key: &str) -> bool {
        self.0.iter().any(|line| (line.0, line.1) == (section, key))
    }

    pub fn text(&self) -> String {
        let lines = |section: &str| -> String {
            self.0
                .iter()
                .filter(|line| line.0 == section)
                .map(|(_, key, value)| format!("{key} = {value}\n"))
                .collect()
        };
        let mut text = format!(
            "format = {FORMAT}\nrate = 1.0  # rows per second\n{}\n[songs]\n{}",
            lines(""),
            lines("songs")
        );
        text += "# audio_start = 0.0  # the ratings' time at the audio's first sample\n";
        text += "# sealed = 0.2       # keep a share of the songs back for a final score\n";
        for section in ["ratings", "feature_tables"]
            .into_iter()
            .filter(|section| !lines(section).is_empty())
        {
            text += &format!("\n[{section}]\n{}", lines(section));
        }
        text
    }
}
