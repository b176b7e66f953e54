//! The readable text of a page, with its headings, lists and links marked as in Markdown.
//!
//! It works on tokens and builds no tree, so nesting costs neither stack nor time. htmd 0.7 builds one,
//! and a page of 10,000 nested `div`s, which is 50 KB, overflows its stack and ends the process.

mod table;

use std::borrow::Cow;
use std::collections::VecDeque;

use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};
use url::Url;

use crate::table::Table;

const UNREAD: &[&str] =
    &["iframe", "nav", "noscript", "script", "select", "style", "svg", "template"];
const PARAGRAPHS: &[&str] = &[
    "blockquote",
    "dl",
    "h1",
    "h2",
    "h3",
    "h4",
    "h5",
    "h6",
    "hr",
    "ol",
    "p",
    "pre",
    "table",
    "title",
    "ul",
];
const LINES: &[&str] = &[
    "address",
    "article",
    "aside",
    "br",
    "caption",
    "dd",
    "details",
    "div",
    "dt",
    "figcaption",
    "footer",
    "form",
    "header",
    "li",
    "main",
    "section",
    "summary",
    "tr",
];
/// Longer links are for trackers, and each relative one would repeat a long base.
const MAX_LINK_BYTES: usize = 500;
/// Of tables that are nested deeper, the outer ones are forgotten.
const MAX_TABLES: usize = 32;

/// What is owed before the next word. The widest gap wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    None,
    Space,
    Cell,
    Line,
    Paragraph,
}

struct Writer {
    text: String,
    base: Option<Url>,
    shows_links: bool,
    gap: Gap,
    /// Held back until a word follows, so that an empty heading or item leaves nothing.
    marker: Cow<'static, str>,
    /// For each list that is open, the number of its next item, if it numbers them.
    lists: Vec<Option<i64>>,
    /// Those that are open, the innermost last.
    tables: VecDeque<Table>,
    link: Option<Link>,
    preformatted: bool,
    /// Whether the last word is in a heading, which the next cell must not join.
    ends_in_heading: bool,
    /// The element that is being left out, and how many of its kind are open.
    unread: Option<(&'static str, usize)>,
}

struct Link {
    target: Url,
    has_text: bool,
}

/// Links show their targets only if the page's address, `base`, is given. It stops soon after the
/// text has grown beyond `limit`.
pub fn to_text(html: &str, base: Option<Url>, limit: usize) -> String {
    let mut writer = Writer {
        text: String::new(),
        shows_links: base.is_some(),
        base: base.filter(is_short),
        gap: Gap::None,
        marker: "".into(),
        lists: Vec::new(),
        tables: VecDeque::new(),
        link: None,
        preformatted: false,
        ends_in_heading: false,
        unread: None,
    };
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    for Ok(token) in Tokenizer::new_with_emitter(html, emitter) {
        match token {
            Token::StartTag(tag) => writer.open(&tag),
            Token::EndTag(tag) => writer.close(&String::from_utf8_lossy(&tag.name)),
            Token::String(text) => writer.write(&String::from_utf8_lossy(&text)),
            _ => {}
        }
        if writer.text.len() > limit {
            break;
        }
    }
    writer.end_link();
    writer.text
}

impl Writer {
    fn open(&mut self, tag: &StartTag<()>) {
        let name = &*String::from_utf8_lossy(&tag.name);
        match &mut self.unread {
            // A menu that was never closed must not swallow the page.
            Some(("nav", _)) if name == "main" => self.unread = None,
            Some((unread, open)) => {
                return *open += usize::from(*unread == name && !tag.self_closing);
            }
            None => {}
        }
        let href = tag.attributes.get(b"href".as_slice());
        self.cross(name);
        match name {
            "a" if self.shows_links => {
                self.end_link();
                let target = href.and_then(|href| self.resolve(href));
                self.link = target.map(|target| Link { target, has_text: false });
            }
            "base" => self.base = href.and_then(|href| self.resolve(href)).or(self.base.take()),
            "h1" => self.marker = "# ".into(),
            "h2" => self.marker = "## ".into(),
            "h3" | "h4" | "h5" | "h6" => self.marker = "### ".into(),
            "ol" => self.lists.push(Some(number::<i32>(tag, "start").map_or(1, i64::from))),
            "ul" => self.lists.push(None),
            // With no links to follow, the words that describe a picture are all there is of it.
            "img" if !self.shows_links => {
                let words = tag.attributes.get(b"alt".as_slice());
                let words = words.map(|it| String::from_utf8_lossy(it)).unwrap_or_default();
                self.write(&if words.is_empty() { String::new() } else { format!(" {words} ") });
            }
            "li" => match self.lists.last_mut() {
                Some(Some(next)) => (self.marker, *next) = (format!("{next}. ").into(), *next + 1),
                _ => self.marker = "- ".into(),
            },
            "pre" => self.preformatted = true,
            // Unmarked, these would join the digits beside them into another number.
            "sup" => self.marker += "^",
            "del" | "s" | "strike" => self.word("~~"),
            "table" => {
                if self.tables.len() == MAX_TABLES {
                    self.tables.pop_front();
                }
                self.tables.push_back(Table::default());
            }
            "td" | "th" => {
                self.widen(Gap::Cell);
                let [columns, rows] = ["colspan", "rowspan"].map(|it| number(tag, it).unwrap_or(1));
                if let Some(table) = self.tables.back_mut() {
                    table.open_cell(columns, rows);
                }
            }
            _ if tag.self_closing => {}
            _ => self.unread = UNREAD.iter().find(|unread| **unread == name).map(|name| (*name, 1)),
        }
    }

