//! Checks on a quote's place that need the original text, because folding drops what they look at.

use std::ops::Range;

use super::characters::plain;

/// An address is looked for among this many bytes at either end of a quote.
const ADDRESS_BYTES: usize = 256;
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

/// Whether `span` takes a part of an email address or a URL that looks like a whole one, as `bob@example.com`
/// does of `jim.bob@example.com`. The domain alone is no such part.
pub(super) fn cuts_address(source: &str, span: Range<usize>) -> bool {
    let (before, after) = (
        &source.as_bytes()[..span.start],
        &source.as_bytes()[span.end..],
    );
    let quote = &source[span];
    let is_outside =
        |character: char| !character.is_ascii_graphic() || "<>()[]\",;|".contains(character);
    let first_word = || {
        quote[..quote.floor_char_boundary(ADDRESS_BYTES)]
            .split(is_outside)
            .next()
            .unwrap_or("")
    };
    let last_word = || {
        let start = quote.ceil_char_boundary(quote.len().saturating_sub(ADDRESS_BYTES));
        quote[start..].rsplit(is_outside).next().unwrap_or("")
    };
    let is_email = |word: &str| {
        word.split_once('@')
            .is_some_and(|(name, host)| !name.is_empty() && host.contains('.'))
    };

    let cuts_start = matches!(before, [.., last, b'.' | b'-' | b'+'] if last.is_ascii_alphanumeric())
        && is_email(first_word());
    let cuts_end = match after {
        // This is a new sentence that lacks its space.
        [b'.', b'A'..=b'Z', b'a'..=b'z', ..] => false,
        [b'.' | b'-', next, ..] if next.is_ascii_alphanumeric() => {
            is_email(last_word()) || last_word().contains("://")
        }
        [b'/' | b'?' | b'#' | b'&' | b'=' | b':' | b'%', next, ..]
            if next.is_ascii_alphanumeric() =>
        {
            last_word().contains("://")
        }
        [next, ..] if next.is_ascii_alphanumeric() => last_word().contains("://"),
        _ => false,
    };
    cuts_start || cuts_end
}
