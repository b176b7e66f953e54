//! Writes Markdown as a Word document, with real styles, lists and tables. HTML in it stays text.

mod picture;
mod styles;

use std::io::Cursor;
use std::mem::take;

use docx_rs::{
    AlignmentType, BreakType, Docx, Hyperlink, HyperlinkType, IndentLevel, LineSpacing,
    NumberingId, Paragraph, Run, Shading, Table, TableCell, TableCellMargins, TableRow, WidthType,
};
use pulldown_cmark::{Alignment, Event, Options, Parser, Tag, TagEnd};

use crate::styles::{INDENT, LEVELS, TEXT_WIDTH};

/// Word opens no table with more.
const MAX_COLUMNS: usize = 63;
/// Each takes 2 KB.
const MAX_LISTS: usize = 1000;
const MAX_CELLS: usize = 50_000;
const MAX_PICTURES: usize = 30;

/// Gives the bytes of the image that the Markdown names.
pub type Pictures<'a> = &'a dyn Fn(&str) -> Result<Vec<u8>, String>;

#[derive(Default)]
struct Writer {
    document: Docx,
    /// The one under way.
    paragraph: Paragraph,
    /// That of the heading or the code under way.
    style: Option<String>,
    quotes: usize,
    bold: usize,
    italic: usize,
    struck: usize,
    link: Option<Hyperlink>,
    /// Within an image, whose description is left out.
    images: usize,
    pictures: usize,
    cells: usize,
    /// The numbering of each open list, and how many there have been.
    lists: Vec<usize>,
    numberings: usize,
    /// Whether the next paragraph is the first of an item.
    begins_item: bool,
    table: Option<Grid>,
}

#[derive(Default)]
struct Grid {
    columns: Vec<Alignment>,
    rows: Vec<TableRow>,
    cells: Vec<TableCell>,
}

/// It blocks.
pub fn write(title: Option<&str>, markdown: &str, pictures: Pictures) -> Result<Vec<u8>, String> {
    let mut writer = Writer { document: styles::document(), ..Writer::default() };
    if let Some(title) = title {
        writer.style = Some("Title".to_owned());
        writer.text(title, Run::new());
        writer.end_block();
    }
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    for event in Parser::new_ext(markdown.trim_start_matches('\u{feff}'), options) {
        writer.take(event, pictures)?;
    }
    let mut bytes = Cursor::new(Vec::new());
    writer.document.build().pack(&mut bytes).map_err(|why| why.to_string())?;
    Ok(bytes.into_inner())
}

impl Writer {
    fn take(&mut self, event: Event, pictures: Pictures) -> Result<(), String> {
        match event {
            Event::Start(Tag::Image { dest_url, .. }) => {
                (self.images, self.pictures) = (self.images + 1, self.pictures + 1);
                if self.pictures > MAX_PICTURES {
                    return Err(format!("a document takes at most {MAX_PICTURES} images"));
                }
                let picture = pictures(&dest_url).and_then(|bytes| picture::of(&bytes));
                let picture = picture.map_err(|why| format!("the image {dest_url:?}: {why}"))?;
                self.add(Run::new().add_image(picture));
            }
            Event::End(TagEnd::Image) => self.images -= 1,
            _ if self.images > 0 => {}
            Event::Start(Tag::Table(columns)) if columns.len() > MAX_COLUMNS => {
                return Err(format!("a table takes at most {MAX_COLUMNS} columns"));
            }
            Event::Start(_) if self.numberings > MAX_LISTS || self.cells > MAX_CELLS => {
                return Err(format!(
                    "a document takes at most {MAX_LISTS} lists and {MAX_CELLS} table cells"
                ));
            }
            Event::Start(tag) => self.start(tag),
            Event::End(tag) => self.end(tag),
            // That is how a table's cell gets a second line.
            Event::InlineHtml(tag) if matches!(&*tag, "<br>" | "<br/>" | "<br />") => {
                self.new_line()
            }
            Event::Text(words) | Event::Html(words) | Event::InlineHtml(words) => {
                self.text(&words, Run::new());
            }
            Event::Code(words) => self.text(&words, Run::new().fonts(styles::fixed_width())),
            // In a letter or an address, each line is meant as one.
            Event::SoftBreak | Event::HardBreak => self.new_line(),
            Event::TaskListMarker(done) => self.text(if done { "☒ " } else { "☐ " }, Run::new()),
            Event::Rule => {
                self.end_block();
                self.text("* * *", Run::new());
                self.paragraph = take(&mut self.paragraph).align(AlignmentType::Center);
                self.end_block();
            }
            _ => {}
        }
        Ok(())
    }

    fn start(&mut self, tag: Tag) {
        match tag {
            Tag::Strong | Tag::TableHead => self.bold += 1,
            Tag::Emphasis => self.italic += 1,
            Tag::Strikethrough => self.struck += 1,
            // Word would also follow a link to a file or a share.
            Tag::Link { dest_url, .. } => {
                let is_web =
                    ["https://", "http://", "mailto:"].iter().any(|it| dest_url.starts_with(it));
                self.link =
                    is_web.then(|| Hyperlink::new(legal(&dest_url), HyperlinkType::External));
            }
            Tag::TableCell => self.cells += 1,
            Tag::TableRow => {}
            block => {
                self.end_block();
                self.start_block(block);
            }
        }
    }

