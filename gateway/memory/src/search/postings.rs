//! Which of a segment's items hold a term, and how often.

use std::collections::HashMap;

use super::words::{self, ROOT};

/// A sealed segment's terms are spread over this many rows, by their first letters.
pub(super) const BUCKETS: i64 = 1024;
/// A posting is two bytes: an item's place in its segment, and in these bits how often it has the term.
const COUNT_BITS: u32 = 3;
const MAX_COUNT: u16 = 1 << COUNT_BITS;

/// The postings of a segment that is not sealed.
pub(super) struct Open {
    lists: Vec<(String, Vec<u8>)>,
    by_term: HashMap<String, usize>,
    /// Stemming is the slowest step, so each word is stemmed once. A stop word has no list.
    by_word: HashMap<String, Option<usize>>,
    by_bucket: Vec<Vec<usize>>,
}

/// Terms, each with its postings.
pub(super) type Lists<'a> = Vec<(&'a str, &'a [u8])>;

impl Default for Open {
    fn default() -> Self {
        let (lists, by_term, by_word) = Default::default();
        Self { lists, by_term, by_word, by_bucket: vec![Vec::new(); BUCKETS as usize] }
    }
}

impl Open {
    /// Places must come in their order. Returns how many terms the text has.
    pub fn add(&mut self, place: u16, text: &str) -> usize {
        let mut length = 0;
        words::each_word(text, |word| {
            let list = self.by_word.get(word).copied().unwrap_or_else(|| self.learn(word));
            let Some(list) = list else { return };
            let postings = &mut self.lists[list].1;
            length += 1;
            match postings.last_chunk_mut().map(|last| (read(*last), last)) {
                Some(((at, count), last)) if at == usize::from(place) => {
                    *last = (place << COUNT_BITS | count.min(MAX_COUNT - 1)).to_le_bytes();
                }
                _ => postings.extend((place << COUNT_BITS).to_le_bytes()),
            }
        });
        length
    }

    pub fn bucket(&self, bucket: i64) -> Lists<'_> {
        let lists = self.by_bucket[bucket as usize].iter().map(|list| &self.lists[*list]);
        lists.map(|(term, postings)| (term.as_str(), postings.as_slice())).collect()
    }

    fn learn(&mut self, word: &str) -> Option<usize> {
        let list = words::term(word).map(|term| {
            *self.by_term.entry(term).or_insert_with_key(|term| {
                self.by_bucket[bucket_of(term) as usize].push(self.lists.len());
                self.lists.push((term.clone(), Vec::new()));
                self.lists.len() - 1
            })
        });
        self.by_word.insert(word.to_owned(), list);
        list
    }
}

pub(super) fn bucket_of(term: &str) -> i64 {
    let root = term.char_indices().nth(ROOT).map_or(term, |(end, _)| &term[..end]);
    i64::from(hash(root)) % BUCKETS
}

/// FNV-1a. It is stored, so it must never change.
pub(super) fn hash(text: &str) -> u32 {
    text.bytes()
        .fold(0x811c_9dc5, |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

/// Each item's place, and how often it has the term.
pub(super) fn each(postings: &[u8]) -> impl Iterator<Item = (usize, u16)> {
    postings.as_chunks().0.iter().map(|posting| read(*posting))
}

fn read(posting: [u8; 2]) -> (usize, u16) {
    let posting = u16::from_le_bytes(posting);
    (usize::from(posting >> COUNT_BITS), posting % MAX_COUNT + 1)
}

const _: () = assert!(hexis_store::SEGMENT << COUNT_BITS <= 1 << u16::BITS);
