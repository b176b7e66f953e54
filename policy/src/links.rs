//! The URLs that a conversation may fetch unasked. The model did not write them, so they carry
//! nothing of what it knows.

use std::collections::HashSet;
use std::fmt;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use url::{Position, Url};

/// What ends a sentence, or an emphasis, more often than it ends a URL.
const TRAILERS: &[char] = &['.', ',', ';', ':', '!', '?', '\'', '*', '_', '…'];
/// What no URL has in it, but for spaces.
const DELIMITERS: &str = "<>\"`“”„«»「」（）。，、；：！？";

/// The digest of all that a fetch of one URL sends.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Link(#[serde(with = "hex")] [u8; 16]);

pub type Links = HashSet<Link>;

impl Link {
    pub fn of(url: &Url) -> Self {
        let mut start = [0; 16];
        start.copy_from_slice(&Sha256::digest(&url[..Position::AfterQuery])[..16]);
        Self(start)
    }
}

impl fmt::Debug for Link {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&hex::encode(self.0))
    }
}

/// The URLs that stand whole in a page or in a search's results.
pub fn written_in(text: &str) -> Links {
    // As JSON and XML may write them.
    let text = text.replace("\\/", "/").replace("&amp;", "&");
    let mut links = Links::new();
    for mut rest in words(&text) {
        while let Some(start) = find_scheme(rest) {
            let (url, after) = rest[start..].split_at(end_of_url(&rest[start..]));
            links.extend(readings(url));
            rest = after;
        }
    }
    links
}

/// Those, and the addresses that a person types with no scheme, such as `example.com/news`.
pub fn typed_in(text: &str) -> Links {
    let mut links = written_in(text);
    for word in words(text).filter(|word| !word.contains("://")) {
        let word = word.trim_start_matches(['(', '[', '\'', '*', '_']);
        let word = &word[..end_of_url(word)];
        let host = word.split('/').next().unwrap_or_default().trim_end_matches(TRAILERS);
        if host.contains('.') && !host.contains('@') {
            for scheme in ["https", "http"] {
                links.extend(readings(&format!("{scheme}://{word}")));
            }
        }
    }
    links
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| letter.is_whitespace() || DELIMITERS.contains(letter))
}

fn find_scheme(word: &str) -> Option<usize> {
    word.match_indices("://").find_map(|(end, _)| {
        ["https", "http"].into_iter().find_map(|scheme| {
            let start = end.checked_sub(scheme.len())?;
            word.get(start..end)?.eq_ignore_ascii_case(scheme).then_some(start)
        })
    })
}

/// At a bracket that it did not open, as in Markdown.
fn end_of_url(word: &str) -> usize {
    let mut open = 0;
    let closes = |letter| {
        open += i32::from(matches!(letter, '(' | '[')) - i32::from(matches!(letter, ')' | ']'));
        open < 0
    };
    word.find(closes).unwrap_or(word.len())
}

fn readings(written: &str) -> impl Iterator<Item = Link> {
    let both = [written, written.trim_end_matches(TRAILERS)].into_iter();
    both.filter_map(|url| Url::parse(url).ok()).map(|url| Link::of(&url))
}
