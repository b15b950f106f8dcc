//! A zoomed plot as a real picture, on terminals that can show one. It is the figure that an export draws.

use image::{DynamicImage, RgbaImage};
use ratatui::layout::Size;
use ratatui_image::protocol::Protocol;
use ratatui_image::protocol::iterm2::Iterm2;
use ratatui_image::protocol::kitty::Kitty;
use ratatui_image::protocol::sixel::Sixel;
use serde::Deserialize;

use super::theme::Theme;
use crate::report::drawing;
use crate::report::{Figure, Panel};

/// The points of a figure that one line of the terminal is high, so that their letters are about as large.
const POINTS_PER_LINE: f64 = 11.0;
/// In pixels, for a terminal that does not say. One that scales its pictures needs only their shape.
const USUAL_CELL: [u16; 2] = [10, 20];
/// The largest sixel that xterm shows unless it is set up otherwise. It leaves a larger one blank.
const USUAL_MAX_SIXEL: [u16; 2] = [1000, 1000];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Graphics {
    /// Whichever the terminal has
    #[default]
    Auto,
    Off,
    Kitty,
    Iterm2,
    Sixel,
}

/// What a terminal has said that it shows.
#[derive(Debug, Clone, Copy)]
pub struct Support {
    pub graphics: Graphics,
    pub max_pixels: Option<[u16; 2]>,
}

#[derive(Default)]
pub struct Pictures {
    /// Of a sixel, if the terminal has said.
    pub max_pixels: Option<[u16; 2]>,
    /// With the SVG that it was made from, so that an unchanged one is not sent again.
    picture: Option<(String, Protocol)>,
}

/// Over SSH too, the terminal says how many pixels it has.
pub fn cell_in_pixels() -> Option<[u16; 2]> {
    let window = crossterm::terminal::window_size().ok()?;
    let cell = [
        window.width.checked_div(window.columns)?,
        window.height.checked_div(window.rows)?,
    ];
    cell.iter().all(|side| *side > 0).then_some(cell)
}

impl Pictures {
    pub fn shown(&self) -> Option<&Protocol> {
        self.picture.as_ref().map(|(_, picture)| picture)
    }

    /// After the screen has been cleared.
    pub fn forget(&mut self) {
        self.picture = None;
    }

    /// If a picture cannot be made, the glyphs stay.
    pub fn prepare(
        &mut self,
        figure: Option<&Figure>,
        cells: Size,
        graphics: Graphics,
        theme: &Theme,
    ) {
        let Some(figure) = figure
            .filter(|_| !matches!(graphics, Graphics::Auto | Graphics::Off) && cells.height > 8)
        else {
            return self.forget();
        };
        let cell = cell_in_pixels().unwrap_or(USUAL_CELL);
        let cells = match (graphics, self.max_pixels.unwrap_or(USUAL_MAX_SIXEL)) {
            (Graphics::Sixel, [width, height]) => Size::new(
                cells.width.min(width / cell[0]),
                cells.height.min(height / cell[1]),
            ),
            _ => cells,
        };
        let [across, down] = cell.map(f64::from);
        let scale = down / POINTS_PER_LINE;
        // Sixels come in rows of six, and one too many would spill over the border.
        let [width, height] = [
            f64::from(cells.width) * across,
            (f64::from(cells.height) * down / 6.0).floor() * 6.0,
        ];
        let size = drawing::Size {
            width: width / scale,
            height: Some(height / scale),
        };
        let mut figure = Figure {
            title: String::new(),
            ..figure.clone()
        };
        for panel in &mut figure.panels {
            if let Panel::Map(map) = panel {
                map.is_high_pale = theme.is_high_pale();
            }
        }
        let svg = figure.svg(size);
        if self
            .picture
            .as_ref()
            .is_none_or(|(before, _)| *before != svg)
        {
            self.picture = Self::encode(&svg, scale, cells, graphics).map(|picture| (svg, picture));
        }
    }

    fn encode(svg: &str, scale: f64, cells: Size, graphics: Graphics) -> Option<Protocol> {
        let pixels = drawing::pixels(svg, scale as f32).ok()?;
        let image = DynamicImage::from(RgbaImage::from_raw(
            pixels.width(),
            pixels.height(),
            pixels.take(),
        )?);
        match graphics {
            Graphics::Kitty => Kitty::new(
                image,
                cells,
                std::process::id() % 0xff_ffff + 1,
                false,
                true,
                false,
            )
            .ok()
            .map(Protocol::Kitty),
            Graphics::Iterm2 => Iterm2::new(image, cells, false).ok().map(Protocol::ITerm2),
            Graphics::Sixel => Sixel::new(image, cells, false).ok().map(Protocol::Sixel),
            Graphics::Auto | Graphics::Off => None,
        }
    }
}
