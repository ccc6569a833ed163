//! Whether the text after the answer gives one of its keys another value.

use std::collections::{HashMap, HashSet};

use super::marks::strip_prefix;
use crate::decode::Cursor;
use crate::decode::tree::Node;

const EMPHASIS: [char; 3] = [' ', '*', '`'];

/// What one key holds in the answer, and what the explanation says of it. An alias is a key of its
/// own.
#[derive(Default)]
struct Key {
    /// The key holds text or null somewhere, so a single word could be its value.
    takes_words: bool,
    /// The key holds something other than text somewhere, so a number with a unit could be its
    /// value.
    takes_numbers: bool,
    /// The values that the explanation gives the key, as `comparable` spells them.
    claimed: HashSet<String>,
}

/// Whether `explanation` gives a key a value that the answer does not, as in `eta: 2`, `eta = 2`,
/// `<eta>2</eta>` or "the eta should be 2".
pub(super) fn contradicts(explanation: &str, answer: Cursor<'_>) -> bool {
    let mut statements = statements(explanation).peekable();
    // Most explanations state nothing, and then the answer need not be walked.
    if statements.peek().is_none() {
        return false;
    }
    // The first walk learns what sort of value each key holds, which decides how to read a
    // statement about it.
    let mut keys = HashMap::<&str, Key>::new();
    each_scalar(answer, &mut |name, value| {
        let key = keys.entry(name).or_default();
        key.takes_words |=
            value.text().is_some() || matches!(value.node, Node::Null | Node::Omitted(_));
        key.takes_numbers |= value.text().is_none();
    });
    let mut is_claimed = false;
    for statement in statements {
        for (_, key) in keys
            .iter_mut()
            .filter(|(name, _)| lower_case(name).eq(lower_case(statement.key)))
        {
            key.claimed.extend(statement.value_for(key));
            is_claimed |= !key.claimed.is_empty();
        }
    }
    if !is_claimed {
        return false;
    }
    // A key may occur in many objects, and a claim holds if it fits any of them.
    each_scalar(answer, &mut |name, value| {
        if let Some(key) = keys.get_mut(name).filter(|key| !key.claimed.is_empty()) {
            key.claimed.remove(
                &value
                    .text()
                    .map_or_else(|| comparable(&value.canonical()), comparable),
            );
        }
    });
    keys.values().any(|key| !key.claimed.is_empty())
}

fn lower_case(text: &str) -> impl Iterator<Item = char> {
    text.chars().flat_map(char::to_lowercase)
}

/// Visits each field that holds no object or list, once under its key and once under each alias.
fn each_scalar<'a>(value: Cursor<'a>, visit: &mut impl FnMut(&'static str, Cursor<'a>)) {
    value.items().for_each(|item| each_scalar(item, visit));
    let Node::Object { object, .. } = value.node else {
        return;
    };
    for (index, (_, field)) in value.fields().enumerate() {
        match field.node {
            Node::Object { .. } | Node::List { .. } => each_scalar(field, visit),
            Node::Missing | Node::Invalid(_) => {}
            _ => object
                .keys
                .spellings(index)
                .for_each(|name| visit(name, field)),
        }
    }
}

/// A word that may be a key, and the text after the `:`, `=`, `>` or verb that follows it.
#[derive(Clone, Copy)]
struct Statement<'a> {
    key: &'a str,
    said: &'a str,
    /// A bare word can be a value here, as in "the name should be Ann". In "the name is correct",
    /// it cannot.
    takes_word: bool,
}

fn statements(text: &str) -> impl Iterator<Item = Statement<'_>> {
    const VERBS: [(&str, bool); 4] = [
        (" should be ", true),
        (" should have been ", true),
        (" is actually ", false),
        (" is ", false),
    ];
    let bytes = text.as_bytes();
    (1..bytes.len()).filter_map(move |at| {
        let (said, takes_word) = match (bytes[at], bytes.get(at + 1)) {
            (b':' | b'=' | b'>', _) => (&text[at + 1..], true),
            // Every verb begins with one of these letters, so other spaces cost no search.
            (b' ', Some(b'i' | b's')) => VERBS.iter().find_map(|&(verb, takes_word)| {
                Some((text[at..].strip_prefix(verb)?, takes_word))
            })?,
            _ => return None,
        };
        let said = said.trim_start_matches(EMPHASIS);
        // The key is the last word before it, without the emphasis of `**eta**: 2`.
        let key = text[..at]
            .trim_end_matches(EMPHASIS)
            .rsplit(|character: char| !character.is_alphanumeric() && character != '_')
            .next()?;
        let may_be_value = takes_word
            || said.starts_with(|first: char| first.is_ascii_digit() || "\"'-".contains(first));
        (!key.is_empty() && may_be_value).then_some(Statement {
            key,
            said,
            takes_word,
        })
    })
}

