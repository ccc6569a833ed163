//! Finds where the parts of a number end in folded text: its digits, groups, fraction and exponent.

use std::ops::Range;

use super::notation;
use crate::source::characters::before_currency;
use crate::source::edges::word_after;
use crate::source::folded::*;

/// Whether the digits at `at` are the last part of something like `Q1`, `10:30`, `1/15` or `2024-01-15`.
pub(super) fn continues_code(source: &Folded, at: usize) -> bool {
    let before = &source.text[..at];
    if source.has(at, SPACED) {
        return false;
    }
    if source.has(at, DASH) {
        // One dash may be that of a range, as in `900-1 250`. A second one makes it a date.
        return (at.saturating_sub(4)..at.saturating_sub(1)).any(|at| source.has(at, DASH));
    }
    let is_digit = |character: char| character.is_ascii_digit();
    let follows_letter =
        before.ends_with(|c: char| c.is_ascii_alphabetic()) && before_currency(before).is_none();
    follows_letter
        || before
            .strip_suffix([':', '/'])
            .is_some_and(|rest| rest.ends_with(is_digit))
}

fn digits_end(source: &Folded, at: usize) -> usize {
    at + source.text.as_bytes()[at..]
        .iter()
        .take_while(|byte| byte.is_ascii_digit())
        .count()
}

/// The end of the digits that follow one of `prefixes` at `at`.
pub(super) fn digits_after(source: &Folded, at: usize, prefixes: &[&str]) -> Option<usize> {
    let starts = prefixes
        .iter()
        .filter(|prefix| source.text[at..].starts_with(**prefix))
        .map(|it| at + it.len());
    starts
        .map(|start| start..digits_end(source, start))
        .find(|digits| !digits.is_empty())
        .map(|digits| digits.end)
}

/// The end of the digits at `at`, and of further ones that a single mark joins to them.
pub(super) fn tight_end(source: &Folded, at: usize) -> usize {
    let mut end = digits_end(source, at);
    while let [b'.' | b',' | b'\'' | b'_', b'0'..=b'9', ..] = source.text.as_bytes()[end..]
        && !source.has(end, SPACED | DASH)
        && !source.has(end + 1, SPACED | DASH)
    {
        end = digits_end(source, end + 1);
    }
    end
}

/// The three digits, with any decimals, that follow a narrow space at `at`.
pub(super) fn next_group(source: &Folded, at: usize) -> Option<Range<usize>> {
    let is_narrow = source.has(at, SPACED) && !source.has(at, WIDE | DASH | SMALL | WORD_END);
    if !is_narrow || digits_after(source, at, &[" "]) != Some(at + 4) {
        return None;
    }
    let end = tight_end(source, at + 1);
    let has_only_decimals = end == at + 4
        || source.text[at + 4..].starts_with(['.', ',']) && digits_end(source, at + 5) == end;
    has_only_decimals.then_some(at + 1..end)
}

/// Whether `fraction` is like the `3/4` of `3/4 cup`. Before another word, it may be a date or a page number.
fn is_measure(source: &Folded, fraction: Range<usize>) -> bool {
    const UNITS: &str = "cup teaspoon tsp tablespoon tbsp lb pound oz ounce pint quart gallon liter litre l kg \
        inch inches foot ft yard mile acre hour stick";
    if !notation::is_usual_fraction(&source.text[fraction.clone()])
        || continues_code(source, fraction.start)
    {
        return false;
    }
    let rest = &source.text[fraction.end..];
    // The word's own first gap is passed over, since it holds the space after the fraction.
    let length = if rest.starts_with(|c: char| c.is_ascii_alphabetic()) {
        1 + word_after(source, fraction.end + 1).len()
    } else {
        0
    };
    let word = &rest[..length];
    let is_unit = UNITS
        .split(' ')
        .any(|unit| unit == word || Some(unit) == word.strip_suffix('s'));
    !source.has(fraction.end, WIDE) && is_unit
}

/// The end of `½`, `1½`, `1 1/2` or the `1/2` of `1/2 cup`, if one begins with `first`.
pub(super) fn fraction_end(source: &Folded, first: Range<usize>) -> Option<usize> {
    if digits_end(source, first.start) != first.end {
        return None;
    }
    // `½` folds to `1/2`, with gaps that show that it was one character.
    let is_one_character =
        |slash: usize| source.has(slash, INSIDE) && source.has(slash + 1, INSIDE);
    if let Some(end) = digits_after(source, first.end, &["/"]) {
        return (is_one_character(first.end) || is_measure(source, first.start..end))
            .then_some(end);
    }
    let slash =
        digits_after(source, first.end, &[" "]).filter(|_| !source.has(first.end, WIDE | DASH))?;
    let end = digits_after(source, slash, &["/"])?;
    // A further slash makes it a date, as in `5 1/2/2024`.
    let is_usual = notation::is_usual_fraction(&source.text[first.end + 1..end]);
    (is_one_character(slash) || is_usual && !source.text[end..].starts_with('/')).then_some(end)
}

/// The end of `e3`, `e-3` or `×10³`, if one stands at `at`.
pub(super) fn exponent_end(source: &Folded, at: usize) -> Option<usize> {
    if !source.text[at..].starts_with('e') {
        return digits_after(
            source,
            at,
            &["×10^", "×10^-", "x10^", "x10^-", "x 10^", "x 10^-"],
        );
    }
    let end = digits_after(source, at, &["e", "e+", "e "])?;
    let is_tight = !source.has(at, DASH) && !(at..end).any(|at| source.has(at, SPACED));
    is_tight.then_some(end)
}