    fn close(&mut self, name: &str) {
        if let Some((unread, open)) = self.unread {
            let open = open - usize::from(unread == name);
            self.unread = (open > 0).then_some((unread, open));
            return;
        }
        self.cross(name);
        match name {
            "table" => drop(self.tables.pop_back()),
            "a" => self.end_link(),
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => {
                self.ends_in_heading |= !self.marker.starts_with('#');
                self.marker = "".into();
            }
            "li" => self.marker = "".into(),
            "ol" | "ul" => (self.marker, _) = ("".into(), self.lists.pop()),
            "pre" => self.preformatted = false,
            "sup" if self.marker.ends_with('^') => drop(self.marker.to_mut().pop()),
            "del" | "s" | "strike" => self.text.push_str("~~"),
            _ => {}
        }
    }

    /// What both the start and the end of an element do.
    fn cross(&mut self, element: &str) {
        self.widen(gap_around(element));
        match (element, self.tables.back_mut()) {
            ("tr", Some(table)) => table.end_row(),
            ("thead" | "tbody" | "tfoot", Some(table)) => table.end_group(),
            _ => {}
        }
    }

    fn write(&mut self, text: &str) {
        if self.unread.is_some() {
            return;
        }
        if self.preformatted {
            return self.word(text);
        }
        for (index, word) in text.split(char::is_whitespace).enumerate() {
            if index > 0 {
                self.widen(Gap::Space);
            }
            if !word.is_empty() {
                self.word(word);
            }
        }
    }

    fn word(&mut self, word: &str) {
        // A cell that begins with a heading or with code lays a page out, and keeps its lines.
        let is_data = !self.preformatted && !self.marker.starts_with('#');
        let cell = self.tables.back_mut().and_then(Table::begin_text).filter(|_| is_data);
        let (borders, is_within_row) = cell.unwrap_or_default();
        let joins_row = !std::mem::take(&mut self.ends_in_heading) && is_within_row;
        let gap = match std::mem::replace(&mut self.gap, Gap::None) {
            _ if self.text.is_empty() || joins_row => "",
            Gap::None => "",
            Gap::Space => " ",
            Gap::Cell => " | ",
            Gap::Line => "\n",
            Gap::Paragraph => "\n\n",
        };
        self.text.extend([gap, &" | ".repeat(borders), &std::mem::take(&mut self.marker)]);
        if let Some(link @ Link { has_text: false, .. }) = &mut self.link {
            link.has_text = true;
            self.text.push('[');
        }
        self.text.push_str(word);
    }

    fn widen(&mut self, gap: Gap) {
        self.gap = self.gap.max(gap);
    }

    fn end_link(&mut self) {
        if let Some(Link { target, has_text: true }) = self.link.take() {
            self.text.extend(["](", target.as_str(), ")"]);
        }
    }

    /// A link that could be fetched next.
    fn resolve(&self, href: &[u8]) -> Option<Url> {
        let href = str::from_utf8(href).ok().filter(|href| !href.starts_with('#'))?;
        let url = Url::options().base_url(self.base.as_ref()).parse(href).ok();
        url.filter(|url| matches!(url.scheme(), "http" | "https")).filter(is_short)
    }
}

fn number<T: std::str::FromStr>(tag: &StartTag<()>, attribute: &str) -> Option<T> {
    str::from_utf8(tag.attributes.get(attribute.as_bytes())?).ok()?.trim().parse().ok()
}

fn gap_around(element: &str) -> Gap {
    match element {
        _ if PARAGRAPHS.contains(&element) => Gap::Paragraph,
        _ if LINES.contains(&element) => Gap::Line,
        _ => Gap::None,
    }
}

fn is_short(url: &Url) -> bool {
    url.as_str().len() <= MAX_LINK_BYTES
}
