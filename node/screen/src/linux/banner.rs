//! The picture of the banner. Its font is built in, so it looks the same on a desktop with none.

use std::convert::Infallible;

use embedded_graphics::mono_font::MonoTextStyle;
use embedded_graphics::mono_font::ascii::FONT_9X18_BOLD;
use embedded_graphics::pixelcolor::BinaryColor;
use embedded_graphics::prelude::{DrawTarget, Drawable, OriginDimensions, Pixel, Point, Size};
use embedded_graphics::text::{Baseline, Text};

pub const PAPER: [u8; 3] = [176, 24, 24];
pub const INK: [u8; 3] = [255, 255, 255];

const MARGIN: Size = Size::new(10, 3);
const MAX_CHARACTERS: usize = 100;

pub struct Banner {
    pub width: u16,
    pub height: u16,
    /// The pixels of the letters.
    pub ink: Vec<(u16, u16)>,
}

impl Banner {
    /// One line. Whatever is not printable ASCII becomes a question mark.
    pub fn new(text: &str) -> Self {
        let printable = |character| if matches!(character, ' '..='~') { character } else { '?' };
        let line: String = text.chars().take(MAX_CHARACTERS).map(printable).collect();
        let letter = FONT_9X18_BOLD.character_size;
        let size = Size::new(letter.width * line.len() as u32, letter.height) + MARGIN * 2;
        let mut banner =
            Self { width: size.width as u16, height: size.height as u16, ink: Vec::new() };
        let style = MonoTextStyle::new(&FONT_9X18_BOLD, BinaryColor::On);
        let text = Text::with_baseline(&line, Point::zero() + MARGIN, style, Baseline::Top);
        let Ok(_) = text.draw(&mut banner);
        banner
    }
}

impl OriginDimensions for Banner {
    fn size(&self) -> Size {
        Size::new(self.width.into(), self.height.into())
    }
}

impl DrawTarget for Banner {
    type Color = BinaryColor;
    type Error = Infallible;

    fn draw_iter<I>(&mut self, pixels: I) -> Result<(), Infallible>
    where
        I: IntoIterator<Item = Pixel<BinaryColor>>,
    {
        self.ink.extend(pixels.into_iter().map(|Pixel(at, _)| (at.x as u16, at.y as u16)));
        Ok(())
    }
}
