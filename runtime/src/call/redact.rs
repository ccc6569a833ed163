//! Keeps the key, the prompt and the reply out of the words of servers, which may quote them.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use memchr::memmem;
use regex::bytes::{Captures, Regex};

use super::failure::Failure;
use super::report::MARK;
use crate::schema::printable;

const MOST_CHARACTERS: usize = 400;
/// A part of the key is hidden from this length on. Shorter ones, such as `sk-or-v1-`, only say whose key it is.
const KEY_PART_BYTES: usize = 12;
/// A shorter word in a name, such as `gen` or `08`, is in too many prompts by chance.
const LEAST_NAME_WORD_BYTES: usize = 4;

/// A run of escaped bytes, as in `%C3%AB` and `\xc3\xab`, or of escaped UTF-16 units, as in `\u00eb`.
static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)(?:(?:%|\\+x)[[:xdigit:]]{2})+|(?<units>(?:\\+u[[:xdigit:]]{4})+)")
        .expect("it is valid")
});

/// What a server's words must not repeat.
#[derive(Default)]
pub(crate) struct Secrets {
    /// The key, and whatever else may be one.
    pub keys: Vec<Arc<str>>,
    /// Everything that is sent to the model.
    pub texts: Vec<Arc<str>>,
    /// Words of the schema are not secret, and a refusal of it is of no use without them.
    pub schema: Arc<str>,
}

impl Secrets {
    /// A failure in words that are safe to log. `replies` is what the model has said so far.
    pub fn describe<'a>(
        &'a self,
        failure: &'a Failure,
        replies: impl Iterator<Item = &'a str>,
    ) -> String {
        let Some(reason) = &failure.reason else {
            return failure.cause.clone();
        };
        let private = self.private_texts(replies.chain(failure.echo.as_deref()));
        let reason = self.without_key(&unescaped(reason));
        // Cut first, since each word is searched for. The margin keeps a quotation's last words together.
        let reason = without_quotations(
            &reason[..reason.floor_char_boundary(MOST_CHARACTERS * 2)],
            &private,
            &self.schema,
        );
        format!(
            "{}: {}",
            failure.cause,
            printable(reason.trim(), MOST_CHARACTERS)
        )
    }

    /// The texts of the prompt, followed by `replies`.
    pub fn private_texts<'a>(&'a self, replies: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
        let prompt = self.texts.iter().map(|text| &**text);
        prompt.chain(replies).collect()
    }

    /// Whether `name`, which a server gave as its provider, model or ID, repeats any of `private`.
    /// Words of the schema and of `model`, the name that the user asked for, do not count.
    pub fn is_quotation(&self, name: &str, model: &str, private: &[&str]) -> bool {
        if name.strip_prefix(model).is_some_and(is_date_or_empty) {
            return false;
        }
        // This runs for successful calls too, and they should not have to compile the pattern.
        let name = if name.contains(['%', '\\']) {
            unescaped(name)
        } else {
            name.to_owned()
        };
        let is_private = |word: &str| {
            private.iter().any(|text| has_word(text, word))
                && !has_word(&self.schema, word)
                && !model.to_lowercase().contains(&word.to_lowercase())
        };
        let has_private_word = words(&name)
            .into_iter()
            .any(|word| word.len() >= LEAST_NAME_WORD_BYTES && is_private(&name[word]));
        // `HX-447` has no long word, so the name is also looked for as a whole.
        if has_private_word || (name.len() > 2 && is_private(&name)) {
            return true;
        }
        // Few real names have a space, so few pay for the search that ignores letter case.
        name.contains(' ') && without_quotations(&name, private, &self.schema) != name
    }

    /// A server may quote the key without its prefix or its end, so every long part of it is hidden.
    pub fn without_key(&self, text: &str) -> String {
        // A placeholder such as `x`, for a server that checks none, is in too many other words.
        let keys = self
            .keys
            .iter()
            .filter(|key| key.len() > 5 && text.len() > 5);
        keys.fold(text.to_owned(), |text, key| Self::without(key, &text))
    }

    /// `text` with `[key]` in place of every run of bytes that is also in `key` and is long enough.
    fn without(key: &str, text: &str) -> String {
        let length = key.len().min(KEY_PART_BYTES);
        let parts: HashSet<&[u8]> = key.as_bytes().windows(length).collect();
        let mut shown = String::new();
        let mut end = 0;
        for (start, _) in text
            .as_bytes()
            .windows(length)
            .enumerate()
            .filter(|(_, part)| parts.contains(part))
        {
            // A part that overlaps the one before it only lengthens what is hidden.
            if start >= end {
                shown.extend([&text[end..text.floor_char_boundary(start)], "[key]"]);
            }
            end = text.ceil_char_boundary(start + length);
        }
        shown + &text[end..]
    }
}

