//! A `pattern`, ready to be run.

use std::array::from_fn;
use std::sync::OnceLock;

use regex::{Regex, RegexBuilder};
use regex_syntax::hir::{Class, Hir, HirKind, Look};

use super::Breach;

/// A longer code is left to the regex engine.
const LONGEST_CODE: usize = 64;

/// For each ASCII character, whether it may stand in one place of a code.
type Position = [bool; 128];

pub(super) struct Pattern {
    text: &'static str,
    /// If the pattern describes a code of fixed length, such as `^[A-Z]{3}-[0-9]{4}$`, these are
    /// the ASCII characters that each position takes. Testing those is quicker than starting the
    /// regex engine.
    code: Option<Vec<Position>>,
    /// Compiled on first use. `None` if the pattern is too large.
    regex: OnceLock<Option<Regex>>,
}

impl Pattern {
    pub fn new(text: &'static str) -> Self {
        Self {
            text,
            code: code(text),
            regex: OnceLock::new(),
        }
    }

    #[inline]
    pub fn matches(&self, text: &str) -> bool {
        let is_code = self.code.as_ref().is_some_and(|positions| {
            let takes =
                |(byte, position): (u8, &Position)| position.get(usize::from(byte)) == Some(&true);
            text.len() == positions.len() && text.bytes().zip(positions).all(takes)
        });
        // The positions can only accept. `\d` also takes digits outside ASCII, so the regex decides
        // whatever they do not take.
        is_code || self.regex().is_some_and(|regex| regex.is_match(text))
    }

    /// What is wrong with a string that does not match.
    pub fn breach(&self) -> Breach {
        let found = match self.regex() {
            Some(_) => "another string",
            None => "that the pattern is too large to run",
        };
        Breach::new(format!("a string that matches {}", self.text), found)
    }

    fn regex(&self) -> Option<&Regex> {
        let compile = || RegexBuilder::new(self.text).size_limit(1 << 28).build();
        self.regex.get_or_init(|| compile().ok()).as_ref()
    }
}

/// The positions of `pattern`, if it describes a code of fixed length.
fn code(pattern: &str) -> Option<Vec<Position>> {
    let pattern = regex_syntax::parse(pattern).ok()?;
    let HirKind::Concat(pieces) = pattern.kind() else {
        return None;
    };
    let [start, middle @ .., end] = &pieces[..] else {
        return None;
    };
    // Without both anchors, a match could stand anywhere in a longer text.
    if *start != Hir::look(Look::Start) || *end != Hir::look(Look::End) {
        return None;
    }
    let mut positions = Vec::new();
    middle
        .iter()
        .try_for_each(|piece| add_positions(piece, &mut positions))?;
    Some(positions)
}

/// Adds a position for each character of `piece`. `None` unless it is a fixed row of characters and
/// classes.
fn add_positions(piece: &Hir, positions: &mut Vec<Position>) -> Option<()> {
    match piece.kind() {
        HirKind::Literal(literal) if literal.0.is_ascii() => {
            let only = |&byte| from_fn(|character| character == usize::from(byte));
            positions.extend(literal.0.iter().map(only));
        }
        HirKind::Class(Class::Unicode(class)) => {
            let ascii = class
                .iter()
                .flat_map(|range| u32::from(range.start())..=u32::from(range.end()).min(127));
            let mut position = [false; 128];
            ascii.for_each(|character| position[character as usize] = true);
            positions.push(position);
        }
        // Each round adds a place, so the test below also ends a very long repetition.
        HirKind::Repetition(repeated) if repeated.max == Some(repeated.min) => {
            (0..repeated.min).try_for_each(|_| add_positions(&repeated.sub, positions))?;
        }
        HirKind::Capture(group) => add_positions(&group.sub, positions)?,
        HirKind::Concat(pieces) => pieces
            .iter()
            .try_for_each(|piece| add_positions(piece, positions))?,
        _ => return None,
    }
    (positions.len() <= LONGEST_CODE).then_some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_matches_just_what_its_regex_matches() {
        let pieces = [
            "a", "-", "é", "[a-c]", "[^a]", "[0-9é]", ".", r"\d", "(?i:k)", "(a[0-9])", "(a|-)",
            "(ab|c)", "()", r"\b",
        ];
        let counts = ["", "", "{2}", "{0}", "{1,2}", "?"];
        let letters = ['a', 'b', 'c', 'K', '-', '7', 'é', '\n'];
        let mut random = fastrand::Rng::with_seed(1);
        let (mut codes, mut matches) = (0, 0);
        for _ in 0..300 {
            let mut text = random
                .choice(["^", "^", "^", "(?m)^", ""])
                .unwrap()
                .to_owned();
            for _ in 0..random.usize(1..3) {
                text += random.choice(pieces).unwrap();
                text += random.choice(counts).unwrap();
            }
            text += random.choice(["$", "$", "$", ""]).unwrap();
            let pattern = Pattern::new(text.leak());
            let regex = Regex::new(pattern.text).unwrap();
            codes += usize::from(pattern.code.is_some());
            for _ in 0..100 {
                let sample: String = (0..random.usize(..4))
                    .map(|_| random.choice(letters).unwrap())
                    .collect();
                let is_match = regex.is_match(&sample);
                assert_eq!(pattern.matches(&sample), is_match, "{regex} on {sample:?}");
                matches += usize::from(is_match && pattern.code.is_some());
            }
        }
        assert!(
            codes > 20 && matches > 50,
            "{codes} codes, {matches} matches"
        );
    }

    #[test]
    fn a_huge_repetition_is_no_code() {
        assert!(code("^((a{1000}){1000}){1000}$").is_none());
        assert_eq!(
            code("^[0-9]{4}-[0-9]{2}$").map(|positions| positions.len()),
            Some(7)
        );
    }
}
