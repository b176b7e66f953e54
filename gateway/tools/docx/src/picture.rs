//! An image, fitted to the page. Written anew, it has none of the places and times that a camera notes.

use std::io::Cursor;

use docx_rs::Pic;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, ImageResult, Limits};

use crate::styles::TEXT_WIDTH;

const KEPT_EDGE: u32 = 1600;
/// In the units of a drawing: a pixel at 96 to the inch, and a twentieth of a point.
const PIXEL: f64 = 9525.0;
const TWIP: f64 = 635.0;

pub fn of(bytes: &[u8]) -> Result<Pic, String> {
    let (png, width, height) = as_png(bytes).map_err(|why| why.to_string())?;
    let scale = PIXEL.min(TEXT_WIDTH as f64 * TWIP / f64::from(width.max(height)));
    let [wide, high] = [width, height].map(|pixels| (f64::from(pixels) * scale) as u32);
    Ok(Pic::new_with_dimensions(png, width, height).size(wide, high))
}

fn as_png(bytes: &[u8]) -> ImageResult<(Vec<u8>, u32, u32)> {
    let mut decoder = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?.into_decoder()?;
    Limits::default().reserve(decoder.total_bytes())?;
    let orientation = decoder.orientation()?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    if image.width().max(image.height()) > KEPT_EDGE {
        image = image.thumbnail(KEPT_EDGE, KEPT_EDGE);
    }
    image.apply_orientation(orientation);
    let mut png = Cursor::new(Vec::new());
    image.write_to(&mut png, ImageFormat::Png)?;
    Ok((png.into_inner(), image.width(), image.height()))
}
