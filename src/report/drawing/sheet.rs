//! Marks on a sheet of SVG, in points from its top left.

use std::fmt::Write;

use unicode_width::UnicodeWidthStr;

use crate::report::Ink;
use crate::report::words::{safe, shortened};

/// The size of text, which is the least that most journals take, and the height of its lines.
pub const TEXT: f64 = 8.0;
pub const LINE: f64 = 11.0;
/// The mean width of a character of Helvetica, with some to spare.
pub const CHARACTER: f64 = 0.56 * TEXT;
pub const BLACK: &str = "#22262c";
pub const GREY: &str = "#8a9099";
pub const PALE: &str = "#e6e8eb";

/// After Okabe and Ito, with the ratings darker than the model so that they also differ in grey.
pub fn colour(ink: Ink) -> &'static str {
    match ink {
        Ink::Faint => GREY,
        Ink::Data => "#0b4f8a",
        Ink::Other => "#b8559a",
        Ink::Third => "#6b5b1e",
        Ink::Feature => "#00875f",
        Ink::Model => "#e07b00",
        Ink::Alert => "#c22814",
    }
}

pub fn width_of(text: &str) -> f64 {
    CHARACTER * text.width() as f64
}

pub fn fitted(text: &str, width: f64) -> String {
    shortened(text, (width / CHARACTER + 0.01) as usize)
}

#[derive(Debug, Clone, Copy)]
pub struct Area {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Area {
    pub fn width(self) -> f64 {
        self.right - self.left
    }

    pub fn height(self) -> f64 {
        self.bottom - self.top
    }

    /// With these margins, but never less than a point.
    pub fn inner(self, [left, top, right, bottom]: [f64; 4]) -> Self {
        let (left, top) = (self.left + left, self.top + top);
        Self {
            left,
            top,
            right: (self.right - right).max(left + 1.0),
            bottom: (self.bottom - bottom).max(top + 1.0),
        }
    }

    pub fn x(self, value: f64, (low, high): (f64, f64)) -> f64 {
        self.left + self.width() * ((value - low) / (high - low)).clamp(-50.0, 50.0)
    }

    pub fn y(self, value: f64, (low, high): (f64, f64)) -> f64 {
        self.bottom - self.height() * ((value - low) / (high - low)).clamp(-50.0, 50.0)
    }
}

#[derive(Debug, Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Anchor {
    Start,
    Middle,
    End,
}

#[derive(Debug, Clone, Copy)]
pub struct Stroke {
    pub colour: &'static str,
    pub width: f64,
    pub dashes: &'static str,
}

impl Stroke {
    pub const fn solid(colour: &'static str, width: f64) -> Self {
        Self {
            colour,
            width,
            dashes: "none",
        }
    }
}

#[derive(Default)]
pub struct Sheet(String);

fn outline(points: impl IntoIterator<Item = (f64, f64)>) -> String {
    let mut data = String::new();
    for (x, y) in points {
        let _ = write!(
            data,
            "{}{x:.2} {y:.2}",
            if data.is_empty() { 'M' } else { 'L' }
        );
    }
    data
}

impl Sheet {
    fn add(&mut self, element: std::fmt::Arguments) {
        let _ = writeln!(self.0, "{element}");
    }

    fn write(&mut self, attributes: std::fmt::Arguments, text: &str) {
        // These two are not characters of XML.
        let text = safe(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
        if !text.is_empty() {
            self.add(format_args!(
                "<text {attributes}>{}</text>",
                html_escape::encode_text(&text)
            ));
        }
    }

    /// `y` is that of the middle of the line.
    pub fn text(&mut self, (x, y): (f64, f64), anchor: Anchor, text: &str) {
        self.write(
            format_args!(
                r#"x="{x:.1}" y="{:.1}" text-anchor="{anchor}""#,
                y + 0.35 * TEXT
            ),
            text,
        );
    }

    pub fn title(&mut self, (x, y): (f64, f64), text: &str) {
        self.write(
            format_args!(r#"x="{x:.1}" y="{:.1}" font-size="9""#, y + 0.35 * TEXT),
            text,
        );
    }

    /// About its middle, reading upward.
    pub fn upright_text(&mut self, (x, y): (f64, f64), text: &str) {
        self.write(
            format_args!(
                r#"transform="translate({:.1} {y:.1}) rotate(-90)" text-anchor="middle""#,
                x + 0.35 * TEXT
            ),
            text,
        );
    }

    /// With a true minus sign.
    pub fn number(&mut self, place: (f64, f64), anchor: Anchor, text: &str) {
        self.text(place, anchor, &text.replace('-', "−"));
    }

    pub fn line(&mut self, points: impl IntoIterator<Item = (f64, f64)>, stroke: Stroke) {
        let Stroke {
            colour,
            width,
            dashes,
        } = stroke;
        self.add(format_args!(
            r#"<path d="{}" fill="none" stroke="{colour}" stroke-width="{width}" stroke-dasharray="{dashes}"/>"#,
            outline(points)
        ));
    }

    pub fn polygon(
        &mut self,
        points: impl IntoIterator<Item = (f64, f64)>,
        colour: &str,
        opacity: f64,
    ) {
        self.add(format_args!(
            r#"<path d="{}Z" fill="{colour}" fill-opacity="{opacity:.2}"/>"#,
            outline(points)
        ));
    }

    /// With sharp edges, so that neighbours leave no seam.
    pub fn rectangles(
        &mut self,
        areas: impl IntoIterator<Item = Area>,
        colour: &str,
        opacity: f64,
    ) {
        let mut data = String::new();
        for Area {
            left,
            top,
            right,
            bottom,
        } in areas
        {
            let _ = write!(
                data,
                "M{left:.1} {top:.1}H{right:.1}V{bottom:.1}H{left:.1}Z"
            );
        }
        if !data.is_empty() {
            self.add(format_args!(r#"<path d="{data}" fill="{colour}" fill-opacity="{opacity:.2}" shape-rendering="crispEdges"/>"#));
        }
    }

    pub fn circle(&mut self, (x, y): (f64, f64), radius: f64, colour: &str, is_filled: bool) {
        let fill = if is_filled { colour } else { "#fff" };
        self.add(format_args!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius}" fill="{fill}" stroke="{colour}" stroke-width="0.8"/>"#));
    }

    /// What `draw` puts outside the `area` is cut off.
    pub fn clipped(&mut self, area: Area, draw: impl FnOnce(&mut Self)) {
        let (x, y, width, height) = (area.left, area.top, area.width(), area.height());
        self.add(format_args!(
            r#"<svg x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}" viewBox="{x:.1} {y:.1} {width:.1} {height:.1}">"#
        ));
        draw(self);
        self.add(format_args!("</svg>"));
    }

    pub fn finish(self, width: f64, height: f64) -> String {
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width:.2}pt\" height=\"{height:.2}pt\" viewBox=\"0 0 {width:.2} {height:.2}\" \
             font-family=\"Helvetica, Arial, sans-serif\" font-size=\"{TEXT}\" fill=\"{BLACK}\" stroke-linejoin=\"round\">\n\
             <rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n{}</svg>\n",
            self.0
        )
    }
}
