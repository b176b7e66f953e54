//! An image, made to fit a provider's limits.

use std::io::Cursor;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use hexis_tools::{Image, ToolError};
use image::imageops::FilterType;
use image::{DynamicImage, ImageDecoder as _, ImageFormat, ImageReader, ImageResult};

/// As base64 this is under 5 MB, the smallest of the providers' limits.
const MAX_BYTES: usize = 3_500_000;

#[derive(Clone)]
pub(crate) struct Picture {
    pub(super) media_type: &'static str,
    pub(super) base64: Arc<str>,
    size: (u32, u32),
}

impl Picture {
    /// About the most that a provider charges for an image of the size that it is given.
    pub const TOKENS: usize = 2_500;

    /// The image is somebody else's, so it is decoded within the library's limit on memory.
    pub async fn of(Image(bytes): Image, edge: u32) -> Result<Self, ToolError> {
        let convert = move || fit(upright(&bytes)?, edge);
        tokio::task::spawn_blocking(convert)
            .await?
            .map_err(|why| ToolError::Failed(why.to_string()))
    }

    /// A result's text, and the size that a place in the picture is to be given in.
    pub fn caption(&self, text: &str) -> String {
        format!("{text}\nThe picture's size is {}x{}.", self.size.0, self.size.1)
    }

    /// Its media type and its bytes.
    pub fn into_file(self) -> (String, Vec<u8>) {
        (self.media_type.to_owned(), BASE64_STANDARD.decode(&*self.base64).unwrap_or_default())
    }
}

impl From<Picture> for hexis_mcp::Image {
    fn from(Picture { media_type, base64, .. }: Picture) -> Self {
        Self { media_type: media_type.to_owned(), base64: base64.to_string() }
    }
}

/// A camera stores its picture as the sensor lay, and notes which way is up.
fn upright(bytes: &[u8]) -> ImageResult<DynamicImage> {
    let reader = || ImageReader::new(Cursor::new(bytes)).with_guessed_format();
    let (orientation, mut image) = (reader()?.into_decoder()?.orientation()?, reader()?.decode()?);
    image.apply_orientation(orientation);
    Ok(image)
}

/// PNG keeps text sharp. JPEG is for what is too large as that, such as a photograph.
fn fit(mut image: DynamicImage, mut edge: u32) -> ImageResult<Picture> {
    loop {
        if image.width().max(image.height()) > edge {
            image = image.resize(edge, edge, FilterType::Triangle);
        }
        image = image.into_rgb8().into();
        for format in [ImageFormat::Png, ImageFormat::Jpeg] {
            let mut bytes = Vec::new();
            image.write_to(Cursor::new(&mut bytes), format)?;
            if bytes.len() <= MAX_BYTES {
                let base64 = BASE64_STANDARD.encode(bytes).into();
                return Ok(Picture {
                    media_type: format.to_mime_type(),
                    base64,
                    size: (image.width(), image.height()),
                });
            }
        }
        edge = edge * 3 / 4;
    }
}

#[cfg(test)]
mod tests {
    use image::{GenericImageView, RgbImage};

    use super::*;

    fn fitted(image: RgbImage, edge: u32) -> (&'static str, (u32, u32)) {
        let picture = fit(image.into(), edge).unwrap();
        assert!(picture.base64.len() < 5_000_000);
        let bytes = BASE64_STANDARD.decode(&*picture.base64).unwrap();
        (picture.media_type, image::load_from_memory(&bytes).unwrap().dimensions())
    }

    #[test]
    fn an_image_shrinks_to_the_edge_keeps_its_shape_and_never_grows() {
        assert_eq!(fitted(RgbImage::new(400, 200), 100), ("image/png", (100, 50)));
        assert_eq!(fitted(RgbImage::new(200, 400), 100), ("image/png", (50, 100)));
        assert_eq!(fitted(RgbImage::new(40, 20), 100), ("image/png", (40, 20)));
    }

    #[test]
    fn what_is_too_large_as_png_goes_as_jpeg() {
        let mut noise = vec![0; 1200 * 1000 * 3];
        rand::fill(noise.as_mut_slice());
        let noise = RgbImage::from_raw(1200, 1000, noise).unwrap();
        assert_eq!(fitted(noise, 1568), ("image/jpeg", (1200, 1000)));
    }
}
