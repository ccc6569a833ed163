//! The one sentence that may introduce the answer, as in "Here is the JSON:".

use super::Objection;
use super::disclaimers::disclaims;
use super::marks::strip_prefix;
use super::words::may_hold_markup;

pub(super) const IN_PROSE: Objection = Objection::not_json(
    "the reply's object stands in other text: only one sentence that ends in a colon may come before it",
);
const IN_MARKUP: Objection = Objection::not_json(
    "the reply's object stands in markup or a quotation that is not known to hold an answer",
);
const NOT_AN_ANSWER: Objection = Objection::not_json(
    "the text before the reply's object presents it as an example, a draft or a guess",
);

/// Anything longer is a paragraph, however it is punctuated.
const MOST_CHARACTERS: usize = 400;

/// Exclamations that say nothing, and so are not a sentence of their own.
const ASSENTS: &[&str] = &[
    "sure thing",
    "sure",
    "certainly",
    "of course",
    "absolutely",
    "okay",
    "ok",
    "alright",
    "all right",
    "got it",
    "understood",
    "no problem",
    "great",
    "done",
    "claro",
    "bien sûr",
    "gerne",
    "natürlich",
    "好的",
    "当然",
    "はい",
];

/// Abbreviations that a name or a number follows.
const TITLES: &[&str] = &[
    "mr", "mrs", "ms", "dr", "prof", "st", "vs", "nr", "approx", "i.e",
];
/// Abbreviations that can also end a sentence.
const ABBREVIATIONS: &[&str] = &[
    "inc", "ltd", "co", "corp", "etc", "jr", "sr", "u.s", "u.k", "a.m", "p.m",
];

/// Accepts one plain sentence that ends in a colon and does not disown the object. `text` is
/// trimmed and not empty.
pub(super) fn judge(text: &str) -> Result<(), Objection> {
    // The length in bytes is known at once, and spares a short text the count of its characters.
    if text.len() > MOST_CHARACTERS && text.chars().nth(MOST_CHARACTERS).is_some() {
        return Err(IN_PROSE);
    }
    if has_markup(text) {
        return Err(IN_MARKUP);
    }
    // Emphasis may close on either side of the colon: `**Answer:**`, `**Answer**:`.
    let sentence = without_assent(text)
        .trim_end_matches(['*', '_'])
        .strip_suffix([':', '：'])
        .ok_or(IN_PROSE)?;
    // A second sentence could say anything, as in "The note is blank. Here is the JSON:". A text
    // without letters, such as `1:`, is no sentence at all.
    if !text.contains(char::is_alphabetic) || has_sentence_end(sentence) {
        return Err(IN_PROSE);
    }
    if disclaims(sentence) {
        Err(NOT_AN_ANSWER)
    } else {
        Ok(())
    }
}

/// Takes an opening such as "Sure!" off the text.
fn without_assent(text: &str) -> &str {
    let after_assent =
        |assent: &&str| strip_prefix(text, assent)?.strip_prefix(['!', '.', ',', '！', '。', '，']);
    ASSENTS
        .iter()
        .find_map(after_assent)
        .map_or(text, str::trim_start)
}

/// Whether the text holds a tag, is a quotation or a comment, or leaves something open.
fn has_markup(text: &str) -> bool {
    let count = |character: char| text.matches(character).count();
    // Commas and parentheses are ordinary punctuation, so the quick test lets them through.
    if !may_hold_markup(text) {
        return text.starts_with(',') || text.contains(['(', ')']) && count('(') != count(')');
    }
    // `<plan>` is a tag, but `<5 kg` and `a < b` are not.
    let has_tag = text
        .split('<')
        .skip(1)
        .any(|rest| rest.starts_with(|next: char| !next.is_numeric() && next != ' '));
    let is_open = [('(', ')'), ('[', ']'), ('“', '”'), ('«', '»'), ('「', '」')]
        .into_iter()
        .any(|(opening, closing)| count(opening) != count(closing));
    // A quote at the start is what remains of JSON whose first brace was lost: `"inner": {`.
    text.starts_with(['>', '"', '\'', '[', '/', ',', '◁'])
        || text.contains(['{', '}'])
        || text.contains("~~")
        || text.contains("```")
        || has_tag
        || is_open
        || count('"') % 2 == 1
        || count('`') % 2 == 1
}

/// Whether a sentence ends somewhere inside `sentence`, in any script.
fn has_sentence_end(sentence: &str) -> bool {
    sentence.char_indices().any(|(at, character)| {
        let after = || &sentence[at + character.len_utf8()..];
        match character {
            '.' => is_full_stop(&sentence[..at], after()),
            // A time or a URL has a colon too.
            ':' => !after().starts_with(|next: char| next.is_ascii_digit() || next == '/'),
            '!' | '?' | ';' | '\n' | '\r' | '…' | '。' | '｡' | '．' | '！' | '？' | '；' | '：' => {
                true
            }
            '؟' | '۔' | '।' | '።' | '։' | '\u{85}' | '\u{2028}' | '\u{2029}' => true,
            _ => false,
        }
    })
}

/// Whether the period between `before` and `after` ends a sentence.
fn is_full_stop(before: &str, after: &str) -> bool {
    let word = before
        .rsplit(|character: char| !character.is_alphanumeric() && character != '.')
        .next()
        .unwrap_or_default();
    let is_among = |words: &[&str]| words.iter().any(|known| known.eq_ignore_ascii_case(word));
    match after.chars().next() {
        // The lead-in's colon comes next, as in "from Acme Inc.:".
        None => false,
        // As in `3.5`, `notes.txt` and `U.S`.
        Some(next) if next.is_ascii_lowercase() || next.is_ascii_digit() => false,
        Some(next) if next.is_ascii_uppercase() && word.len() == 1 => false,
        // As in "Dr. Lee".
        _ if is_among(TITLES) => false,
        // "Acme Inc. as of today" goes on, but "Acme Inc. Here it is" has a new sentence.
        _ => !is_among(ABBREVIATIONS) || after.trim_start().starts_with(char::is_uppercase),
    }
}
