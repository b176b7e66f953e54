//! Making a text fit the limit on a tool's output, so that no cut takes something out unannounced.

use std::ops::RangeInclusive;

/// What `render` makes of the highest of `sizes` that fits in `limit` bytes. It must make no less
/// of a higher size.
pub(super) fn largest(
    sizes: RangeInclusive<usize>,
    limit: usize,
    render: impl Fn(usize) -> String,
) -> Option<String> {
    let (mut low, mut high) = sizes.into_inner();
    let mut best = Some(render(high)).filter(|whole| whole.len() <= limit);
    if best.is_some() {
        return best;
    }
    while low < high {
        let middle = low.midpoint(high);
        match render(middle) {
            text if text.len() <= limit => (best, low) = (Some(text), middle + 1),
            _ => high = middle,
        }
    }
    best
}

/// The text, or `most` bytes from its two ends with a mark between them.
pub(super) fn ends(text: &str, most: usize) -> String {
    const MARK: &str = " […] ";
    if text.len() <= most + MARK.len() {
        return text.to_owned();
    }
    let (head, tail) =
        (text.floor_char_boundary(most / 2), text.ceil_char_boundary(text.len() - most / 2));
    [&text[..head], MARK, &text[tail..]].concat()
}
