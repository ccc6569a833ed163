//! Where a quote may begin and end, so that it takes no part of a word or of a number.

use std::ops::Range;

use super::characters::{Category, are_one_numeral, category, is_currency_code, is_in_word};
use super::folded::*;

/// No rule looks at more letters than this, so that a check takes constant time.
const MOST_LETTERS: usize = 24;

const CONTRACTIONS: [&str; 6] = ["s", "d", "m", "ll", "re", "ve"];
/// French and Italian words that lose their vowel before the next word, as in `l'Europe`.
const ELISIONS: [&str; 20] = [
    "c", "d", "j", "l", "m", "n", "s", "t", "qu", "jusqu", "lorsqu", "puisqu", "un", "all", "dall",
    "dell", "nell", "sull", "quest", "quell",
];
/// Particles, forms of the copula and honorifics, which Korean attaches to a noun.
const KOREAN_ENDINGS: &str = "은 는 이 가 을 를 의 에 에서 에게 께 께서 한테 와 과 도 만 로 으로 로서 으로서 로써 으로써 부터 까지 \
    보다 처럼 마다 조차 밖에 나 이나 랑 이랑 하고 라고 이라고 라는 이라는 다 이다 입니다 였다 이었다 였습니다 이었습니다 예요 이에요 \
    이고 이며 며 인 들 님 씨";

/// Whether the folded bytes in `range` are whole words and whole numbers.
pub(super) fn are_whole(source: &Folded, range: Range<usize>) -> bool {
    may_start(source, range.start)
        && is_edge(source, range.end, Side::End)
        && !loses_sign(source, range)
}

pub(super) fn may_start(source: &Folded, at: usize) -> bool {
    is_edge(source, at, Side::Start)
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Start,
    End,
}

fn is_edge(source: &Folded, at: usize, side: Side) -> bool {
    if source.has(at, INSIDE | IN_NUMBER) {
        return false;
    }
    let (before, after) = source.text.split_at(at);
    let (Some(last), Some(next)) = (before.chars().next_back(), after.chars().next()) else {
        return true;
    };
    if has_word_break(source, at) {
        return true;
    }
    match (category(last), category(next)) {
        // Two letters are one word, except after a prefix that Arabic or Hebrew attaches.
        (Category::Letter, Category::Letter) => {
            let may_be_clitic =
                side == Side::Start && !last.is_ascii() && "وفبكلובלמהכש".contains(last);
            may_be_clitic && is_clitic(word_before(source, at), word_after(source, at))
        }
        // A quote may stop before a Korean particle: `서울` is in `서울에서`.
        (Category::Hangul, Category::Hangul) => {
            side == Side::End && is_korean_ending(word_after(source, at), 3)
        }
        (Category::Unspaced, Category::Unspaced) => !are_one_numeral(last, next),
        (Category::Digit, Category::Digit) => false,
        // `5kg` is a number and a unit, but `A5B` and `5f3` are codes.
        (Category::Digit, Category::Letter) => {
            let unit = word_after(source, at);
            let is_unit = unit
                .char_indices()
                .all(|(offset, c)| !c.is_ascii_digit() || source.has(at + offset, SMALL));
            is_unit
                && word_before(source, at)
                    .bytes()
                    .all(|byte| byte.is_ascii_digit())
        }
        // A small digit is a footnote after a long word, and an exponent after a unit such as `km`.
        (Category::Letter, Category::Digit) if source.has(at, SMALL) => {
            side == Side::End
                && word_before(source, at)
                    .chars()
                    .rev()
                    .take_while(|c| c.is_alphabetic())
                    .count()
                    > 2
        }
        // `USD5` holds an amount, and `A5` is a code.
        (Category::Letter, Category::Digit) => is_currency_code(word_before(source, at)),
        (Category::Letter, _) if next == '\'' => {
            let (stem, ending) = (word_before(source, at), word_after(source, at + 1));
            // `Smith's` and Turkish `Ankara'da` hold a name, but `can't` and `O'Brien` are single words.
            !is_apostrophe(source, at)
                || CONTRACTIONS.contains(&ending)
                || ending != "t" && stem.len() > 3
        }
        // A quote may begin after the apostrophe of `l'Europe`, but not after that of `O'Brien`.
        (_, Category::Letter) if last == '\'' => {
            !is_apostrophe(source, at - 1) || ELISIONS.contains(&word_before(source, at - 1))
        }
        _ => true,
    }
}

