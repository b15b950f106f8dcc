//! How the screens look and which keys they take: the user's `config.toml`, then the command line.

use std::path::Path;

use clap::{Args, ColorChoice};
use indexmap::IndexMap;
use serde::Deserialize;

use super::KeyMap;
use super::abilities::Abilities;
use super::glyphs::Glyphs;
use super::pictures::Graphics;
use super::theme::Theme;
use crate::error::{Error, Result, unknown};
use crate::store::TomlFile;

#[derive(Debug, Clone, Default, Args)]
pub struct LookOptions {
    /// dark, light, colour-blind, monochrome, or one of your own
    #[arg(long, value_name = "NAME")]
    pub theme: Option<String>,
    /// What plots are drawn with
    #[arg(long)]
    pub glyphs: Option<Glyphs>,
    /// How a zoomed plot is shown as a picture [default: auto]
    #[arg(long, value_name = "HOW")]
    pub pictures: Option<Graphics>,
    /// Whether to use colour; auto follows TERM and NO_COLOR
    #[arg(long, alias = "colour", value_name = "WHEN", default_value = "auto")]
    pub color: ColorChoice,
    /// Leave the mouse to the terminal, for selecting text
    #[arg(long)]
    pub no_mouse: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Config {
    theme: Option<String>,
    glyphs: Option<Glyphs>,
    pictures: Option<Graphics>,
    mouse: Option<bool>,
    keys: IndexMap<String, Keys>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "expected a key, or a list of keys")]
enum Keys {
    One(String),
    Many(Vec<String>),
}

#[derive(Debug, Clone)]
pub struct Look {
    /// The one in use comes first.
    themes: Vec<Theme>,
    pub glyphs: Glyphs,
    /// It stays `Auto`, which shows no picture, until the terminal has answered.
    pub graphics: Graphics,
    pub mouse: bool,
    pub keys: KeyMap,
}

impl Look {
    /// `folder` is the user's configuration folder.
    pub fn load(options: &LookOptions, folder: Option<&Path>) -> Result<Self> {
        let file = folder
            .map(|folder| folder.join("config.toml"))
            .filter(|path| path.exists())
            .map(|path| TomlFile::read(&path))
            .transpose()?
            .unwrap_or_default();
        let config: Config = file.parse()?;
        let as_list = |(action, keys): (String, Keys)| match keys {
            Keys::One(key) => (action, vec![key]),
            Keys::Many(keys) => (action, keys),
        };
        let keys = KeyMap::new(&config.keys.into_iter().map(as_list).collect())
            .map_err(|(action, cause)| file.error(&["keys", &action], cause))?;
        let mut themes = Theme::all(folder.map(|folder| folder.join("themes")).as_deref())?;
        let name = options
            .theme
            .clone()
            .or(config.theme)
            .unwrap_or_else(|| "dark".to_owned());
        let place = themes
            .iter()
            .position(|theme| theme.name == name.replace("color-", "colour-"));
        let place = place.ok_or_else(|| {
            Error::new(unknown(
                "theme",
                &name,
                themes.iter().map(|theme| &theme.name),
            ))
        })?;
        themes.rotate_left(place);
        // Without a home, as in tests, the environment is not looked at either.
        let abilities = folder
            .map(|_| Abilities::of(|name| std::env::var(name).ok()))
            .unwrap_or_default();
        if options.color == ColorChoice::Never
            || (options.color == ColorChoice::Auto && !abilities.has_colours)
        {
            themes = Theme::all(None)?
                .into_iter()
                .filter(|theme| theme.name == "monochrome")
                .collect();
        }
        Ok(Self {
            themes,
            glyphs: options.glyphs.or(config.glyphs).unwrap_or(abilities.glyphs),
            graphics: options
                .pictures
                .or(config.pictures)
                .filter(|asked| *asked != Graphics::Auto)
                .unwrap_or(abilities.graphics),
            mouse: !options.no_mouse && config.mouse != Some(false),
            keys,
        })
    }

    pub fn theme(&self) -> &Theme {
        &self.themes[0]
    }

    pub fn next_theme(&mut self) {
        self.themes.rotate_left(1);
    }
}
