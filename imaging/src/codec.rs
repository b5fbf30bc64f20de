//! Between the bytes of a PNG, JPEG or TIFF file and an image.

use std::io::{BufRead, Cursor, Seek};

use anyhow::{Context, Result, bail, ensure};
use image::codecs::jpeg::JpegEncoder;
use image::metadata::Orientation;
use image::{ColorType, DynamicImage, ImageBuffer, ImageDecoder, ImageFormat, ImageReader};

use crate::{Image, MOST_PIXELS};

const UNREADABLE: &str = "it is damaged, or no PNG, JPEG or TIFF image";

fn open<'a>(bytes: impl BufRead + Seek + 'a) -> Result<(impl ImageDecoder + 'a, Orientation)> {
    let mut reader = ImageReader::new(bytes).with_guessed_format()?;
    reader.no_limits();
    let mut decoder = reader.into_decoder().context(UNREADABLE)?;
    let (width, height) = decoder.dimensions();
    ensure!(
        (1..=MOST_PIXELS as u64).contains(&(u64::from(width) * u64::from(height))),
        "it has {width} × {height} pixels, and the limit is {MOST_PIXELS}"
    );
    if matches!(decoder.color_type(), ColorType::Rgb32F | ColorType::Rgba32F) {
        bail!("its pixels are floating-point numbers; save it with 8 or 16 bits");
    }
    let orientation = decoder.orientation().context(UNREADABLE)?;
    Ok((decoder, orientation))
}

/// The width and height of an image as it is shown, from its header alone.
pub fn dimensions(bytes: &[u8]) -> Result<(usize, usize)> {
    use Orientation::{Rotate90, Rotate90FlipH, Rotate270, Rotate270FlipH};
    let (decoder, orientation) = open(Cursor::new(bytes))?;
    let (width, height) = (decoder.dimensions().0 as usize, decoder.dimensions().1 as usize);
    let is_turned = matches!(orientation, Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH);
    Ok(if is_turned { (height, width) } else { (width, height) })
}

/// Whether a JPEG lacks the mark that ends its image. Its decoder would make the rest up.
fn is_cut_short(bytes: &[u8]) -> bool {
    let Some(mut rest) = bytes.strip_prefix(&[0xff, 0xd8]) else { return false };
    // Up to the first scan, segments state their length, and may hold a thumbnail with its own end.
    while let [0xff, kind @ 0xc0..=0xfe, high, low, ..] = *rest
        && kind != 0xda
    {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    !rest.windows(2).rev().any(|pair| pair == [0xff, 0xd9])
}

impl Image {
    /// Turned as the file says, and without its transparency.
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        ensure!(!is_cut_short(bytes), "it is damaged: its end is missing");
        let (decoder, orientation) = open(Cursor::new(bytes))?;
        let mut image = DynamicImage::from_decoder(decoder).context(UNREADABLE)?;
        image.apply_orientation(orientation);
        let (width, height, colour) =
            (image.width() as usize, image.height() as usize, image.color());
        let widened = |values: Vec<u8>| values.into_iter().map(u16::from).collect();
        let (channels, full, values) =
            match (colour.has_color(), colour.bytes_per_pixel() / colour.channel_count()) {
                (false, 1) => (1, 255, widened(image.into_luma8().into_raw())),
                (true, 1) => (3, 255, widened(image.into_rgb8().into_raw())),
                (false, _) => (1, u16::MAX, image.into_luma16().into_raw()),
                (true, _) => (3, u16::MAX, image.into_rgb16().into_raw()),
            };
        Ok(Self { width, height, channels, full, values })
    }

    fn to_dynamic(&self) -> DynamicImage {
        let (width, height) = (self.width as u32, self.height as u32);
        let narrowed = || self.values.iter().map(|&value| value as u8).collect();
        let image = match (self.channels, self.full) {
            (1, 255) => {
                ImageBuffer::from_raw(width, height, narrowed()).map(DynamicImage::ImageLuma8)
            }
            (_, 255) => {
                ImageBuffer::from_raw(width, height, narrowed()).map(DynamicImage::ImageRgb8)
            }
            (1, _) => ImageBuffer::from_raw(width, height, self.values.clone())
                .map(DynamicImage::ImageLuma16),
            _ => ImageBuffer::from_raw(width, height, self.values.clone())
                .map(DynamicImage::ImageRgb16),
        };
        image.expect("the values fill the image")
    }

    /// Loses nothing.
    pub fn to_png(&self) -> Result<Vec<u8>> {
        let mut bytes = Cursor::new(Vec::new());
        self.to_dynamic().write_to(&mut bytes, ImageFormat::Png)?;
        Ok(bytes.into_inner())
    }

    /// For looking at. The range of a 16-bit image is stretched, as cameras seldom fill it.
    pub fn to_jpeg(&self) -> Result<Vec<u8>> {
        let shown = if self.full == 255 { self.clone() } else { self.clone().stretch() };
        let mut bytes = Vec::new();
        shown
            .to_dynamic()
            .into_rgb8()
            .write_with_encoder(JpegEncoder::new_with_quality(&mut bytes, 90))?;
        Ok(bytes)
    }
}
