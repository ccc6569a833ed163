//! JSON Schema's regular expressions, which are JavaScript's, on an engine that takes linear time.

use std::collections::HashMap;
use std::sync::Arc;

use regex::{Regex, RegexBuilder};
use strictly_rules::Pattern;

use crate::schema::format::matches_pattern;

const MOST_BYTES: usize = 4_096;
const MOST_EXPRESSIONS: usize = 500;
/// Compiling takes time in proportion to the result, so a schema gets only a few large ones.
const MOST_LARGE: usize = 8;
const SMALL: usize = 128 << 10;
const LARGE: usize = 10 << 20;

const SPACES: &str = r"\t-\r \u00A0\u1680\u2000-\u200A\u2028\u2029\u202F\u205F\u3000\uFEFF";

pub struct Matcher {
    pub written: String,
    /// Each expression, and whether it must match or must not.
    parts: Vec<(Regex, bool)>,
    is_large: bool,
}

/// Compiles the patterns of one schema, each once.
#[derive(Default)]
pub struct Matchers {
    known: HashMap<String, Result<Arc<Matcher>, String>>,
    expressions: usize,
    large: usize,
}

impl Matcher {
    pub fn matches(&self, text: &str) -> bool {
        self.parts
            .iter()
            .all(|(regex, is_wanted)| regex.is_match(text) == *is_wanted)
    }

    /// The pattern as a constraint takes it, if it is one small expression.
    pub fn as_constraint(&self) -> Option<Pattern> {
        if self.parts.len() > 1 || self.is_large {
            return None;
        }
        Some(Pattern {
            written: self.written.clone(),
            ..Pattern::new(respell(&self.written)).ok()?
        })
    }
}

impl Matchers {
    /// The error says why the pattern cannot be enforced.
    pub fn get(&mut self, written: &str) -> Result<Arc<Matcher>, String> {
        if !self.known.contains_key(written) {
            let compiled = self.compile(written).map(Arc::new);
            self.known.insert(written.to_owned(), compiled);
        }
        self.known[written].clone()
    }

    fn compile(&mut self, written: &str) -> Result<Matcher, String> {
        if written.len() > MOST_BYTES {
            return Err(format!("this pattern is longer than {MOST_BYTES} bytes"));
        }
        let large_before = self.large;
        let parts = split_lookaheads(written)
            .into_iter()
            .map(|(part, is_wanted)| Ok((self.regex(&part)?, is_wanted)));
        let parts = parts.collect::<Result<_, String>>()?;
        Ok(Matcher {
            written: written.to_owned(),
            parts,
            is_large: self.large > large_before,
        })
    }

    fn regex(&mut self, written: &str) -> Result<Regex, String> {
        self.expressions += 1;
        if self.expressions > MOST_EXPRESSIONS {
            return Err(format!(
                "the schema has more than {MOST_EXPRESSIONS} different patterns"
            ));
        }
        if self.large > MOST_LARGE {
            return Err(format!(
                "the schema has more than {MOST_LARGE} patterns that are large once compiled"
            ));
        }
        let pattern =
            Pattern::new(respell(written)).map_err(|message| match message.lines().next() {
                Some(cause) if cause.contains("lookaround") => {
                    "lookaround can be enforced only right after `^`".into()
                }
                Some(cause) if cause.contains("backreferences") => {
                    "a backreference cannot be enforced".into()
                }
                cause => cause.unwrap_or_default().to_owned(),
            })?;
        let build = |limit| {
            RegexBuilder::new(&pattern.explicit)
                .size_limit(limit)
                .build()
                .ok()
        };
        // A small limit fails quickly, so only the few large patterns pay for the large one.
        let regex = build(SMALL).or_else(|| {
            self.large += 1;
            if self.large > MOST_LARGE {
                None
            } else {
                build(LARGE)
            }
        });
        regex.ok_or_else(|| "this pattern's counts make it too large to run".into())
    }
}

/// Whether both JavaScript and Rust read `text` as a regular expression.
pub fn is_well_formed(text: &str) -> bool {
    let has_rust_syntax = matches_pattern!(text, r"(?s).*(\(\?[^:=!<]|\\[AazU]).*");
    text.len() <= MOST_BYTES
        && !has_rust_syntax
        && split_lookaheads(text)
            .into_iter()
            .all(|(part, _)| Pattern::new(part).is_ok())
}