    fn start_block(&mut self, tag: Tag) {
        match tag {
            Tag::Heading { level, .. } => self.style = Some(format!("Heading{}", level as u8)),
            Tag::CodeBlock(_) => self.style = Some("Code".to_owned()),
            Tag::BlockQuote(_) => self.quotes += 1,
            Tag::List(first) => {
                self.numberings += 1;
                // The library keeps the first id for a numbering of its own.
                self.lists.push(self.numberings + 1);
                self.document =
                    styles::add_list(take(&mut self.document), self.numberings + 1, first);
            }
            Tag::Item => self.begins_item = true,
            Tag::Table(columns) => self.table = Some(Grid { columns, ..Grid::default() }),
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match (tag, &mut self.table) {
            (TagEnd::Strong, _) => self.bold -= 1,
            (TagEnd::Emphasis, _) => self.italic -= 1,
            (TagEnd::Strikethrough, _) => self.struck -= 1,
            (TagEnd::Link, _) => {
                if let Some(link) = self.link.take() {
                    self.paragraph = take(&mut self.paragraph).add_hyperlink(link);
                }
            }
            (TagEnd::TableCell, Some(grid)) => grid.end_cell(take(&mut self.paragraph)),
            (TagEnd::TableHead | TagEnd::TableRow, Some(grid)) => {
                self.bold -= usize::from(tag == TagEnd::TableHead);
                grid.rows.push(TableRow::new(take(&mut grid.cells)).cant_split());
            }
            (TagEnd::Table, grid) => {
                let table = grid.take().unwrap_or_default().into_table();
                // Two tables with nothing between would become one.
                self.document =
                    take(&mut self.document).add_table(table).add_paragraph(Paragraph::new());
            }
            _ => {
                // An empty item still has its number.
                if tag == TagEnd::Item && self.begins_item {
                    self.add(Run::new());
                }
                // Its lines have no space between them, and so none after the last.
                if tag == TagEnd::CodeBlock {
                    self.add(Run::new());
                }
                self.end_block();
                self.quotes -= usize::from(matches!(tag, TagEnd::BlockQuote(_)));
                self.lists.truncate(self.lists.len() - usize::from(matches!(tag, TagEnd::List(_))));
            }
        }
    }

    fn text(&mut self, words: &str, plain: Run) {
        let mut run = plain;
        for (is_on, apply) in [
            (self.bold > 0, Run::bold as fn(Run) -> Run),
            (self.italic > 0, Run::italic),
            (self.struck > 0, Run::strike),
            (self.link.is_some(), |run| run.style("Hyperlink")),
        ] {
            run = if is_on { apply(run) } else { run };
        }
        for line in words.split_inclusive('\n') {
            let pieces = line.split('\t').map(legal).enumerate();
            self.add(pieces.fold(run.clone(), |run, (place, piece)| {
                if place > 0 { run.add_tab() } else { run }.add_text(piece)
            }));
            // Each line of code is a paragraph.
            if line.ends_with('\n') {
                let style = self.style.clone();
                self.end_block();
                self.style = style;
            }
        }
    }

    fn new_line(&mut self) {
        self.add(Run::new().add_break(BreakType::TextWrapping));
    }

    fn add(&mut self, run: Run) {
        match self.link.take() {
            Some(link) => self.link = Some(link.add_run(run)),
            None => self.paragraph = take(&mut self.paragraph).add_run(run),
        }
    }

    fn end_block(&mut self) {
        let (mut paragraph, style) = (take(&mut self.paragraph), self.style.take());
        if paragraph.children().is_empty() {
            return;
        }
        let within = match (self.quotes, self.lists.last()) {
            (0, None) => "Normal",
            (0, Some(_)) => "ListParagraph",
            _ => "Quote",
        };
        paragraph = paragraph.style(style.as_deref().unwrap_or(within));
        paragraph = paragraph.keep_next(style.is_some_and(|it| it != "Code"));
        if let Some(&list) = self.lists.last() {
            let depth = self.lists.len().min(LEVELS);
            paragraph = match take(&mut self.begins_item) {
                true => paragraph.numbering(NumberingId::new(list), IndentLevel::new(depth - 1)),
                false => paragraph.indent(Some(INDENT * depth as i32), None, None, None),
            };
        }
        self.document = take(&mut self.document).add_paragraph(paragraph);
    }
}

impl Grid {
    fn width(&self) -> usize {
        TEXT_WIDTH / self.columns.len().max(1)
    }

    fn end_cell(&mut self, paragraph: Paragraph) {
        let side = match self.columns.get(self.cells.len()) {
            Some(Alignment::Right) => AlignmentType::Right,
            Some(Alignment::Center) => AlignmentType::Center,
            _ => AlignmentType::Left,
        };
        let paragraph = paragraph.align(side).line_spacing(LineSpacing::new().after(0));
        let cell = TableCell::new().width(self.width(), WidthType::Dxa).add_paragraph(paragraph);
        let is_head = self.rows.is_empty();
        self.cells.push(if is_head { cell.shading(Shading::new().fill("E7ECF2")) } else { cell });
    }

    fn into_table(self) -> Table {
        let widths = vec![self.width(); self.columns.len()];
        let table = Table::new(self.rows).set_grid(widths).width(TEXT_WIDTH, WidthType::Dxa);
        table.margins(TableCellMargins::new().margin(60, 100, 60, 100))
    }
}

/// XML has no way to write these.
fn legal(words: &str) -> String {
    words.chars().filter(|it| !it.is_control() && !matches!(it, '\u{fffe}' | '\u{ffff}')).collect()
}
