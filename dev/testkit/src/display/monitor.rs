//! A monitor of a test desktop, and the picture that it shows.

use std::io::Cursor;

type Rgb = [u8; 3];

/// The side of the square in each corner, in real pixels.
const CORNER: u32 = 40;

/// Per monitor: the body, then the corners in reading order. No colour occurs twice, also with red
/// and blue swapped, so the wrong monitor, a turn, a mirror and a channel mix-up all show.
const PALETTES: [[Rgb; 5]; 2] = [
    [[20, 60, 120], [230, 30, 40], [50, 200, 70], [240, 220, 10], [250, 245, 235]],
    [[110, 70, 30], [10, 210, 225], [215, 40, 190], [255, 140, 0], [5, 15, 25]],
];

/// A monitor that shows one colour, with a square of another in each corner.
#[derive(Debug, Clone)]
pub struct Monitor {
    pub name: String,
    /// The left edge in the desktop's layout, where a unit is `scale` pixels. The top edge is 0.
    pub x: u32,
    /// In real pixels.
    pub width: u32,
    /// In real pixels.
    pub height: u32,
    pub scale: u32,
    pub primary: bool,
    palette: [Rgb; 5],
}

impl Monitor {
    /// Panics unless `png` is this monitor, whole and opaque, down to the last pixel.
    #[track_caller]
    pub fn assert_shown_in(&self, png: &[u8]) {
        if let Err(difference) = self.compare(png) {
            panic!("the image does not show monitor {}: {difference}", self.name);
        }
    }

    /// The colour of a real pixel.
    pub fn pixel(&self, x: u32, y: u32) -> Rgb {
        let (right, bottom) = (x >= self.width - CORNER, y >= self.height - CORNER);
        if (x < CORNER || right) && (y < CORNER || bottom) {
            self.palette[1 + usize::from(right) + 2 * usize::from(bottom)]
        } else {
            self.palette[0]
        }
    }

    /// Two touching monitors, each given as name, width, height and scale.
    pub(super) fn pair(monitors: [(&str, u32, u32, u32); 2], primary: usize) -> Vec<Self> {
        let mut next_x = 0;
        let place = |(index, (name, width, height, scale)): (usize, (&str, u32, u32, u32))| {
            let x = next_x;
            next_x += width / scale;
            let (name, primary) = (name.to_owned(), index == primary);
            Self { name, x, width, height, scale, primary, palette: PALETTES[index] }
        };
        monitors.into_iter().enumerate().map(place).collect()
    }

    /// The picture as rectangles to fill in order: left, top, width and height.
    pub(super) fn rectangles(&self) -> Vec<([u32; 4], Rgb)> {
        let (right, bottom) = (self.width - CORNER, self.height - CORNER);
        let corners = [(0, 0), (right, 0), (0, bottom), (right, bottom)]
            .map(|(x, y)| ([x, y, CORNER, CORNER], self.pixel(x, y)));
        [([0, 0, self.width, self.height], self.palette[0])].into_iter().chain(corners).collect()
    }

    pub(super) fn to_png(&self) -> Vec<u8> {
        let pixels: Vec<Rgb> = self.positions().map(|(x, y)| self.pixel(x, y)).collect();
        let mut png = Vec::new();
        let mut encoder = png::Encoder::new(&mut png, self.width, self.height);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fastest);
        encoder.write_header().unwrap().write_image_data(pixels.as_flattened()).unwrap();
        png
    }

    pub(super) fn compare(&self, png: &[u8]) -> Result<(), String> {
        let unreadable = |error| format!("it is not a whole PNG: {error}");
        let mut decoder = png::Decoder::new(Cursor::new(png));
        decoder.set_transformations(png::Transformations::normalize_to_color8());
        let mut reader = decoder.read_info().map_err(unreadable)?;
        let (width, height) = reader.info().size();
        if (width, height) != (self.width, self.height) {
            return Err(format!("it is {width}x{height}, not {}x{}", self.width, self.height));
        }
        let mut samples = vec![0; reader.output_buffer_size().unwrap()];
        let channels = reader.next_frame(&mut samples).map_err(unreadable)?.color_type.samples();
        for ((x, y), found) in self.positions().zip(samples.chunks(channels)) {
            let [red, green, blue] = self.pixel(x, y);
            let expected = &[red, green, blue, u8::MAX][..channels.max(3)];
            if found != expected {
                return Err(format!("pixel ({x}, {y}) is {found:?}, not {expected:?}"));
            }
        }
        Ok(())
    }

    fn positions(&self) -> impl Iterator<Item = (u32, u32)> {
        (0..self.height).flat_map(|y| (0..self.width).map(move |x| (x, y)))
    }
}
