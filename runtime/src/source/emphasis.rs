//! Checks that a quote's stars and underscores are in the source. This reads the original text,
//! because folding drops these marks.

use std::ops::Range;

use super::characters::plain;

/// A mark may stand this many characters outside of a quote, as in `_(so)_`.
const MARK_REACH: usize = 4;

/// The marks of emphasis that have no partner in `quote`. The star of `A*` is no Markdown, so it must be copied.
pub(super) fn lone_marks(quote: &str) -> Vec<char> {
    let runs = |mark: char| {
        quote
            .split(|character| plain(character) != mark)
            .filter(|run| !run.is_empty())
            .count()
    };
    ['*', '_']
        .into_iter()
        .filter(|&mark| runs(mark) % 2 == 1)
        .collect()
}

/// Whether `source` has each of `marks` in `span` or right beside it.
pub(super) fn has_marks(source: &str, span: Range<usize>, marks: &[char]) -> bool {
    let is_beside = |character: &char| !character.is_alphanumeric();
    let before = source[..span.start]
        .chars()
        .rev()
        .take(MARK_REACH)
        .take_while(is_beside);
    let after = source[span.end..]
        .chars()
        .take(MARK_REACH)
        .take_while(is_beside);
    let near = before.chain(after).chain(source[span].chars());
    marks
        .iter()
        .all(|&mark| near.clone().any(|character| plain(character) == mark))
}
