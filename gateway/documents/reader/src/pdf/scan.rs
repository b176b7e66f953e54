//! A page's pictures in grey, upright and at their places, for Tesseract.

use hayro_interpret::kurbo::{Affine, Point, Rect};
use hayro_interpret::{Image, ImageData};

/// Tesseract reads best at 300 dots to the inch, and a page has 72 units to one.
const SCALE: f64 = 300.0 / 72.0;
const MAX_EDGE: f64 = 4500.0;
const WHITE: u8 = 255;

pub(super) struct Canvas {
    width: usize,
    height: usize,
    pixels: Vec<u8>,
}

impl Canvas {
    /// For a page of this size. Returns its scale too.
    pub fn of((width, height): (f32, f32)) -> (Self, f64) {
        let scale = SCALE.min(MAX_EDGE / f64::from(width.max(height)));
        let [width, height] = [width, height].map(|edge| (f64::from(edge) * scale) as usize + 1);
        (Self { width, height, pixels: vec![WHITE; width * height] }, scale)
    }

    pub fn draw(&mut self, image: &Image<'_, '_>, place: Affine) {
        let place = place * Affine::scale_non_uniform(image.width().into(), image.height().into());
        match image {
            Image::Stencil(stencil) => stencil.with_stencil(
                |ink, _| {
                    self.paint(place, (ink.width, ink.height), |at| {
                        (*ink.data.get(at)? > 127).then_some(0)
                    })
                },
                None,
            ),
            Image::Raster(raster) => raster.with_rgba(
                |data, _| {
                    let grey = |at: usize| match &data {
                        ImageData::Luma(luma) => luma.data.get(at).copied(),
                        ImageData::Rgb(rgb) => rgb.data.get(3 * at + 1).copied(),
                    };
                    self.paint(place, (data.width(), data.height()), grey);
                },
                None,
            ),
        }
    }

    /// `place` takes the unit square to where the picture stands. `grey` gives its pixels, row by row.
    fn paint(
        &mut self,
        place: Affine,
        (width, height): (u32, u32),
        grey: impl Fn(usize) -> Option<u8>,
    ) {
        let (back, square) = (place.inverse(), Rect::new(0.0, 0.0, 1.0, 1.0));
        let covered = place.transform_rect_bbox(square).expand();
        for y in covered.y0 as usize..(covered.y1 as usize).min(self.height) {
            for x in covered.x0 as usize..(covered.x1 as usize).min(self.width) {
                let from = back * Point::new(x as f64 + 0.5, y as f64 + 0.5);
                let (column, row) = (from.x * f64::from(width), from.y * f64::from(height));
                if square.contains(from)
                    && let Some(grey) = grey(row as usize * width as usize + column as usize)
                {
                    self.pixels[y * self.width + x] = grey;
                }
            }
        }
    }

    pub fn into_pgm(self) -> Vec<u8> {
        [format!("P5\n{} {}\n255\n", self.width, self.height).into_bytes(), self.pixels].concat()
    }
}
