//! What the surroundings of a number say about it: its sign, or that it is part of a code.

use std::ops::Range;

use super::reader::Reading;
use crate::source::characters::{after_currency, before_currency};
use crate::source::edges::{sign_before, word_after, word_before};
use crate::source::folded::*;

/// Contracts repeat an amount in brackets after such a word: "twelve dollars ($12.00)".
const SPELLED_OUT: [&str; 8] = [
    "dollar", "dollars", "euro", "euros", "pounds", "cents", "hundred", "thousand",
];

/// The folded bytes that stand for the positive and for the negative value, where each is plausible.
pub(super) struct Places {
    pub positive: Option<Range<usize>>,
    pub negative: Option<Range<usize>>,
}

pub(super) fn places(source: &Folded, reading: &Reading) -> Places {
    let range = reading.range();
    if let Some(sign) = sign_before(source, range.start) {
        // After a long dash, the sign is unknown, so neither value is vouched for.
        let negative = (!source.has(sign, DOUBTFUL)).then_some(sign..range.end);
        return Places {
            positive: None,
            negative,
        };
    }
    if has_trailing_minus(source, reading) {
        return Places {
            positive: None,
            negative: Some(range),
        };
    }
    // What is left is a number in brackets, perhaps with a unit inside them: `($5.00)` or `(12%)`.
    let before = &source.text[..range.start];
    let before = before_currency(before.trim_end()).unwrap_or(before);
    let after = &source.text[range.end..];
    let unit_end = after_currency(after)
        .or(after.strip_prefix('%'))
        .unwrap_or(after);
    let (Some(outside), Some(rest)) = (before.strip_suffix('('), unit_end.strip_prefix(')')) else {
        return Places {
            positive: Some(range),
            negative: None,
        };
    };
    let bracketed = outside.len()..source.text.len() - rest.len();
    let digits = &source.text[range.clone()];
    // `(1)` numbers a list, `(2020)` is a year and `(030)` is an area code.
    let is_label = digits.bytes().all(|byte| byte.is_ascii_digit())
        && (!matches!(digits.len(), 2 | 3) || digits.starts_with('0'));
    if is_label || SPELLED_OUT.iter().any(|word| outside.ends_with(word)) {
        return Places {
            positive: Some(range),
            negative: None,
        };
    }
    // Accounts put a loss in brackets. `(45)` and `(12.5%)` may be that, or a remark in prose.
    let is_loss = is_amount(source, reading) && !after.starts_with('%');
    Places {
        positive: (!is_loss).then_some(range),
        negative: Some(bracketed),
    }
}

/// Only an amount takes its sign at the end. There is none in "2.5- and 10-year bonds".
pub(super) fn has_trailing_minus(source: &Folded, reading: &Reading) -> bool {
    source.has(reading.range().end, TRAILING_MINUS) && is_amount(source, reading)
}

/// Whether the number is written as money is, with two decimals or in groups.
fn is_amount(source: &Folded, reading: &Reading) -> bool {
    let (whole, fraction) = reading.style.split(&source.text[reading.range()]);
    fraction.len() == 2 || reading.is_ambiguous || !whole.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether `run` is part of a hash such as `a3f9c2`, or of `0x1F`. `5kg`, `Q3` and `1920x1080` hold numbers.
pub(super) fn is_in_code(source: &Folded, run: &Range<usize>) -> bool {
    let numbers_in = |word: &str| {
        word.split(|c: char| !c.is_ascii_digit())
            .filter(|part| !part.is_empty())
            .count()
    };
    let (before, after) = (word_before(source, run.start), word_after(source, run.end));
    // The zero of `2.0x3` is a decimal.
    let has_prefix =
        before.starts_with("0x") && !source.text[..run.start - before.len()].ends_with(['.', ',']);
    let is_hexadecimal = has_prefix || &source.text[run.clone()] == "0" && after.starts_with('x');
    is_hexadecimal || numbers_in(before) + numbers_in(after) > 1
}
