//! How a document looks. Lengths are in twentieths of a point, and sizes of type in half points.

use docx_rs::{
    AbstractNumbering, Docx, Level, LevelJc, LevelText, LineSpacing, NumberFormat, Numbering,
    PageMargin, RunFonts, SpecialIndentType, Start, Style, StyleType,
};

const MARGIN: i32 = 1440;
/// Of an A4 page.
pub const TEXT_WIDTH: usize = 11_906 - 2 * MARGIN as usize;
pub const INDENT: i32 = 480;
/// Of lists within lists, as Word has them.
pub const LEVELS: usize = 9;
const HEADING_SIZES: [usize; 6] = [34, 28, 24, 22, 22, 22];
const DARK_BLUE: &str = "1F3864";

pub fn document() -> Docx {
    // Word knows its own styles by these names.
    let style = |id: &str, name: &str, before, after| {
        let style = Style::new(id, StyleType::Paragraph).name(name).based_on("Normal");
        style.line_spacing(LineSpacing::new().before(before).after(after))
    };
    let headings = HEADING_SIZES.into_iter().zip(1..).map(|(size, level)| {
        let heading = style(&format!("Heading{level}"), &format!("heading {level}"), 280, 100);
        heading.next("Normal").size(size).bold().color(DARK_BLUE).outline_lvl(level - 1)
    });
    let others = [
        style("Title", "Title", 0, 240).size(48).color(DARK_BLUE),
        style("ListParagraph", "List Paragraph", 0, 60),
        style("Quote", "Quote", 120, 120).italic().color("404040").indent(
            Some(INDENT),
            None,
            None,
            None,
        ),
        style("Code", "Code", 0, 0).size(19).fonts(fixed_width()),
        Style::new("Hyperlink", StyleType::Character)
            .name("Hyperlink")
            .color("0563C1")
            .underline("single"),
    ];
    let plain = Docx::new()
        .page_margin(PageMargin::new().top(MARGIN).bottom(MARGIN).left(MARGIN).right(MARGIN))
        .default_fonts(font("Calibri"))
        .default_size(22)
        .default_line_spacing(LineSpacing::new().before(0).after(140));
    headings.chain(others).fold(plain, Docx::add_style)
}

pub fn fixed_width() -> RunFonts {
    font("Courier New")
}

fn font(name: &str) -> RunFonts {
    RunFonts::new().ascii(name).hi_ansi(name)
}

/// Each list counts for itself, from its `first` number. One with none has bullets.
pub fn add_list(document: Docx, id: usize, first: Option<u64>) -> Docx {
    let level = |depth: usize| {
        let (format, mark) = match first {
            Some(_) => ("decimal", format!("%{}.", depth + 1)),
            None => ("bullet", ["•", "◦"][depth % 2].to_owned()),
        };
        let (start, hanging) =
            (Start::new(first.unwrap_or(1) as usize), SpecialIndentType::Hanging(360));
        Level::new(
            depth,
            start,
            NumberFormat::new(format),
            LevelText::new(mark),
            LevelJc::new("left"),
        )
        .indent(Some(INDENT * (depth as i32 + 1)), Some(hanging), None, None)
    };
    let levels =
        (0..LEVELS).map(level).fold(AbstractNumbering::new(id), AbstractNumbering::add_level);
    document.add_abstract_numbering(levels).add_numbering(Numbering::new(id, id))
}