/// Whether something in the gap at `at` ends a word.
fn has_word_break(source: &Folded, at: usize) -> bool {
    source.has(at, WORD_END) || source.has(at, SPACED | DASH) && !source.has(at, HYPHENATED)
}

/// Whether the quotation mark at `at` stands between two letters.
fn is_apostrophe(source: &Folded, at: usize) -> bool {
    let is_letter = |character| category(character) == Category::Letter;
    let is_tight = !has_word_break(source, at) && !has_word_break(source, at + 1);
    is_tight
        && source.text[..at].ends_with(is_letter)
        && source.text[at + 1..].starts_with(is_letter)
}

/// The letters and digits that run up to `at`.
pub(super) fn word_before(source: &Folded, at: usize) -> &str {
    let mut start = at;
    for (offset, character) in source.text[..at].char_indices().rev().take(MOST_LETTERS) {
        if !is_in_word(character) || has_word_break(source, start) {
            break;
        }
        start = offset;
    }
    &source.text[start..at]
}

/// The letters and digits that run on from `at`.
pub(super) fn word_after(source: &Folded, at: usize) -> &str {
    let characters = source.text[at..].char_indices().take(MOST_LETTERS);
    let word = characters.take_while(|&(offset, character)| {
        is_in_word(character) && !has_word_break(source, at + offset)
    });
    &source.text[at..][..word
        .last()
        .map_or(0, |(offset, character)| offset + character.len_utf8())]
}

/// Arabic and Hebrew write "and", "in" and "to" as one word with the next. A short rest is more likely
/// the tail of another word.
fn is_clitic(prefix: &str, rest: &str) -> bool {
    let is_long = rest.chars().count() >= 4;
    let arabic = prefix.strip_prefix(['و', 'ف']).unwrap_or(prefix);
    let is_before_article = rest.starts_with("ال") && matches!(arabic, "" | "ب" | "ك");
    let hebrew = prefix.strip_prefix('ו').unwrap_or(prefix);
    let is_hebrew = matches!(hebrew, "" | "ב" | "ל" | "מ" | "ה" | "כ" | "ש");
    is_long
        && !prefix.is_empty()
        && (is_before_article || is_hebrew || matches!(prefix, "ب" | "ل" | "و"))
}

fn is_korean_ending(rest: &str, most_endings: usize) -> bool {
    // Endings stack, as `에서` and `는` do in `에서는`.
    let mut shorter = KOREAN_ENDINGS
        .split(' ')
        .filter_map(|ending| rest.strip_prefix(ending));
    most_endings > 0
        && shorter.any(|rest| rest.is_empty() || is_korean_ending(rest, most_endings - 1))
}

/// Whether `range` begins between a sign and its digits, and takes the digits. The `$` of `-$5` loses nothing.
fn loses_sign(source: &Folded, range: Range<usize>) -> bool {
    sign_before(source, range.start).is_some()
        && source.text[range]
            .bytes()
            .take(8)
            .any(|byte| byte.is_ascii_digit())
}

/// The place of a sign that only a currency parts from byte `at`. Folded text has `-` only before a number.
pub(super) fn sign_before(source: &Folded, at: usize) -> Option<usize> {
    let bytes = source.text.as_bytes();
    (at.saturating_sub(8)..at)
        .rev()
        .take_while(|&at| !bytes[at].is_ascii_digit())
        .find(|&at| bytes[at] == b'-')
}
