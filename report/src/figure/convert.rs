//! Converts a figure's SVG to PDF and PNG.

use std::sync::{Arc, LazyLock};

use krilla::geom::Size;
use krilla::page::PageSettings;
use krilla_svg::{SurfaceExt, SvgSettings};
use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{Options, Tree, fontdb::Database};

use super::text;
use crate::{Error, Result};

/// Four bytes each: a full page at 1,200 dpi stays below this.
const MOST_PIXELS: f32 = 150e6;

static BUNDLED: LazyLock<Arc<Database>> = LazyLock::new(|| {
    let mut fonts = Database::new();
    fonts.load_font_data(text::FONT.to_vec());
    Arc::new(fonts)
});

/// The computer's own fonts are searched only for a script that the bundled font lacks, so that all
/// other figures are the same everywhere.
static WITH_INSTALLED: LazyLock<Arc<Database>> = LazyLock::new(|| {
    let mut fonts = Database::clone(&BUNDLED);
    fonts.load_system_fonts();
    Arc::new(fonts)
});

fn failed(reason: impl std::fmt::Display) -> Error {
    Error::new(format!("the figure cannot be converted: {reason}"))
}

/// At 72 dots an inch, the tree's unit is the point.
fn parse(svg: &str) -> Result<Tree> {
    let fonts = if svg.chars().all(text::has_glyph) { &BUNDLED } else { &WITH_INSTALLED };
    let options = Options { dpi: 72.0, fontdb: Arc::clone(fonts), ..Options::default() };
    Tree::from_str(svg, &options).map_err(failed)
}

pub(super) fn pdf(svg: &str) -> Result<Vec<u8>> {
    let tree = parse(svg)?;
    let size = Size::from_wh(tree.size().width(), tree.size().height())
        .ok_or_else(|| failed("it is empty"))?;
    let mut document = krilla::Document::new();
    let mut page = document.start_page_with(PageSettings::new(size));
    let mut surface = page.surface();
    surface.draw_svg(&tree, size, SvgSettings::default());
    surface.finish();
    page.finish();
    document.finish().map_err(|error| failed(format!("{error:?}")))
}

pub(super) fn png(svg: &str, dpi: u32) -> Result<Vec<u8>> {
    let tree = parse(svg)?;
    let scale = dpi as f32 / 72.0;
    let (width, height) =
        ((tree.size().width() * scale).round(), (tree.size().height() * scale).round());
    let pixmap = (width * height <= MOST_PIXELS).then(|| Pixmap::new(width as u32, height as u32));
    let mut pixmap = pixmap.flatten().ok_or_else(|| {
        Error::new(format!("the PNG would be {width} by {height} pixels")).hint("change `dpi`")
    })?;
    pixmap.fill(resvg::tiny_skia::Color::WHITE);
    resvg::render(&tree, Transform::from_scale(scale, scale), &mut pixmap.as_mut());

    // Journals ask for RGB without transparency, and for the resolution to be in the file.
    let pixels: Vec<u8> =
        pixmap.data().as_chunks::<4>().0.iter().flat_map(|p| [p[0], p[1], p[2]]).collect();
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, pixmap.width(), pixmap.height());
    let per_metre = (f64::from(dpi) / 0.0254).round() as u32;
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    encoder.set_pixel_dims(Some(png::PixelDimensions {
        xppu: per_metre,
        yppu: per_metre,
        unit: png::Unit::Meter,
    }));
    encoder
        .write_header()
        .and_then(|mut writer| writer.write_image_data(&pixels))
        .map_err(failed)?;
    Ok(file)
}
