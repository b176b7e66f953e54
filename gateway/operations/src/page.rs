//! Paging. A handler fetches one item more than the limit, which tells whether a page follows.

use hexis_contract::{Page, Paging};

const DEFAULT: u32 = 50;
const MAX: u32 = 500;

pub(crate) fn limit(asked: Option<u32>) -> u32 {
    asked.unwrap_or(DEFAULT).clamp(1, MAX)
}

/// `cursor` is given the page's last item.
pub(crate) fn cut<T, C: ToString>(
    mut items: Vec<T>,
    limit: u32,
    cursor: impl Fn(&T) -> C,
) -> Page<T> {
    let more = items.len() > limit as usize;
    items.truncate(limit as usize);
    Page { next: items.last().filter(|_| more).map(|last| cursor(last).to_string()), items }
}

/// A page of a list that is short enough to be read whole. Its cursor is a position.
pub(crate) fn slice<T>(all: impl IntoIterator<Item = T>, asked: Paging<u32>) -> Page<T> {
    let (limit, skip) = (limit(asked.limit), asked.cursor.unwrap_or(0));
    let items = all.into_iter().skip(skip as usize).take(limit as usize + 1).collect();
    cut(items, limit, |_| skip.saturating_add(limit))
}
