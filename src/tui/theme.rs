//! Styles by role, from the built-in themes and the user's own.

use std::path::Path;

use ratatui::style::{Color, Modifier, Style};
use serde::{Deserialize, Deserializer};

use crate::error::{Error, InFile, Result};
use crate::report::Ink;
use crate::store::TomlFile;

const BUILT_IN: [(&str, &str); 4] = [
    ("dark", include_str!("../../themes/dark.toml")),
    ("light", include_str!("../../themes/light.toml")),
    (
        "colour-blind",
        include_str!("../../themes/colour-blind.toml"),
    ),
    ("monochrome", include_str!("../../themes/monochrome.toml")),
];

fn style<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> std::result::Result<Option<Style>, D::Error> {
    let text = String::deserialize(deserializer)?;
    let colour = |word: &str| {
        word.parse::<Color>().map_err(|_| {
            serde::de::Error::custom(format!("`{word}` is neither a colour nor an emphasis"))
        })
    };
    let (mut style, mut words) = (Style::new(), text.split_whitespace());
    while let Some(word) = words.next() {
        style = match Modifier::from_name(&word.to_uppercase()) {
            Some(modifier) => style.add_modifier(modifier),
            None if word == "on" => style.bg(colour(words.next().unwrap_or_default())?),
            None => style.fg(colour(word)?),
        };
    }
    Ok(Some(style))
}

/// One colour of a heat map.
#[derive(Deserialize)]
struct Ramp(#[serde(deserialize_with = "style")] Option<Style>);

macro_rules! theme {
    ($($role:ident),*) => {
        #[derive(Debug, Clone, Default)]
        pub struct Theme { pub name: String, pub heat: Vec<Color>, pub music: Vec<Color>, $(pub $role: Style),* }

        /// A file may give any of the roles.
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Given { heat: Option<Vec<Ramp>>, music: Option<Vec<Ramp>>, $(#[serde(default, deserialize_with = "style")] $role: Option<Style>),* }

        impl Theme {
            fn overridden(&self, name: &str, file: &TomlFile) -> Result<Self> {
                let given: Given = file.parse()?;
                let colours = |ramp: Option<Vec<Ramp>>, before: &[Color]| ramp.map_or(before.to_vec(), |ramp| ramp.iter().filter_map(|step| step.0?.fg).collect());
                let (heat, music) = (colours(given.heat, &self.heat), colours(given.music, &self.music));
                Ok(Self { name: name.to_owned(), heat, music, $($role: given.$role.unwrap_or(self.$role)),* })
            }
        }
    };
}

theme!(
    dim,
    border,
    focus,
    title,
    selected,
    key,
    good,
    bad,
    warning,
    faint,
    data,
    other,
    third,
    both,
    feature,
    model,
    alert,
    data_band,
    model_band,
    strongly_negative,
    negative,
    positive,
    strongly_positive
);

impl Theme {
    /// A user's file changes the built-in theme of its name, or else makes a new one from `dark`.
    pub fn all(folder: Option<&Path>) -> Result<Vec<Self>> {
        let built_in = |(name, text): (&str, &str)| {
            Self::default().overridden(
                name,
                &TomlFile {
                    path: name.into(),
                    text: text.to_owned(),
                },
            )
        };
        let mut themes = BUILT_IN
            .into_iter()
            .map(built_in)
            .collect::<Result<Vec<_>>>()?;
        let Some(folder) = folder.filter(|folder| folder.is_dir()) else {
            return Ok(themes);
        };
        let mut paths = folder
            .read_dir()
            .in_file(folder)?
            .map(|entry| Ok::<_, Error>(entry.in_file(folder)?.path()))
            .collect::<Result<Vec<_>>>()?;
        paths.sort();
        for path in paths.iter().filter(|path| {
            path.extension()
                .is_some_and(|extension| extension == "toml")
        }) {
            let (name, file) = (crate::read::stem(path), TomlFile::read(path)?);
            match themes.iter_mut().find(|theme| theme.name == name) {
                Some(theme) => *theme = theme.overridden(&name, &file)?,
                None => themes.push(themes[0].overridden(&name, &file)?),
            }
        }
        Ok(themes)
    }

    pub fn ink(&self, ink: Ink) -> Style {
        match ink {
            Ink::Faint => self.faint,
            Ink::Data => self.data,
            Ink::Other => self.other,
            Ink::Third => self.third,
            Ink::Feature => self.feature,
            Ink::Model => self.model,
            Ink::Alert => self.alert,
        }
    }

    /// Which of the dots along a line are drawn. An ink without a colour has its own stroke.
    pub fn dashes(&self, ink: Ink) -> &'static [bool] {
        match ink {
            Ink::Faint => &[true, false],
            _ if self.ink(ink).fg.is_some() => &[true],
            Ink::Data => &[true, false],
            Ink::Other => &[true, true, true, false, false, false],
            Ink::Third => &[true, true, false, false],
            Ink::Feature | Ink::Model | Ink::Alert => &[true],
        }
    }

    /// Whether a heat map's colours grow paler towards its high end, as they do on a dark background.
    pub fn is_high_pale(&self) -> bool {
        let lightness = |colour: &Color| match *colour {
            Color::Rgb(red, green, blue) => [red, green, blue].map(u32::from).iter().sum(),
            Color::Indexed(grey @ 232..) => 30 * u32::from(grey - 231),
            // A cube of six steps each of red, green and blue.
            Color::Indexed(index @ 16..) => [36, 6, 1]
                .map(|step| 51 * u32::from((index - 16) / step % 6))
                .iter()
                .sum(),
            _ => 0,
        };
        self.heat.last().map(lightness) > self.heat.first().map(lightness)
    }

    pub fn band(&self, ink: Ink) -> Style {
        if ink == Ink::Model {
            self.model_band
        } else {
            self.data_band
        }
    }

    /// For a gain or a loss; one too small to show is dim.
    pub fn change(&self, change: f64) -> Style {
        match change {
            0.0005.. => self.good,
            ..=-0.0005 => self.bad,
            _ => self.dim,
        }
    }
}
