//! Questions on a terminal that can be given up while they wait, as when another operator answers.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use crossterm::event::{self, KeyCode, KeyEvent, KeyModifiers};
use crossterm::terminal;
use hexis_protocol::Secret;
use hexis_text as text;
use unicode_width::UnicodeWidthChar;

use crate::terminal::Person;

const POLL: Duration = Duration::from_millis(25);

pub enum Reply<T> {
    Given(T),
    /// Esc or Ctrl+D.
    Declined,
    /// Ctrl+C.
    Interrupted,
    /// The question lapsed.
    Moot,
}

/// The terminal in raw mode, until this is dropped.
pub struct Prompt<'a> {
    is_moot: &'a mut dyn FnMut() -> bool,
}

enum Key {
    Enter,
    Erase,
    Clear,
    Up,
    Down,
    Typed(char),
}

impl<'a> Prompt<'a> {
    pub fn open(_: &Person, is_moot: &'a mut dyn FnMut() -> bool) -> io::Result<Self> {
        terminal::enable_raw_mode()?;
        Ok(Self { is_moot })
    }

    /// What was typed or pasted before a question was shown is no answer to it.
    pub fn forget_typed(self) -> io::Result<Self> {
        while event::poll(Duration::ZERO)? {
            event::read()?;
        }
        Ok(self)
    }

    /// One line of text, which is not shown if it is `secret`.
    pub fn line(&mut self, question: &str, secret: bool) -> io::Result<Reply<String>> {
        draw(question)?;
        let mut line = String::new();
        let reply = self.until_enter(|key| match key {
            Key::Typed(letter) => {
                line.push(letter);
                draw(&if secret { "*".to_owned() } else { letter.to_string() })
            }
            Key::Erase | Key::Clear => {
                let last = line.char_indices().next_back().map_or(0, |(start, _)| start);
                let gone = line.drain(if matches!(key, Key::Clear) { 0 } else { last }..);
                let width = gone.map(|gone| if secret { 1 } else { gone.width().unwrap_or(0) });
                draw(&"\x08 \x08".repeat(width.sum()))
            }
            _ => Ok(()),
        })?;
        draw("\n")?;
        Ok(reply.map(|()| line))
    }

    /// One of `items`, by the arrow keys or its number. `chosen` is where the cursor starts.
    pub fn pick(
        &mut self,
        question: &str,
        items: &[String],
        mut chosen: usize,
    ) -> io::Result<Reply<usize>> {
        let columns = terminal::size().ok().map(|(columns, _)| usize::from(columns));
        let room = columns.filter(|columns| *columns > 20).unwrap_or(80) - 7;
        let entries: Vec<_> = items.iter().map(|item| wrap(&text::escape(item), room)).collect();
        let list = |chosen: usize| -> String {
            let entry = |(place, entry): (usize, &String)| {
                format!("{} {}. {entry}\n", if place == chosen { '>' } else { ' ' }, place + 1)
            };
            entries.iter().enumerate().map(entry).collect()
        };
        let count = items.len();
        draw(&format!("{question}\n{}", list(chosen)))?;
        let reply = self.until_enter(|key| {
            chosen = match key {
                Key::Up => (chosen + count - 1) % count,
                Key::Down => (chosen + 1) % count,
                Key::Typed(digit @ '1'..='9') => (digit as usize - '1' as usize).min(count - 1),
                _ => chosen,
            };
            let shown = list(chosen);
            draw(&format!("\x1b[{}A{shown}", shown.lines().count()))
        })?;
        Ok(reply.map(|()| chosen))
    }

    fn until_enter(
        &mut self,
        mut take: impl FnMut(Key) -> io::Result<()>,
    ) -> io::Result<Reply<()>> {
        while !(self.is_moot)() {
            if !event::poll(POLL)? {
                continue;
            }
            // Windows also tells of each key's release.
            let Some(KeyEvent { code, modifiers, .. }) = event::read()?.as_key_press_event() else {
                continue;
            };
            let key = match (code, modifiers.contains(KeyModifiers::CONTROL)) {
                (KeyCode::Char('c'), true) => return Ok(Reply::Interrupted),
                (KeyCode::Esc, _) | (KeyCode::Char('d'), true) => return Ok(Reply::Declined),
                (KeyCode::Enter, _) | (KeyCode::Char('j'), true) => Key::Enter,
                (KeyCode::Backspace, _) | (KeyCode::Char('h'), true) => Key::Erase,
                (KeyCode::Char('u'), true) => Key::Clear,
                (KeyCode::Up, _) => Key::Up,
                (KeyCode::Down | KeyCode::Tab, _) => Key::Down,
                (KeyCode::Char(letter), false) if !letter.is_control() => Key::Typed(letter),
                _ => continue,
            };
            if matches!(key, Key::Enter) {
                return Ok(Reply::Given(()));
            }
            take(key)?;
        }
        Ok(Reply::Moot)
    }
}

impl Drop for Prompt<'_> {
    fn drop(&mut self) {
        let _ = terminal::disable_raw_mode();
    }
}

/// One line from the terminal. Without one, the error says what to do `instead`.
pub fn ask(question: &str, is_secret: bool, instead: &str) -> crate::Result<String> {
    let (person, mut never) = (Person::present(instead)?, || false);
    given(Prompt::open(&person, &mut never)?.line(&format!("{question}: "), is_secret)?)
}

/// A secret that was `typed` after `flag`, or else is asked for. `-` reads it from stdin.
pub fn secret(typed: Option<String>, question: &str, flag: &str) -> crate::Result<Secret> {
    let value = match typed.as_deref() {
        Some("-") if !io::stdin().is_terminal() => {
            io::stdin().lines().next().transpose()?.unwrap_or_default()
        }
        Some("-") | None => ask(question, true, &format!("Add `{flag} -`, and give it on stdin."))?,
        Some(typed) => typed.to_owned(),
    };
    Ok(Secret::new(value.trim_start_matches('\u{feff}')))
}

/// For a wizard, which changes nothing unless each question is answered.
pub fn given<T>(reply: Reply<T>) -> crate::Result<T> {
    match reply {
        Reply::Given(value) => Ok(value),
        Reply::Interrupted => Err(crate::terminal::Interrupted.into()),
        Reply::Declined | Reply::Moot => Err("nothing was changed".into()),
    }
}

impl<T> Reply<T> {
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Reply<U> {
        match self {
            Self::Given(value) => Reply::Given(change(value)),
            Self::Declined => Reply::Declined,
            Self::Interrupted => Reply::Interrupted,
            Self::Moot => Reply::Moot,
        }
    }
}

/// Breaks the lines itself, so that it knows how many there are to draw over.
fn wrap(entry: &str, room: usize) -> String {
    let (mut wrapped, mut used) = (String::new(), 0);
    for letter in entry.chars() {
        if used >= room {
            wrapped += "\n     ";
            used = 0;
        }
        wrapped.push(letter);
        used += letter.width().unwrap_or(0);
    }
    wrapped
}

fn draw(text: &str) -> io::Result<()> {
    io::stderr().write_all(text.replace('\n', "\r\n").as_bytes())
}
