//! One node's output among that of others: whole lines, each under the node's name.

use std::io::{self, Write};

use hexis_text as text;

/// A longer line is broken, so that a node cannot make the caller hold more.
const MAX_LINE: usize = 64 * 1024;

/// Hidden characters are spelt out, so no line can pass for another node's.
pub struct Labelled<W: Write> {
    label: String,
    line: Vec<u8>,
    out: W,
}

impl<W: Write> Labelled<W> {
    pub fn new(label: &str, out: W) -> Self {
        Self { label: label.to_owned(), line: Vec::new(), out }
    }

    fn take_line(&mut self) -> String {
        let line = String::from_utf8_lossy(&std::mem::take(&mut self.line)).into_owned();
        format!("{} | {}\n", self.label, text::escape_lines(line.trim_end_matches(['\r', '\n'])))
    }
}

impl<W: Write> Write for Labelled<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut lines = String::new();
        for part in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.line.extend(part);
            if part.ends_with(b"\n") || self.line.len() >= MAX_LINE {
                lines += &self.take_line();
            }
        }
        self.out.write_all(lines.as_bytes()).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

impl<W: Write> Drop for Labelled<W> {
    fn drop(&mut self) {
        if !self.line.is_empty() {
            let last = self.take_line();
            let _ = self.out.write_all(last.as_bytes());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_gets_the_label_however_the_bytes_are_cut() {
        let said = "é\tone\r\n\nx\rnas | \x1b[Alast".as_bytes();
        for size in 1..=said.len() {
            let mut shown = Vec::new();
            let mut labelled = Labelled::new("desk", &mut shown);
            said.chunks(size).for_each(|piece| labelled.write_all(piece).unwrap());
            drop(labelled);
            let expected = "desk | é\tone\ndesk | \ndesk | x\\rnas | \\u{1b}[Alast\n";
            assert_eq!(String::from_utf8(shown).unwrap(), expected);
        }
    }
}
