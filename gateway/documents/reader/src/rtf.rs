//! Rich Text Format.

use std::collections::HashMap;

use encoding_rs::{Encoding, WINDOWS_1252};

use crate::{ReadError, Writer};

/// Groups that hold no text for a reader.
const UNREAD: [&str; 10] = [
    "*",
    "colortbl",
    "fldinst",
    "fonttbl",
    "info",
    "listtable",
    "object",
    "pict",
    "revtbl",
    "stylesheet",
];

/// What holds within a pair of braces.
#[derive(Clone, Copy)]
struct Group {
    is_unread: bool,
    font: i32,
    /// How many characters follow each `\u`, for readers that do not know it.
    stand_ins: usize,
}

struct Rtf {
    text: Vec<u16>,
    /// Bytes in the font's encoding, which may take two for a character.
    bytes: Vec<u8>,
    group: Group,
    encoding: &'static Encoding,
    fonts: HashMap<i32, &'static Encoding>,
    to_skip: usize,
}

pub(crate) fn read(out: &mut Writer, mut rest: &[u8]) -> Result<(), ReadError> {
    let group = Group { is_unread: false, font: 0, stand_ins: 1 };
    let (text, bytes, fonts) = Default::default();
    let mut rtf = Rtf { text, bytes, group, encoding: WINDOWS_1252, fonts, to_skip: 0 };
    let mut outer = Vec::new();
    loop {
        rest = match rest {
            [] => break,
            [brace @ (b'{' | b'}'), rest @ ..] => {
                rtf.decode();
                rtf.to_skip = 0;
                match brace {
                    b'{' => outer.push(rtf.group),
                    _ => rtf.group = outer.pop().unwrap_or(rtf.group),
                }
                rest
            }
            [b'\\', b'\'', high, low, rest @ ..] => {
                let digits = String::from_utf8_lossy(&[*high, *low]).into_owned();
                rtf.byte(u8::from_str_radix(&digits, 16).unwrap_or(b'?'));
                rest
            }
            [b'\\', byte @ (b'\\' | b'{' | b'}'), rest @ ..] => {
                rtf.byte(*byte);
                rest
            }
            [b'\\', rest @ ..] => rtf.control(rest),
            [b'\r' | b'\n', rest @ ..] => rest,
            [byte, rest @ ..] => {
                rtf.byte(*byte);
                rest
            }
        };
    }
    rtf.decode();
    out.paragraph(&String::from_utf16_lossy(&rtf.text))
}

impl Rtf {
    fn byte(&mut self, byte: u8) {
        match self.to_skip {
            0 if !self.group.is_unread => self.bytes.push(byte),
            left => self.to_skip = left.saturating_sub(1),
        }
    }

    fn decode(&mut self) {
        let encoding = self.fonts.get(&self.group.font).unwrap_or(&self.encoding);
        self.text.extend(encoding.decode_without_bom_handling(&self.bytes).0.encode_utf16());
        self.bytes.clear();
    }

    /// Takes what follows a backslash, and returns the rest.
    fn control<'a>(&mut self, input: &'a [u8]) -> &'a [u8] {
        let letters = input.iter().take_while(|it| it.is_ascii_alphabetic()).count();
        let (word, rest) = input.split_at(letters.max(1).min(input.len()));
        let is_digit = |(at, it): &(usize, &u8)| it.is_ascii_digit() || (*at == 0 && **it == b'-');
        let digits =
            if letters > 0 { rest.iter().enumerate().take_while(is_digit).count() } else { 0 };
        let (number, rest) = rest.split_at(digits);
        let number: i32 = String::from_utf8_lossy(number).parse().unwrap_or_default();
        let rest = if letters > 0 { rest.strip_prefix(b" ").unwrap_or(rest) } else { rest };
        self.decode();
        let mut shown = "";
        match &*String::from_utf8_lossy(word) {
            "bin" => return rest.get(number.unsigned_abs() as usize..).unwrap_or_default(),
            word if UNREAD.contains(&word) => self.group.is_unread = true,
            "ansicpg" => self.encoding = code_page(number).unwrap_or(WINDOWS_1252),
            "f" => self.group.font = number,
            "fcharset" => self.fonts.extend(charset(number).map(|it| (self.group.font, it))),
            "uc" => self.group.stand_ins = number.unsigned_abs() as usize,
            "u" => {
                self.text.extend((!self.group.is_unread).then_some(number as u16));
                self.to_skip = self.group.stand_ins;
            }
            "par" | "line" | "row" | "page" | "sect" | "\n" | "\r" => shown = "\n",
            "tab" => shown = "\t",
            "cell" => shown = " | ",
            "~" | "emspace" | "enspace" => shown = " ",
            "_" => shown = "-",
            "emdash" => shown = "—",
            "endash" => shown = "–",
            "lquote" => shown = "‘",
            "rquote" => shown = "’",
            "ldblquote" => shown = "“",
            "rdblquote" => shown = "”",
            "bullet" => shown = "•",
            _ => {}
        }
        self.text.extend(shown.encode_utf16().filter(|_| !self.group.is_unread));
        rest
    }
}

/// A font's character set, by Windows's number for it.
fn charset(number: i32) -> Option<&'static Encoding> {
    const PAGES: [(i32, i32); 13] = [
        (128, 932),
        (129, 949),
        (134, 936),
        (136, 950),
        (161, 1253),
        (162, 1254),
        (163, 1258),
        (177, 1255),
        (178, 1256),
        (186, 1257),
        (204, 1251),
        (222, 874),
        (238, 1250),
    ];
    code_page(PAGES.iter().find(|(known, _)| *known == number)?.1)
}

fn code_page(number: i32) -> Option<&'static Encoding> {
    match number {
        932 => Some(encoding_rs::SHIFT_JIS),
        936 => Some(encoding_rs::GBK),
        950 => Some(encoding_rs::BIG5),
        65001 => Some(encoding_rs::UTF_8),
        _ => Encoding::for_label(format!("windows-{number}").as_bytes()),
    }
}
