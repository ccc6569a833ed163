//! The constraints on numbers, strings and lists.

mod bounds;
mod lists;
mod numbers;
mod texts;

use std::ops::RangeInclusive;

pub(in crate::decode) use lists::ListChecks;
pub(in crate::decode) use numbers::{Number, NumberChecks};
pub(in crate::decode) use texts::TextChecks;

/// A broken constraint, in words that do not repeat the value.
pub(in crate::decode) struct Breach {
    pub expected: String,
    pub found: String,
}

impl Breach {
    pub fn new(expected: impl Into<String>, found: impl Into<String>) -> Self {
        Self {
            expected: expected.into(),
            found: found.into(),
        }
    }
}

/// `contains` would also test whether the range has been used up as an iterator.
#[inline(always)]
fn is_within<T: PartialOrd>(value: T, range: &RangeInclusive<T>) -> bool {
    *range.start() <= value && value <= *range.end()
}

fn count_breach(allowed: &RangeInclusive<usize>, count: usize, unit: &str) -> Option<Breach> {
    let (relation, limit) = match (*allowed.start(), *allowed.end()) {
        _ if allowed.contains(&count) => return None,
        (least, most) if least == most => ("exactly", least),
        (least, _) if count < least => ("at least", least),
        (_, most) => ("at most", most),
    };
    Some(Breach::new(
        format!(
            "{relation} {limit} {unit}{}",
            if limit == 1 { "" } else { "s" }
        ),
        count.to_string(),
    ))
}
