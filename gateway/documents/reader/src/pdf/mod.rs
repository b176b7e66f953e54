//! PDF. hayro draws each page, and what it would draw is noted.

mod lines;
mod scan;

use hayro_interpret::font::{Glyph, GlyphRun};
use hayro_interpret::hayro_cmap::BfString;
use hayro_interpret::hayro_syntax::object::{Array, Dict, Name};
use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::hayro_syntax::{self, DecryptionError, LoadPdfError, Pdf};
use hayro_interpret::kurbo::{Affine, BezPath, Point, Rect, Vec2};
use hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps,
    InterpreterCache, InterpreterSettings, SoftMask, TransformExt, interpret_page,
};
use hexis_contract::{Locator, WarningCode};

use self::lines::{Letter, Lines};
use self::scan::Canvas;
use crate::{ReadError, Writer};

/// A glyph's own units, for each of its font's size.
const EM: f64 = 1000.0;
/// A scanner's stamp or a page number may stand on a page that is otherwise a picture.
const STAMP: usize = 60;

#[derive(Default)]
struct Sheet {
    lines: Lines,
    /// How many glyphs do not say which letter they are.
    unknown: usize,
    /// The area that pictures cover.
    pictured: f64,
    canvas: Option<Canvas>,
}

pub(crate) fn read(out: &mut Writer, bytes: Vec<u8>) -> Result<(), ReadError> {
    let is_whole = bytes.windows(5).rev().take(4096).any(|it| it == b"%%EOF");
    let (pdf, cache) = (open(bytes)?, InterpreterCache::new());
    if !is_whole {
        out.warn(
            WarningCode::Damaged,
            "its end is missing, so some text may be missing or wrong".to_owned(),
        );
    }
    let mut garbled = 0;
    for (page, number) in pdf.pages().iter().zip(1..) {
        let (sheet, (width, height)) = (draw(page, &cache, 1.0, None), page.render_dimensions());
        let (text, area) = (sheet.lines.finish(), f64::from(width * height));
        let letters = text.chars().filter(|it| !it.is_whitespace()).count();
        out.reading.pages = Some(number);
        if (letters == 0 && sheet.pictured > 0.0)
            || (letters < STAMP && sheet.pictured > area * 0.2)
        {
            out.reading.scans.push(number);
        }
        garbled += u32::from(sheet.unknown > letters / 2 + 20);
        out.at(Locator { page: Some(number), ..Locator::default() });
        out.paragraph(&text)?;
    }
    if garbled > 0 {
        let message =
            format!("on {garbled} of its pages, a font does not say which letters it draws");
        out.warn(WarningCode::UnsupportedFeature, message);
    }
    out.reading.pages.map(drop).ok_or_else(|| ReadError::damaged("it has no pages"))
}

/// The pictures on a page, as a PGM image.
pub(crate) fn scan(bytes: Vec<u8>, number: u32) -> Option<Vec<u8>> {
    let (pdf, cache) = (open(bytes).ok()?, InterpreterCache::new());
    let page = pdf.pages().get(number.checked_sub(1)? as usize)?;
    let (canvas, scale) = Canvas::of(page.render_dimensions());
    Some(draw(page, &cache, scale, Some(canvas)).canvas?.into_pgm())
}

fn open(bytes: Vec<u8>) -> Result<Pdf, ReadError> {
    Pdf::new(bytes).map_err(|error| match error {
        LoadPdfError::Decryption(DecryptionError::PasswordProtected) => ReadError::Locked,
        LoadPdfError::Decryption(why) => ReadError::damaged(why),
        LoadPdfError::Invalid => ReadError::damaged("its pages cannot be found"),
    })
}

fn draw<'a>(
    page: &Page<'a>,
    cache: &InterpreterCache<'a>,
    scale: f64,
    canvas: Option<Canvas>,
) -> Sheet {
    let (width, height) = page.render_dimensions();
    let whole = Rect::new(0.0, 0.0, f64::from(width) * scale, f64::from(height) * scale);
    let upright = Affine::scale(scale) * page.initial_transform(true).to_kurbo();
    let mut context =
        Context::new(upright, whole, cache, page.xref(), InterpreterSettings::default());
    let mut sheet = Sheet { canvas, ..Sheet::default() };
    interpret_page(page, &mut context, &mut sheet);
    // A form's boxes are drawn as lines, or with a letter that says nothing.
    let fields = page.raw().get::<Array<'_>>(b"Annots".as_slice());
    for field in fields.iter().flat_map(|all| all.filter_iter::<Dict<'_>>()) {
        let (state, place) = (
            field.get::<Name<'_>>(b"AS".as_slice()),
            field.get::<hayro_syntax::object::Rect>(b"Rect".as_slice()),
        );
        if let Some((state, place)) = state.zip(place).filter(|_| {
            field.get::<Name<'_>>(b"Subtype".as_slice()).is_some_and(|it| &*it == b"Widget")
        }) {
            let (start, text) = (
                upright * Point::new(place.x0, place.y0 + 2.0),
                if &*state == b"Off" { "☐" } else { "☒" },
            );
            let along = upright * Point::new(place.x0 + 10.0, place.y0 + 2.0) - start;
            sheet.lines.add_alone(Letter { text: text.to_owned(), start, along, width: Some(1.0) });
        }
    }
    sheet
}

impl<'a> Device<'a> for Sheet {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, _: &DrawMode) {
        for glyph in run.glyphs() {
            let text = match glyph.as_unicode() {
                Some(BfString::Char(letter)) => letter.to_string(),
                Some(BfString::String(letters)) => letters,
                None => {
                    self.unknown += 1;
                    continue;
                }
            };
            let place = props.transform * glyph.transform();
            let start = place * Point::ZERO;
            let along = place * Point::new(EM, 0.0) - start;
            let width = match &**glyph {
                Glyph::Outline(outline) => outline.advance_width().map(f64::from),
                Glyph::Type3(_) => None,
            };
            let width = width.filter(|width| *width >= 0.0).map(|width| width / EM);
            if along != Vec2::ZERO {
                self.lines.add(Letter { text, start, along, width });
            }
        }
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        let pixels = f64::from(image.width()) * f64::from(image.height());
        self.pictured += props.transform.determinant().abs() * pixels;
        if let Some(canvas) = &mut self.canvas {
            canvas.draw(&image, props.transform);
        }
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'a>, _: &DrawMode) {}
    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn push_transparency_group(
        &mut self,
        _: f32,
        _: Option<SoftMask<'a>>,
        _: BlendMode,
        _: bool,
        _: bool,
    ) {
    }
    fn pop_clip(&mut self) {}
    fn pop_transparency_group(&mut self) {}
}
