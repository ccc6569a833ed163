//! Looks for phrases in prose, whatever its letter case and punctuation.

use std::sync::OnceLock;

/// Lower-case words, each with one space on either side.
pub(super) struct Words(String);

impl Words {
    /// Splits `text` into words. `etaDays`, `eta_days` and `**ETA days**` all give `eta days`,
    /// while `can't` and `example.com` stay whole.
    pub fn of(text: &str) -> Self {
        let mut words = String::with_capacity(text.len() + 8);
        words.push(' ');
        let mut last = ' ';
        for (at, character) in text.char_indices() {
            let is_inner = || {
                last.is_ascii_alphabetic()
                    && text
                        .as_bytes()
                        .get(at + character.len_utf8())
                        .is_some_and(u8::is_ascii_lowercase)
            };
            match character {
                // Nearly all of a text takes this arm.
                'a'..='z' if last.is_ascii() => words.push(character),
                '.' if is_inner() => words.push('.'),
                '\'' | '’' if is_inner() => words.push('\''),
                _ if !character.is_alphanumeric() => end_word(&mut words),
                _ => {
                    // A word also ends inside `etaDays`, and where the script changes, as in
                    // `到货eta是`.
                    if character.is_uppercase() && last.is_lowercase()
                        || is_unspaced(character) != is_unspaced(last)
                    {
                        end_word(&mut words);
                    }
                    if character.is_ascii() {
                        words.push(character.to_ascii_lowercase());
                    } else {
                        words.extend(character.to_lowercase());
                    }
                }
            }
            last = character;
        }
        end_word(&mut words);
        Self(words)
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> + Clone {
        self.0.split_ascii_whitespace()
    }

    pub fn has(&self, phrase: &str) -> bool {
        let phrase = Self::of(phrase).0;
        match phrase.trim() {
            "" => false,
            // Such a word can stand in the middle of a run of letters.
            unspaced if unspaced.starts_with(is_unspaced) => self.0.contains(unspaced),
            _ => self.0.contains(&phrase),
        }
    }

    pub fn has_any(&self, phrases: &Phrases) -> bool {
        let index = phrases.index();
        let mut words = self.iter();
        while let Some(word) = words.next() {
            let mut candidates = index.by_first_word[bucket(word)].iter();
            if candidates.any(|(first, rest)| *first == word && goes_on_as(words.clone(), rest)) {
                return true;
            }
        }
        // Phrases in scripts without spaces are searched for as plain substrings.
        !self.0.is_ascii() && index.unspaced.iter().any(|phrase| self.0.contains(phrase))
    }

    /// Treats `order.eta` and `eta's` as two words each.
    pub fn split_compounds(self) -> Self {
        Self(self.0.replace(['.', '\''], " "))
    }
}

#[inline]
fn end_word(words: &mut String) {
    if words.as_bytes().last() != Some(&b' ') {
        words.push(' ');
    }
}

/// A set of phrases, written as strings in which spaces separate the phrases and `_` separates the
/// words of one. After a phrase's first word, `?` stands for any word, `#` for a number, and `!of`
/// for anything but `of`.
pub(super) struct Phrases {
    lists: &'static [&'static str],
    index: OnceLock<Index>,
}

struct Index {
    /// Each phrase's first word, and the others.
    by_first_word: Vec<Vec<(&'static str, &'static str)>>,
    unspaced: Vec<&'static str>,
}

const BUCKETS: usize = 1 << 10;

impl Phrases {
    pub const fn new(lists: &'static [&'static str]) -> Self {
        Self {
            lists,
            index: OnceLock::new(),
        }
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let mut index = Index {
                by_first_word: vec![Vec::new(); BUCKETS],
                unspaced: Vec::new(),
            };
            for phrase in self
                .lists
                .iter()
                .flat_map(|list| list.split_ascii_whitespace())
            {
                let (first, rest) = phrase.split_once('_').unwrap_or((phrase, ""));
                if phrase.starts_with(is_unspaced) {
                    index.unspaced.push(phrase);
                } else {
                    index.by_first_word[bucket(first)].push((first, rest));
                }
            }
            index
        })
    }
}

/// A cheap hash of `word`, which is not empty. A full hash would cost more than the rest of the
/// search.
#[inline]
fn bucket(word: &str) -> usize {
    let bytes = word.as_bytes();
    (usize::from(bytes[0]) * 131 + usize::from(bytes[bytes.len() - 1]) * 17 + bytes.len()) % BUCKETS
}

/// Whether `words` begin as `pattern` says, which is a phrase without its first word.
fn goes_on_as<'a>(mut words: impl Iterator<Item = &'a str>, pattern: &str) -> bool {
    pattern
        .split_terminator('_')
        .all(|wanted| match (wanted.strip_prefix('!'), words.next()) {
            // `is_made_up_!of` matches "It is made up.", but not "It is made up of one letter."
            (Some(unwanted), word) => word != Some(unwanted),
            (None, Some(word)) if wanted == "#" => word.starts_with(char::is_numeric),
            (None, Some(word)) => wanted == "?" || wanted == word,
            (None, None) => false,
        })
}

/// Whether it is a Chinese, Japanese or Korean letter. Words in those need not have spaces around them.
fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

/// Whether `text` has more than letters, digits, blanks and the punctuation of a plain sentence.
/// Most prose has not, and is spared the searches for markup.
pub(super) fn may_hold_markup(text: &str) -> bool {
    // Without an early exit, the loop is compiled to vector instructions.
    text.bytes().fold(false, |is_found, byte| {
        is_found
            | matches!(
                byte,
                b'"' | b'\'' | b'/' | b'<' | b'>' | b'[' | b']' | b'`' | b'{'..
            )
    })
}
