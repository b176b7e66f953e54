//! A typed place in an argv that a caller may fill.

use std::fmt;
use std::ops::RangeInclusive;
use std::path::{Component, Path, PathBuf};
use std::str::FromStr;

use hexis_protocol::message::SlotOffer;
use hexis_text as text;
use regex::Regex;

use crate::{RuleError, windows};

/// What a program's options begin with.
pub(crate) const OPTION_STARTS: &[char] = if cfg!(windows) { &['-', '/'] } else { &['-'] };

/// The file system, as far as a path slot needs it.
pub trait Paths {
    /// The absolute `path` with every link and `..` resolved. Its last parts need not exist, but
    /// a link that leads nowhere gives `None`.
    fn resolve(&self, path: &Path) -> Option<PathBuf>;
}

/// Written `NAME=KIND:SPEC`, such as `n=int:1..500`.
#[derive(Debug, Clone)]
pub struct Slot {
    written: SlotOffer,
    kind: Kind,
}

#[derive(Debug, Clone)]
enum Kind {
    Int(RangeInclusive<i64>),
    Choice(Vec<String>),
    Regex(Regex),
    Path(PathBuf),
}

impl Slot {
    pub fn name(&self) -> &str {
        &self.written.name
    }

    /// The folder of a path slot.
    pub fn folder(&self) -> Option<&Path> {
        match &self.kind {
            Kind::Path(folder) => Some(folder),
            _ => None,
        }
    }

    /// Whether the caller makes up the text, as opposed to picking a number or a listed word.
    pub(crate) fn is_free_text(&self) -> bool {
        matches!(self.kind, Kind::Regex(_) | Kind::Path(_))
    }

    pub(crate) fn offer(&self) -> SlotOffer {
        self.written.clone()
    }

    /// Says what the slot takes, if `value` can be no default of it. A path is tried at each run.
    pub(crate) fn check_default(&self, value: &str) -> Result<(), String> {
        struct NoLinks;
        impl Paths for NoLinks {
            fn resolve(&self, path: &Path) -> Option<PathBuf> {
                Some(path.to_owned())
            }
        }
        self.fill(value, &NoLinks).map(drop)
    }

    /// The text that goes into the argv for `value`, or what the slot takes instead.
    pub(crate) fn fill(&self, value: &str, paths: &impl Paths) -> Result<String, String> {
        let accept_if =
            |fits: bool, takes: String| if fits { Ok(value.to_owned()) } else { Err(takes) };
        match &self.kind {
            Kind::Int(range) => accept_if(
                // Only the plain spelling: some programs read 010 as eight.
                value.parse().is_ok_and(|n: i64| range.contains(&n) && n.to_string() == value),
                format!("takes a whole number from {} to {}", range.start(), range.end()),
            ),
            Kind::Choice(choices) => accept_if(
                choices.iter().any(|choice| choice == value),
                format!("takes one of {}", text::argv(choices)),
            ),
            _ if value.starts_with('-') => {
                Err("takes nothing that begins with a dash, which could be an option".to_owned())
            }
            _ if value.starts_with(OPTION_STARTS) => {
                Err("takes nothing that begins with a slash, which could be an option".to_owned())
            }
            Kind::Regex(pattern) => accept_if(
                pattern.is_match(value),
                format!("takes a value that wholly matches {}", self.written.spec),
            ),
            Kind::Path(folder) => inside(folder, value, paths),
        }
    }
}

/// `folder` as the disk spells it, unless it now goes through a link.
pub(crate) fn unmoved(folder: &Path, paths: &impl Paths) -> Option<PathBuf> {
    paths.resolve(folder).filter(|real| {
        real == folder
            || (cfg!(windows)
                && windows::is_same_path(&real.to_string_lossy(), &folder.to_string_lossy()))
    })
}

fn inside(folder: &Path, value: &str, paths: &impl Paths) -> Result<String, String> {
    let Some(top) = unmoved(folder, paths) else {
        return Err(format!(
            "is for {}, which now goes through a link. Allow the alias again to fix its real path",
            folder.display()
        ));
    };
    let plain = if cfg!(windows) {
        windows::relative_to(&top.to_string_lossy(), value)
    } else {
        Some(value)
    };
    // One message for every failure, so that a caller learns nothing of what is outside.
    plain
        .map(|plain| top.join(plain))
        .filter(|path| !value.is_empty() && !climbs_out(&top, path))
        .and_then(|path| paths.resolve(&path))
        .filter(|real| real.starts_with(&top))
        .and_then(|real| real.into_os_string().into_string().ok())
        .ok_or_else(|| format!("takes a path that stays inside {}", folder.display()))
}

/// Whether `path` uses `..` anywhere but within `folder`, even if it comes back.
fn climbs_out(folder: &Path, path: &Path) -> bool {
    let mut reached = PathBuf::new();
    path.components().any(|part| {
        if part == Component::ParentDir {
            reached.pop();
            return !reached.starts_with(folder);
        }
        reached.push(part);
        false
    })
}

impl FromStr for Slot {
    type Err = RuleError;

    fn from_str(written: &str) -> Result<Self, RuleError> {
        let bad =
            |why: &str| RuleError::Slot { written: text::quote(written), why: why.to_owned() };
        let (name, (kind, spec)) = written
            .split_once('=')
            .and_then(|(name, rest)| Some((name, rest.split_once(':')?)))
            .ok_or_else(|| bad("write NAME=KIND:SPEC, such as n=int:1..500"))?;
        let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
        if name.is_empty() || !name.bytes().all(plain) {
            return Err(bad("its name takes letters, digits, dashes and underscores"));
        }
        let parsed = match kind {
            "int" => spec
                .split_once("..")
                .and_then(|(low, high)| Some(low.trim().parse().ok()?..=high.trim().parse().ok()?))
                .filter(|range| !range.is_empty())
                .map(Kind::Int)
                .ok_or_else(|| bad("write the range as LOWEST..HIGHEST, such as 1..500"))?,
            "choice" => {
                Some(spec.split(',').map(|word| word.trim().to_owned()).collect::<Vec<_>>())
                    .filter(|choices| choices.iter().all(|choice| !choice.is_empty()))
                    .map(Kind::Choice)
                    .ok_or_else(|| bad("list the choices with commas, such as main,dev"))?
            }
            // Compiled alone first, so that a stray bracket cannot reach out of the anchors.
            "regex" => Regex::new(spec)
                .and_then(|_| Regex::new(&format!(r"\A(?:{spec})\z")))
                .map(Kind::Regex)
                .map_err(|error| bad(error.to_string().lines().last().unwrap_or_default()))?,
            "path" if spec.is_empty() => return Err(bad("name a folder, such as path:/var/log")),
            "path" => Kind::Path(spec.into()),
            _ => return Err(bad("the kinds are int, choice, regex and path")),
        };
        let written = SlotOffer { name: name.into(), kind: kind.into(), spec: spec.into() };
        Ok(Self { written, kind: parsed })
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let SlotOffer { name, kind, spec } = &self.written;
        write!(formatter, "{name}={kind}:{spec}")
    }
}
