//! Takes out the reasoning that some models write into their text, between `<think>` tags.

const OPENERS: [&str; 3] = ["<think>", "<thinking>", "<thought>"];
/// A prompt template may have written the opening tag, so that only this one is in the reply.
const LONE_CLOSER: &str = "</think>";

#[derive(Default)]
pub(super) struct ThinkTags {
    /// What may be the start of a tag, or else the reasoning so far.
    held: String,
    reasoning: Option<Reasoning>,
    /// White space before any text, which goes if a tag follows.
    indent: String,
    /// The last character that was shown.
    last: Option<char>,
    skips_space: bool,
    has_reasoned: bool,
    /// Between backticks, a tag is only being talked about.
    is_in_code: bool,
}

struct Reasoning {
    closer: String,
    /// Whether it is reasoning even if it is never closed.
    is_certain: bool,
}

#[derive(Default)]
pub(super) struct Shown {
    pub text: String,
    /// All that was shown before this has turned out to be reasoning.
    pub follows_reasoning: bool,
}

impl ThinkTags {
    pub fn new(begins_in_reasoning: bool) -> Self {
        let open = || Reasoning { closer: LONE_CLOSER.to_owned(), is_certain: false };
        Self { reasoning: begins_in_reasoning.then(open), ..Self::default() }
    }

    pub fn read(&mut self, piece: &str) -> Shown {
        let mut shown = Shown::default();
        for letter in piece.chars() {
            if let Some(reasoning) = &self.reasoning {
                self.held.push(letter);
                if self.held.ends_with(&reasoning.closer) {
                    self.end_reasoning();
                }
                continue;
            }
            if letter == '<' {
                self.release(&mut shown.text);
            }
            self.held.push(letter);
            let may_close = !self.has_reasoned && self.last.is_none_or(|last| last == '\n');
            let mut tags = OPENERS.into_iter().chain(may_close.then_some(LONE_CLOSER));
            if self.is_in_code || !tags.any(|tag| tag.starts_with(&self.held)) {
                self.release(&mut shown.text);
            } else if self.held == LONE_CLOSER {
                (shown, self.last) = (Shown { text: String::new(), follows_reasoning: true }, None);
                self.end_reasoning();
            } else if letter == '>' {
                let closer = self.held.replace('<', "</");
                self.reasoning = Some(Reasoning { closer, is_certain: self.last.is_none() });
            }
        }
        shown
    }

    /// What was held back, and has turned out to be text.
    pub fn finish(&mut self) -> String {
        let mut text = String::new();
        if !self.reasoning.take().is_some_and(|reasoning| reasoning.is_certain) {
            self.release(&mut text);
        }
        text
    }

    fn end_reasoning(&mut self) {
        (self.held, self.indent, self.reasoning) = Default::default();
        (self.has_reasoned, self.skips_space) = (true, self.last.is_none_or(char::is_whitespace));
    }

    fn release(&mut self, text: &mut String) {
        for letter in self.held.drain(..) {
            match letter.is_whitespace() {
                true if self.skips_space => {}
                true if self.last.is_none() => self.indent.push(letter),
                _ => {
                    text.extend(self.indent.drain(..).chain([letter]));
                    (self.last, self.skips_space) = (Some(letter), false);
                    self.is_in_code ^= letter == '`';
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What is kept of `written`, which must be the same wherever it is split.
    fn kept(written: &str, begins_in_reasoning: bool) -> String {
        let cuts = (0..=written.len()).filter(|cut| written.is_char_boundary(*cut));
        let mut results: Vec<_> = cuts
            .map(|cut| {
                let (mut tags, mut kept) = (ThinkTags::new(begins_in_reasoning), String::new());
                for piece in [&written[..cut], &written[cut..]] {
                    let shown = tags.read(piece);
                    if shown.follows_reasoning {
                        kept.clear();
                    }
                    kept += &shown.text;
                }
                kept + &tags.finish()
            })
            .collect();
        results.dedup();
        assert_eq!(results.len(), 1, "{results:?}");
        results.remove(0)
    }

    #[test]
    fn reasoning_goes_wherever_it_stands_and_however_it_is_split() {
        for (written, text) in [
            ("<think>é `a` < b</think>\n\nYes.", "Yes."),
            ("\n <thinking>a</thinking><thought>b</thought> Yes.", "Yes."),
            ("One. <think>a</think> Two.<think>b</think> Three.", "One. Two. Three."),
            ("<<think>a</think>", "<"),
            ("<think>never closed", ""),
            ("The template opened it.\n</think>\n\nYes.", "Yes."),
        ] {
            assert_eq!(kept(written, false), text);
        }
        assert_eq!(kept("Hm.</think>Yes.", true), "Yes.");
    }

    #[test]
    fn text_that_only_resembles_reasoning_stays_whole() {
        for written in [
            "  if a < b && <th> <thin",
            "Write `<think>a</think>`, or:\n```\n<think>\nb\n</think>\n```",
            "The tag <think> opens it.",
            "The tag </think> closes it.",
        ] {
            assert_eq!(kept(written, false), written);
        }
        assert_eq!(kept("No reasoning this time.", true), "No reasoning this time.");
    }
}
