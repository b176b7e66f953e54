//! Letters at their places on a page, as words and lines. They are taken in the order in which they
//! are drawn, which keeps columns apart.

use hayro_interpret::kurbo::{Point, Vec2};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// These distances are in a font's size.
const WORD_GAP: f64 = 0.13;
const LINE_STEP: f64 = 0.6;
const PARAGRAPH_STEP: f64 = 1.7;
const COLUMN_GAP: f64 = 2.5;
/// In characters. A longer line is prose, and neither a label nor its value.
const SHORT: usize = 60;
/// How many lines of a page are looked through for labels.
const MAX_LINES: usize = 2000;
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
    done: Vec<Line>,
    line: Vec<Letter>,
}

struct Line {
    /// All of its text, at the place of its first letter.
    whole: Letter,
    ends_paragraph: bool,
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

    pub fn add_alone(&mut self, letter: Letter) {
        self.end_line(false);
        self.line.push(letter);
    }

    pub fn finish(mut self) -> String {
        self.end_line(false);
        self.join_values();
        let mut text = String::new();
        self.done.iter().for_each(|line| line.write(&mut text));
        text
    }

    /// An invoice or a form may draw all its labels and then all their values.
    fn join_values(&mut self) {
        for place in 0..self.done.len().min(MAX_LINES) {
            let (earlier, [value, ..]) = self.done.split_at_mut(place) else { continue };
            let text = &value.whole.text;
            let is_box = matches!(text.as_str(), "☐" | "☒");
            let is_amount = 2 * text.matches(char::is_numeric).count() >= text.chars().count();
            let ahead = |label: &Line| {
                let ((ahead, below), words) =
                    (label.whole.distance(&value.whole), &label.whole.text);
                let are_short =
                    !words.is_empty() && words.chars().count().max(text.chars().count()) <= SHORT;
                let belongs = is_box || (ahead > 0.0 && (is_amount || words.ends_with(':')));
                (are_short && belongs && below.abs() < LINE_STEP).then_some(ahead)
            };
            let labels = earlier.iter_mut().filter_map(|label| Some((ahead(label)?, label)));
            if let Some((ahead, label)) = labels.min_by(|a, b| a.0.abs().total_cmp(&b.0.abs())) {
                let (words, value) = (&label.whole.text, std::mem::take(&mut value.whole.text));
                label.whole.text = if ahead > 0.0 {
                    format!("{words} {value}")
                } else {
                    format!("{value} {words}")
                };
            }
        }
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
        let mut before: Option<&Letter> = None;
        for letter in &letters {
            // A vowel's mark stands over its letter, wherever it is drawn.
            let last = (!letter.text.starts_with(is_combining_mark))
                .then(|| before.replace(letter))
                .flatten();
            let gap = last.map_or(0.0, |last| match last.distance(letter) {
                (ahead, _) if ahead < -1.0 => 1.0,
                (ahead, _) => ahead - last.width.unwrap_or(WIDEST - WORD_GAP),
            });
            let is_apart = gap > WORD_GAP;
            if gap > COLUMN_GAP && !pieces.is_empty() && !letter.text.trim().is_empty() {
                pieces
                    .extend([" ", "|"].into_iter().skip(usize::from(pieces.last() == Some(&" "))));
            }
            let is_space = letter.text.trim().is_empty();
            if (is_apart || is_space) && pieces.last().is_some_and(|last| *last != " ") {
                pieces.push(" ");
            }
            pieces.extend((!is_space).then_some(letter.text.as_str()));
        }
        if backwards > 0 {
            to_reading_order(&mut pieces, backwards >= forwards);
        }
        let text = plain_letters(pieces.concat().trim());
        if let Some(first) = letters.into_iter().next() {
            self.done.push(Line { whole: Letter { text, ..first }, ends_paragraph });
        }
    }
}

impl Line {
    fn write(&self, text: &mut String) {
        let line = &self.whole.text;
        // A word that was split at the end of a line is one word again.
        let before = text.strip_suffix('\n').and_then(|it| it.strip_suffix(['-', '\u{ad}']));
        let split = before
            .filter(|it| it.ends_with(char::is_lowercase) && line.starts_with(char::is_lowercase));
        text.truncate(split.map_or(text.len(), str::len));
        if !line.is_empty() {
            text.extend([line, "\n"]);
        }
        if self.ends_paragraph && !text.is_empty() && !text.ends_with("\n\n") {
            text.push('\n');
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