/// Whether `suffix` is what a server adds to a model's name, such as `-2024-08-06` or `-20250514`.
fn is_date_or_empty(suffix: &str) -> bool {
    let is_date = suffix.starts_with("-20")
        && suffix.len() <= "-2024-08-06".len()
        && suffix
            .bytes()
            .all(|byte| byte == b'-' || byte.is_ascii_digit());
    suffix.is_empty() || is_date
}

/// A quotation is recognised only with the characters that were sent, and not with their escapes.
fn unescaped(text: &str) -> String {
    let bytes = ESCAPES.replace_all(text.as_bytes(), |escapes: &Captures<'_>| {
        let run = String::from_utf8_lossy(&escapes[0]);
        let codes = run
            .split(['%', '\\', 'x', 'u'])
            .filter_map(|digits| u16::from_str_radix(digits, 16).ok());
        match escapes.name("units") {
            Some(_) => String::from_utf16_lossy(&codes.collect::<Vec<_>>()).into_bytes(),
            None => codes.map(|byte| byte as u8).collect(),
        }
    });
    String::from_utf8_lossy(&bytes).into_owned()
}

/// `reason` with a mark in place of each run of words that it takes from `private`. With the prompt
/// "Patient Zebulon has gout", `Cannot read "Zebulon has gout"` becomes `Cannot read "[…]"`.
fn without_quotations(reason: &str, private: &[&str], schema: &str) -> String {
    let words = words(reason);
    let is_private = |text: &str| {
        private.iter().any(|private| has_word(private, text)) && !has_word(schema, text)
    };
    // Two words together are a quotation in any letter case. One word may be the server's own, such as `JSON`.
    let lowered: Vec<String> = private.iter().map(|text| text.to_lowercase()).collect();
    let is_phrase = |text: &str| {
        let phrase = text.to_lowercase();
        lowered.iter().any(|private| has_word(private, &phrase)) && !has_word(schema, text)
    };
    let is_pair = |first: usize| match (words.get(first), words.get(first.wrapping_add(1))) {
        (Some(left), Some(right)) => {
            // Short pairs such as "is not" are in any text.
            left.len() + right.len() > 6 && is_phrase(&reason[left.start..right.end])
        }
        _ => false,
    };

    let mut shown = String::new();
    let mut end = 0;
    let mut is_hiding = false;
    for (index, word) in words.iter().enumerate() {
        let gap = &reason[end..word.start];
        let text = &reason[word.clone()];
        let is_in_phrase = is_pair(index) || is_pair(index.wrapping_sub(1));
        // An ordinary word that the prompt happens to have too says nothing about it.
        let is_ordinary = text
            .chars()
            .skip(usize::from(index == 0))
            .all(char::is_lowercase)
            && text.len() < 16;
        // Even an ordinary word is a quotation if it follows a quote, a colon or the like.
        let is_set_off = gap.ends_with(['\'', '"', '`', '@']) || gap.contains([':', '=']);
        // No language has such words. It is base64 or the like, which could not be compared.
        let is_encoded = text.len() >= 40;
        let hides = is_in_phrase
            || is_encoded
            || ((!is_ordinary || is_set_off || is_hiding) && is_private(text));
        match (hides, is_hiding) {
            // One mark stands for the whole run.
            (true, true) => {}
            (true, false) => shown.extend([gap, MARK]),
            (false, _) => shown.extend([gap, text]),
        }
        end = word.end;
        is_hiding = hides;
    }
    shown + &reason[end..]
}

/// The runs of letters and digits. An escape such as `\n` separates them too.
fn words(text: &str) -> Vec<Range<usize>> {
    let mut words = Vec::<Range<usize>>::new();
    let mut previous = ' ';
    for (at, character) in text.char_indices() {
        let is_escape =
            std::mem::replace(&mut previous, character) == '\\' && "nrt".contains(character);
        match words.last_mut() {
            _ if !character.is_alphanumeric() || is_escape => {}
            Some(word) if word.end == at => word.end += character.len_utf8(),
            _ => words.push(at..at + character.len_utf8()),
        }
    }
    words
}

/// A longer word counts wherever it stands, since a quotation may begin or end inside one.
fn has_word(text: &str, word: &str) -> bool {
    let is_part = |character: char| character.is_ascii_alphanumeric();
    let mut places = memmem::find_iter(text.as_bytes(), word);
    if word.len() > 4 {
        return places.next().is_some();
    }
    places.any(|at| !text[..at].ends_with(is_part) && !text[at + word.len()..].starts_with(is_part))
}
