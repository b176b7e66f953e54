//! How events look. The model's reply goes to stdout, and all else to stderr.

use std::collections::HashSet;
use std::io::{self, IsTerminal, Write};

use hexis_contract::{Attachment, Decision, Event, Usage, describe_call, short_id};
use hexis_text as text;

/// How much of a call's arguments and result the running commentary shows.
const GLIMPSE: usize = 160;

pub struct Screen {
    shows_calls: bool,
    pub shows_reply: bool,
    /// The reply's last character.
    last: char,
    /// A notice that each turn would repeat is shown once.
    noticed: HashSet<String>,
}

impl Screen {
    pub fn new(shows_calls: bool) -> Self {
        Self { shows_calls, shows_reply: true, last: '\n', noticed: HashSet::new() }
    }

    pub fn show(&mut self, event: &Event) -> io::Result<()> {
        let aside = match event {
            Event::Text { text } if self.shows_reply => {
                io::stdout().write_all(prose(text, self.last).as_bytes())?;
                self.last = text.chars().next_back().unwrap_or(self.last);
                return io::stdout().flush();
            }
            Event::Call { tool, arguments, .. } if self.shows_calls => {
                format!("→ {}", glimpse(&describe_call(tool, arguments)))
            }
            Event::Result { ok, text, .. } if self.shows_calls => {
                format!("  {} {}", if *ok { '✓' } else { '✗' }, glimpse(text))
            }
            Event::Decided { decision: Decision::Approved, .. } => "  Approved.".to_owned(),
            Event::Decided { decision: Decision::Granted, .. } => "  Granted.".to_owned(),
            Event::File(file) => format!("  {}", describe_file(file)),
            Event::Delegated { conversation, .. } => {
                format!(
                    "  A sub-agent has begun. To watch it, run: hexis conversations watch {}",
                    short_id(*conversation)
                )
            }
            Event::Background(result) => describe_result(&result.text),
            Event::Usage(usage) => describe_usage(usage),
            Event::Notice { text, .. } if self.noticed.insert(text.clone()) => {
                format!("hexis: {}", text::escape(text))
            }
            _ => return Ok(()),
        };
        self.end_line()?;
        let plain = !io::stderr().is_terminal() || std::env::var_os("NO_COLOR").is_some();
        let (dim, bright) = if plain { ("", "") } else { ("\x1b[2m", "\x1b[22m") };
        tell!("{dim}{aside}{bright}");
        Ok(())
    }

    pub fn end_line(&mut self) -> io::Result<()> {
        if std::mem::replace(&mut self.last, '\n') != '\n' {
            writeln!(io::stdout())?;
        }
        Ok(())
    }
}

/// A model's writing, which comes after the character `before`. It is escaped like any outside
/// text, but for the joiners and selectors that emoji and some scripts are written with.
pub fn prose(written: &str, mut before: char) -> String {
    let mut shown = String::with_capacity(written.len());
    for letter in written.chars() {
        let joins = matches!(letter, '\u{200c}' | '\u{200d}') && !before.is_ascii();
        match letter {
            _ if joins || letter == '\u{fe0f}' => shown.push(letter),
            '\u{a0}' | '\u{2009}' | '\u{202f}' => shown.push(' '),
            '\r' => {}
            _ => shown += &text::escape_lines(letter.encode_utf8(&mut [0; 4])),
        }
        before = letter;
    }
    shown
}

/// That of jobs in the background.
pub fn describe_result(result: &str) -> String {
    format!("← {}", text::escape_lines(result).replace('\n', "\n  "))
}

pub fn describe_file(Attachment { id, name, .. }: &Attachment) -> String {
    let name = text::plain_name(name);
    format!("To save a copy here, run: hexis conversations save {id} --output={name}")
}

pub fn describe_usage(Usage { input_tokens, cached_tokens, output_tokens }: &Usage) -> String {
    format!("Tokens: {input_tokens} in, {cached_tokens} of them cached; {output_tokens} out.")
}

fn glimpse(said: &str) -> String {
    let first = said.lines().next().unwrap_or_default();
    let start: String = first.chars().take(GLIMPSE).collect();
    let more = if start.len() < said.trim_end().len() { " …" } else { "" };
    text::escape(&start) + more
}

#[cfg(test)]
mod tests {
    #[test]
    fn prose_keeps_emoji_and_drives_no_terminal() {
        let kept = "⚠️ 👩‍💻 می‌خواهم\n\tok";
        assert_eq!(super::prose(kept, '\n'), kept);
        assert_eq!(super::prose("\x1b[2Ja\u{200d}\u{202e}\r", '\n'), r"\u{1b}[2Ja\u{200d}\u{202e}");
    }
}