impl Statement<'_> {
    /// The one plain value that the statement gives `key`. `eta: the days left` only describes the
    /// key, and gives none.
    fn value_for(self, key: &Key) -> Option<String> {
        // `name: "Ann"` gives a value, but `name: "Ann" is in the header` only talks about one.
        if let Some(quote @ ('"' | '\'')) = self.said.chars().next() {
            let (value, rest) = self.said[1..].split_once(quote)?;
            return ends_value(rest).then(|| comparable(value));
        }
        if let Some((number, rest)) = number(self.said) {
            // A number may have a unit, as in `eta: 5 days`.
            let after_unit = rest
                .trim_start_matches(' ')
                .trim_start_matches(char::is_alphabetic);
            if ends_value(rest) || key.takes_numbers && ends_value(after_unit) {
                return Some(number);
            }
        }
        // The slash would otherwise end the word after `n`.
        if strip_prefix(self.said, "n/a").is_some_and(ends_value) {
            return Some("null".into());
        }
        // What is left is a single word, which may be an address or a code such as `AB-12`.
        let len = self
            .said
            .find(|character: char| !character.is_alphanumeric() && !"._-+@".contains(character));
        let (word, rest) = self.said.split_at(len.unwrap_or(self.said.len()));
        if word.is_empty() || !self.takes_word || !ends_value(rest) {
            return None;
        }
        let word = comparable(word);
        let is_literal = matches!(&*word, "null" | "true" | "false") || word.parse::<f64>().is_ok();
        // For a numeric key, `eta: five` is a claim, since `comparable` has made it `5`.
        // `eta: soon` is not.
        (is_literal || key.takes_words && !describes(&word)).then_some(word)
    }
}

/// Whether a value is over where `rest` begins, and is not the first word of a longer phrase.
fn ends_value(rest: &str) -> bool {
    let rest = rest.trim_start_matches(EMPHASIS);
    // A period ends the sentence, unless it is inside something like `1.2.x`.
    let is_full_stop = rest
        .strip_prefix('.')
        .is_some_and(|after| !after.starts_with(char::is_alphanumeric));
    rest.is_empty() || is_full_stop || rest.starts_with([',', ';', ')', '<', '/', '!', '\n', '\r'])
}

/// Whether the word tells how a value was found, as in `name: Stated`. A short word that ends in
/// "ed" is more likely a name, such as Fred or Ahmed.
fn describes(word: &str) -> bool {
    word.len() > 5 && word.ends_with("ed")
        || matches!(
            word,
            "given"
                | "found"
                | "present"
                | "explicit"
                | "verbatim"
                | "optional"
                | "string"
                | "text"
        )
}

/// Splits a number off the start of `text`, in a spelling such as `3,000`, `3 000`, `2,5` or `1.250,50`.
fn number(text: &str) -> Option<(String, &str)> {
    let digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
    let sign_len = usize::from(text.starts_with('-'));
    let first_len = Some(digits(&text[sign_len..])).filter(|&len| len > 0)?;
    let (first, mut rest) = text.split_at(sign_len + first_len);
    let (mut plain, mut has_fraction) = (first.to_owned(), false);
    while let Some(separator) = rest.chars().next().filter(|_| !has_fraction) {
        let after = &rest[separator.len_utf8()..];
        let (group, beyond) = after.split_at(digits(after));
        // `3,000` is three thousand, but `0,125`, `1234,567` and `2,5` have a decimal comma.
        let may_be_thousands = group.len() == 3 && first_len <= 3 && first != "0";
        // `1.250` is read as a fraction, unless more groups show that the period marks thousands.
        let is_grouped = || {
            plain.len() > first.len()
                || beyond
                    .strip_prefix(['.', ','])
                    .is_some_and(|more| digits(more) > 0)
        };
        match separator {
            // A separator of thousands adds nothing but its group of digits.
            '.' if may_be_thousands && text[first.len()..].starts_with('.') && is_grouped() => {}
            ',' | ' ' | '_' | '\'' | '’' | '\u{a0}' | '\u{202f}' if may_be_thousands => {}
            '.' | ',' if !group.is_empty() => {
                plain.push('.');
                has_fraction = true;
            }
            // In `3, as stated`, the comma belongs to the sentence.
            _ => break,
        }
        plain.push_str(group);
        rest = beyond;
    }
    Some((plain.parse::<f64>().ok()?.to_string(), rest))
}

/// Spells equal values alike: `12.50` and `12.5`, `UPS.` and `ups`, `five` and `5`, `unknown` and
/// `null`.
fn comparable(value: &str) -> String {
    const COUNTS: [&str; 11] = [
        "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten",
    ];
    let value = value.trim_end_matches('.').to_lowercase();
    if let Some((number, "")) = number(&value) {
        return number;
    }
    match &*value {
        "none" | "unknown" | "unspecified" | "missing" | "absent" | "n/a" => "null".into(),
        "yes" => "true".into(),
        "no" => "false".into(),
        _ if let Ok(number) = value.parse::<f64>() => number.to_string(),
        _ => COUNTS
            .iter()
            .position(|count| *count == value)
            .map_or(value, |count| count.to_string()),
    }
}