/// `^(?=a)(?!b)c` matches where `^(?:a)` does, `^(?:b)` does not, and `^c` does.
fn split_lookaheads(written: &str) -> Vec<(String, bool)> {
    let mut parts = Vec::new();
    let mut rest = written.strip_prefix('^').unwrap_or_default();
    while rest.starts_with("(?=") || rest.starts_with("(?!") {
        let Some(end) = find_outside_groups(&rest[3..], ')') else {
            break;
        };
        parts.push((
            format!("^(?:{})", &rest[3..3 + end]),
            rest.starts_with("(?="),
        ));
        rest = &rest[4 + end..];
    }
    // In `^(?=a)b|c` the lookahead binds only `b`, and in `^(?=a)?b` it binds nothing.
    if parts.is_empty()
        || find_outside_groups(rest, '|').is_some()
        || rest.starts_with(['?', '*', '+', '{'])
    {
        return vec![(written.to_owned(), true)];
    }
    parts.push((format!("^{rest}"), true));
    parts
}

fn find_outside_groups(text: &str, wanted: char) -> Option<usize> {
    let mut depth = 0;
    let mut is_in_class = false;
    let mut characters = text.char_indices();
    while let Some((at, character)) = characters.next() {
        match character {
            '\\' => drop(characters.next()),
            '[' | ']' => is_in_class = character == '[',
            _ if is_in_class => {}
            _ if character == wanted && depth == 0 => return Some(at),
            '(' => depth += 1,
            ')' => depth -= 1,
            _ => {}
        }
    }
    None
}

/// Writes in Rust's syntax what JavaScript reads differently.
fn respell(written: &str) -> String {
    let mut rust = String::new();
    let mut is_in_class = false;
    let mut rest = written;
    while let Some(character) = rest.chars().next() {
        let before = &written[..written.len() - rest.len()];
        let (length, replacement) = match character {
            '\\' => escape(rest, is_in_class),
            // In JavaScript, `[^]` matches any character, and `[]` matches none.
            '[' if !is_in_class && rest.starts_with("[^]") => {
                (3, Some(r"[\x00-\x{10FFFF}]".into()))
            }
            '[' if !is_in_class && rest.starts_with("[]") => {
                (2, Some(r"[^\x00-\x{10FFFF}]".into()))
            }
            // Rust has nested classes and set operations.
            '[' | '&' | '~' if is_in_class => (1, Some(format!(r"\{character}"))),
            '-' if is_in_class && is_plain_hyphen(before, &rest[1..]) => (1, Some(r"\-".into())),
            '[' | ']' => {
                is_in_class = character == '[';
                (1, None)
            }
            // JavaScript's dot stops at four line breaks, and Rust's only at `\n`.
            '.' if !is_in_class => (1, Some(r"[^\n\r\u2028\u2029]".into())),
            // A brace that begins no count is a plain character in JavaScript.
            '{' if !is_in_class && !matches_pattern!(rest, r"(?s)\{[0-9]+(,[0-9]*)?\}.*") => {
                (1, Some(r"\{".into()))
            }
            other => (other.len_utf8(), None),
        };
        rust += replacement.as_deref().unwrap_or(&rest[..length]);
        rest = &rest[length..];
    }
    rust
}

/// Beside a class, as in `[\w-.]`, or as the end of a range, as in `[+--]`, a hyphen stands for itself.
fn is_plain_hyphen(before: &str, after: &str) -> bool {
    let classes = [r"\d", r"\D", r"\w", r"\W", r"\s", r"\S"];
    (before.ends_with('-') && !before.ends_with(r"\-") && !before.ends_with("[-"))
        || (before.ends_with('[') && after.starts_with('-'))
        || classes
            .iter()
            .any(|class| before.ends_with(class) || after.starts_with(class))
}

/// The length of the escape that `rest` begins with, and what replaces it.
fn escape(rest: &str, is_in_class: bool) -> (usize, Option<String>) {
    let Some(letter) = rest[1..].chars().next() else {
        return (1, None);
    };
    let next = rest[1 + letter.len_utf8()..]
        .chars()
        .next()
        .unwrap_or_default();
    let replacement = match letter {
        // The braces of `\p{L}` belong to the escape, and must not be taken for a count.
        'p' | 'P' | 'u' | 'x' if next == '{' => {
            return (rest.find('}').map_or(2, |end| end + 1), None);
        }
        // `\cJ` is the control character with the number of that letter.
        'c' if next.is_ascii_alphabetic() => {
            return (3, Some(format!(r"\x{:02X}", next as u8 % 32)));
        }
        's' if is_in_class => SPACES.into(),
        's' => format!("[{SPACES}]"),
        'S' => format!("[^{SPACES}]"),
        // `\b` is a backspace within a class. Outside, JavaScript's word boundary knows only ASCII.
        'b' if is_in_class => r"\x08".into(),
        'b' | 'B' => format!(r"(?-u:\{letter})"),
        '0' if !next.is_ascii_digit() => r"\x00".into(),
        // To Rust, `\<` is the start of a word, and `\é` is an error.
        _ if matches!(letter, '<' | '>') || !letter.is_ascii() => letter.into(),
        _ => return (2, None),
    };
    (1 + letter.len_utf8(), Some(replacement))
}
