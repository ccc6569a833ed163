//! Folds one grapheme: its compatibility form, its case and the order of its accents.

use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfkc_quick};

use super::characters::{is_attached, is_flag_half, is_invisible, is_pictograph, plain};

/// The length in bytes of the grapheme that `text` begins with, without invisible characters at its end.
pub(super) fn length(text: &str) -> usize {
    let mut characters = text.char_indices();
    let Some((_, first)) = characters.next() else {
        return 0;
    };
    let mut length = first.len_utf8();
    let mut previous = first;
    for (at, character) in characters {
        let completes_flag =
            at == first.len_utf8() && is_flag_half(first) && is_flag_half(character);
        let joins_emoji =
            previous == '\u{200D}' && is_pictograph(first) && is_pictograph(character);
        if is_attached(character) || completes_flag || joins_emoji {
            length = at + character.len_utf8();
        } else if !is_invisible(character) {
            break;
        }
        previous = character;
    }
    length
}

/// Replaces the contents of `folded` with the folded form of `grapheme`, which is never empty.
pub(super) fn fold(grapheme: &str, folded: &mut String) {
    folded.clear();
    let visible = || {
        grapheme
            .chars()
            .filter(|&character| !is_invisible(character))
            .map(plain)
    };
    let mut characters = visible();
    // Most graphemes are one character in normal form, which needs only its case folded.
    if let (Some(only), None) = (characters.next(), characters.next())
        && is_nfkc_quick(std::iter::once(only)) == IsNormalized::Yes
        && only != 'İ'
    {
        folded.extend(without_case(only));
        // Upper case splits a few letters, such as `ǰ`, into parts that must be composed again.
        if folded.chars().count() == 1 {
            return;
        }
        folded.clear();
    }
    let mut previous = ' ';
    // `İ` decomposes to `I` and a dot, and its lower case is a plain `i`.
    let is_kept = |character: &char| {
        std::mem::replace(&mut previous, *character) != 'i' || *character != '\u{307}'
    };
    // `stream_safe` bounds the run of accents that has to be sorted.
    let characters = visible()
        .stream_safe()
        .nfkd()
        .flat_map(without_case)
        .filter(is_kept)
        .nfc();
    // A spacing accent such as `¨` decomposes to a space and a mark, and `-` is kept for signs.
    folded.extend(
        characters
            .filter(|&character| character != ' ')
            .map(plain)
            .map(|c| if c == '-' { '‐' } else { c }),
    );
    // Two Arabic ligatures stand for whole phrases. Spelling them out could make a text eleven times as long.
    if folded.len() > 5 * grapheme.len() {
        grapheme.clone_into(folded);
    }
}

/// The way through upper case makes `ß` equal to `ss`, and `ς` to `σ`.
fn without_case(character: char) -> impl Iterator<Item = char> {
    // Turkish `ı` is another letter than `i`, although both have `I` as their capital.
    let is_dotless = character == 'ı';
    let lower = character
        .to_lowercase()
        .flat_map(char::to_uppercase)
        .flat_map(char::to_lowercase);
    lower.map(move |lower| if is_dotless { 'ı' } else { lower })
}
