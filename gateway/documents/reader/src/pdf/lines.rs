//! Letters at their places on a page, as words and lines. They are taken in the order in which they
//! are drawn, which keeps columns apart.

use hayro_interpret::kurbo::{Point, Vec2};
use unicode_normalization::UnicodeNormalization;

/// These distances are in a font's size.
const WORD_GAP: f64 = 0.13;
const LINE_STEP: f64 = 0.6;
const PARAGRAPH_STEP: f64 = 1.7;
/// For a letter that does not say how wide it is, the most that any is.
const WIDEST: f64 = 1.0;

pub(super) struct Letter {
    pub text: String,
    pub start: Point,
    /// The direction of writing. Its length is the font's size.
    pub along: Vec2,
    pub width: Option<f64>,
}

#[derive(Default)]
pub(super) struct Lines {
    text: String,
    line: Vec<Letter>,
}

impl Letter {
    /// How far `other` begins ahead of this one's start, and below it.
    fn distance(&self, other: &Self) -> (f64, f64) {
        let size = self.along.length().max(other.along.length());
        let (way, along) = (other.start - self.start, self.along.normalize());
        (way.dot(along) / self.along.length(), along.cross(way) / size)
    }
}

impl Lines {
    pub fn add(&mut self, letter: Letter) {
        if let Some(last) = self.line.last() {
            let (ahead, below) = last.distance(&letter);
            // Bold is sometimes a letter drawn twice.
            if last.text == letter.text && ahead.abs() < 0.06 && below.abs() < 0.06 {
                return;
            }
            if below.abs() > LINE_STEP || last.along.dot(letter.along) <= 0.0 {
                self.end_line(!(0.0..PARAGRAPH_STEP).contains(&below));
            }
        }
        self.line.push(letter);
    }

    pub fn finish(mut self) -> String {
        self.end_line(false);
        self.text
    }

    fn end_line(&mut self, ends_paragraph: bool) {
        let mut letters = std::mem::take(&mut self.line);
        let count = |is: fn(&str) -> bool| letters.iter().filter(|it| is(&it.text)).count();
        let (backwards, forwards) = (count(is_right_to_left), count(is_latin));
        if backwards > 0 {
            // Programs draw these in either order, so only their places tell.
            let along = letters[0].along;
            letters.sort_by(|a, b| {
                a.start.to_vec2().dot(along).total_cmp(&b.start.to_vec2().dot(along))
            });
        }
        let mut pieces: Vec<&str> = Vec::new();
        for (place, letter) in letters.iter().enumerate() {
            let is_apart = letters[..place].last().is_some_and(|last| {
                let (ahead, _) = last.distance(letter);
                ahead > last.width.map_or(WIDEST, |width| width + WORD_GAP) || ahead < -1.0
            });
            let is_space = letter.text.trim().is_empty();
            if (is_apart || is_space) && pieces.last().is_some_and(|last| *last != " ") {
                pieces.push(" ");
            }
            pieces.extend((!is_space).then_some(letter.text.as_str()));
        }
        if backwards > 0 {
            to_reading_order(&mut pieces, backwards >= forwards);
        }
        self.write(&plain_letters(pieces.concat().trim()), ends_paragraph);
    }

    fn write(&mut self, line: &str, ends_paragraph: bool) {
        // A word that was split at the end of a line is one word again.
        let before = self.text.strip_suffix('\n').and_then(|it| it.strip_suffix(['-', '\u{ad}']));
        let split = before
            .filter(|it| it.ends_with(char::is_lowercase) && line.starts_with(char::is_lowercase));
        self.text.truncate(split.map_or(self.text.len(), str::len));
        if !line.is_empty() {
            self.text.extend([line, "\n"]);
        }
        if ends_paragraph && !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }
}

/// From left to right. Numbers and Latin words are read that way within any line.
fn to_reading_order(pieces: &mut [&str], is_mostly_backwards: bool) {
    let is_forwards = |it: &str| !is_right_to_left(it) && it.starts_with(char::is_alphanumeric);
    let is_number = |it: &str| it.starts_with(char::is_numeric);
    let [turned, ends]: [fn(&str) -> bool; 2] = match is_mostly_backwards {
        true => [is_forwards, is_right_to_left],
        false => [is_right_to_left, is_latin],
    };
    if is_mostly_backwards {
        pieces.reverse();
    }
    for run in pieces.split_mut(|it| ends(it) || (!is_mostly_backwards && is_number(it))) {
        let span = run.iter().position(|it| turned(it)).zip(run.iter().rposition(|it| turned(it)));
        if let Some((first, last)) = span {
            run[first..=last].reverse();
        }
    }
}

fn is_right_to_left(text: &str) -> bool {
    text.starts_with(|it: char| {
        matches!(it, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}')
            && !it.is_numeric()
    })
}

fn is_latin(text: &str) -> bool {
    text.starts_with(char::is_alphabetic) && !is_right_to_left(text)
}

/// Ligatures and the joined forms of Arabic letters become the letters that one types.
fn plain_letters(line: &str) -> String {
    let mut plain = String::with_capacity(line.len());
    for letter in line.chars() {
        match letter {
            '\u{fb00}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}' => plain.extend(letter.nfkc()),
            _ if letter.is_control() => {}
            _ => plain.push(letter),
        }
    }
    plain
}
