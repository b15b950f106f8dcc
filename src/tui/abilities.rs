//! What the terminal can show, as far as its environment says.

use super::glyphs::Glyphs;
use super::pictures::Graphics;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Abilities {
    /// The 256 colours that the themes use.
    pub has_colours: bool,
    pub glyphs: Glyphs,
    /// `Auto` if the terminal would have to be asked.
    pub graphics: Graphics,
}

impl Default for Abilities {
    fn default() -> Self {
        Self {
            has_colours: true,
            glyphs: Glyphs::Braille,
            graphics: Graphics::Off,
        }
    }
}

impl Abilities {
    /// `variable` reads the environment. Where it says nothing, as on Windows, everything is assumed.
    pub fn of(variable: impl Fn(&str) -> Option<String>) -> Self {
        let variable = |name: &str| {
            variable(name)
                .filter(|value| !value.is_empty())
                .map(|value| value.to_lowercase())
        };
        let term = variable("TERM").unwrap_or_default();
        let is_old = term.starts_with("vt") && !term.starts_with("vte")
            || ["dumb", "ansi"].contains(&term.as_str());
        let has_few_colours = ["-mono", "-m", "-color", "-8color", "-16color"]
            .iter()
            .any(|end| term.ends_with(end));
        let locale = ["LC_ALL", "LC_CTYPE", "LANG"]
            .into_iter()
            .find_map(variable);
        let is_unicode = locale.is_none_or(|locale| locale.replace('-', "").contains("utf8"));
        // The Linux console has eight colours, and its fonts neither Braille nor quarter blocks.
        let is_plain = is_old || term == "linux";
        let program = variable("LC_TERMINAL")
            .or_else(|| variable("TERM_PROGRAM"))
            .unwrap_or_default();
        Self {
            graphics: match term.as_str() {
                // Inside a multiplexer, the other variables may be those of an earlier terminal.
                _ if is_plain || term.starts_with("tmux") || term.starts_with("screen") => {
                    Graphics::Off
                }
                "xterm-ghostty" => Graphics::Kitty,
                // It depends on the version.
                "xterm-kitty" => Graphics::Auto,
                _ if program.starts_with("iterm") || program == "wezterm" => Graphics::Iterm2,
                _ => Graphics::Auto,
            },
            has_colours: variable("NO_COLOR").is_none()
                && (variable("COLORTERM").is_some() || !(is_plain || has_few_colours)),
            glyphs: if is_unicode && !is_plain {
                Glyphs::Braille
            } else {
                Glyphs::Ascii
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_terminal_s_name_and_the_locale_decide() {
        for (environment, has_colours, glyphs) in [
            ("", true, Glyphs::Braille),
            (
                "TERM=xterm-256color LANG=de_DE.UTF-8",
                true,
                Glyphs::Braille,
            ),
            (
                "TERM=xterm-256color LANG=de_DE.UTF-8 LC_ALL=C",
                true,
                Glyphs::Ascii,
            ),
            (
                "TERM=xterm-256color LANG=en_US.utf8 NO_COLOR=1",
                false,
                Glyphs::Braille,
            ),
            ("TERM=vt100", false, Glyphs::Ascii),
            ("TERM=linux LANG=C.UTF-8", false, Glyphs::Ascii),
        ] {
            let variable = |name: &str| {
                environment
                    .split(' ')
                    .find_map(|pair| Some(pair.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
            };
            let found = Abilities::of(variable);
            assert_eq!(
                (found.has_colours, found.glyphs),
                (has_colours, glyphs),
                "{environment}"
            );
        }
    }
}
