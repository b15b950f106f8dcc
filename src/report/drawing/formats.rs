//! A figure as the file that a name asks for.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{self, fontdb};

use super::Size;
use crate::error::{Error, Result, fail};
use crate::report::Figure;

/// Dots per inch, as journals ask of line drawings.
const PNG_RESOLUTION: f32 = 600.0;
/// A figure of very many panels would not fit in memory as pixels.
const MAX_PIXELS: f32 = 150e6;

/// The system's, and one that is always there.
static FONTS: LazyLock<Arc<fontdb::Database>> = LazyLock::new(|| {
    const BUILT_IN: &str = "affectid";
    let mut fonts = fontdb::Database::new();
    fonts.load_font_source(fontdb::Source::Binary(Arc::new(
        dejavu::sans_condensed::regular(),
    )));
    // Under its own name, a wider cut of it on the system would be preferred.
    for mut face in Vec::from_iter(fonts.faces().cloned()) {
        face.families[0].0 = BUILT_IN.to_owned();
        fonts.push_face_info(face);
    }
    fonts.load_system_fonts();
    fonts.set_sans_serif_family(BUILT_IN);
    Arc::new(fonts)
});

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Svg,
    Pdf,
    Png,
    /// Its numbers.
    Csv,
}

impl Format {
    pub fn of(path: &Path) -> Result<Self> {
        match crate::read::extension(path).as_str() {
            "svg" => Ok(Self::Svg),
            "pdf" => Ok(Self::Pdf),
            "png" => Ok(Self::Png),
            "csv" => Ok(Self::Csv),
            _ => Err(Error::in_file(
                path,
                "a figure's name must end in .svg, .pdf, .png or .csv",
            )),
        }
    }
}

/// In points.
fn tree(svg: &str) -> Result<usvg::Tree> {
    let options = usvg::Options {
        dpi: 72.0,
        fontdb: FONTS.clone(),
        ..usvg::Options::default()
    };
    usvg::Tree::from_str(svg, &options).map_err(Error::new)
}

/// With `scale` pixels to a point.
pub fn pixels(svg: &str, scale: f32) -> Result<Pixmap> {
    let tree = tree(svg)?;
    let [width, height] =
        [tree.size().width(), tree.size().height()].map(|side| (side * scale).round());
    let fits = (width * height <= MAX_PIXELS).then(|| Pixmap::new(width as u32, height as u32));
    let Some(mut pixels) = fits.flatten() else {
        fail!("this figure is too large for pixels; write SVG or PDF");
    };
    pixels.fill(resvg::tiny_skia::Color::WHITE);
    resvg::render(
        &tree,
        Transform::from_scale(scale, scale),
        &mut pixels.as_mut(),
    );
    Ok(pixels)
}

fn png(pixels: &Pixmap) -> std::result::Result<Vec<u8>, png::EncodingError> {
    let (mut bytes, per_metre) = (Vec::new(), (PNG_RESOLUTION / 0.0254).round() as u32);
    let mut encoder = png::Encoder::new(&mut bytes, pixels.width(), pixels.height());
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_pixel_dims(Some(png::PixelDimensions {
        xppu: per_metre,
        yppu: per_metre,
        unit: png::Unit::Meter,
    }));
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.data())?;
    writer.finish()?;
    Ok(bytes)
}

impl Figure {
    pub fn file(&self, format: Format, size: Size) -> Result<Vec<u8>> {
        match format {
            Format::Csv => Ok(self.csv().into_bytes()),
            Format::Svg => Ok(self.svg(size).into_bytes()),
            Format::Pdf => svg2pdf::to_pdf(
                &tree(&self.svg(size))?,
                Default::default(),
                Default::default(),
            )
            .map_err(Error::new),
            Format::Png => {
                png(&pixels(&self.svg(size), PNG_RESOLUTION / 72.0)?).map_err(Error::new)
            }
        }
    }
}
