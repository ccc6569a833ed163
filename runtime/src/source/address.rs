//! Recognises email addresses and URLs, so that neither a quote nor a cut takes only a part of one.

use std::ops::Range;

/// An address is looked for among this many bytes on either side of a place.
const ADDRESS_BYTES: usize = 256;

/// Whether `span` takes a part of an email address or a URL that looks like a whole one, as
/// `bob@example.com` does of `jim.bob@example.com`. The domain alone is no such part.
pub(super) fn is_part_of_address(source: &str, span: Range<usize>) -> bool {
    let before = &source.as_bytes()[..span.start];
    let after = &source.as_bytes()[span.end..];
    let quote = &source[span];

    let cuts_start = matches!(before, [.., last, b'.' | b'-' | b'+'] if last.is_ascii_alphanumeric())
        && is_email(first_word(quote));
    let cuts_end = match after {
        // This is a new sentence that lacks its space.
        [b'.', b'A'..=b'Z', b'a'..=b'z', ..] => false,
        // The host goes on, as it does after `bob@example.co` in `bob@example.co.uk`.
        [b'.' | b'-', next, ..] if next.is_ascii_alphanumeric() => is_address(last_word(quote)),
        // A path, a query or a port follows.
        [b'/' | b'?' | b'#' | b'&' | b'=' | b':' | b'%', next, ..]
            if next.is_ascii_alphanumeric() =>
        {
            is_url(last_word(quote))
        }
        [next, ..] if next.is_ascii_alphanumeric() => is_url(last_word(quote)),
        _ => false,
    };
    cuts_start || cuts_end
}

/// Whether byte `at` of `text` has characters of one address on both sides of it.
#[cfg(feature = "__client")]
pub(super) fn is_inside_address(text: &str, at: usize) -> bool {
    let before = last_word(&text[..at]).len();
    let after = first_word(&text[at..]).len();
    before > 0 && after > 0 && is_address(&text[at - before..at + after])
}

fn is_address(word: &str) -> bool {
    is_email(word) || is_url(word)
}

fn is_email(word: &str) -> bool {
    word.split_once('@')
        .is_some_and(|(name, host)| !name.is_empty() && host.contains('.'))
}

fn is_url(word: &str) -> bool {
    word.contains("://")
}

fn ends_address(character: char) -> bool {
    !character.is_ascii_graphic() || "<>()[]\",;|".contains(character)
}

/// The characters at the start of `text` that could belong to one address.
fn first_word(text: &str) -> &str {
    let near = &text[..text.floor_char_boundary(ADDRESS_BYTES)];
    near.split(ends_address).next().unwrap_or("")
}

/// The characters at the end of `text` that could belong to one address.
fn last_word(text: &str) -> &str {
    let near = &text[text.ceil_char_boundary(text.len().saturating_sub(ADDRESS_BYTES))..];
    near.rsplit(ends_address).next().unwrap_or("")
}
