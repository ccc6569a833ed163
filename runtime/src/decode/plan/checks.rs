//! The constraints on numbers, strings and lists.

use std::cmp::Ordering;
use std::ops::{Range, RangeInclusive};

use super::pattern::Pattern;
use crate::decode::exact::{Exact, loses_digits};
use crate::decode::tree::Node;
use crate::schema::{Accepts, Bound, Format, Parsed, Requirement, Value};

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

pub(in crate::decode) struct NumberChecks {
    value: &'static Value,
    bounds: Bounds,
    /// Integers that are valid with no further look.
    sure_integers: RangeInclusive<i64>,
    /// The same for `f64`.
    sure_floats: RangeInclusive<f64>,
    pub is_float: bool,
    /// A number that is written as an integer is given as one, although a fraction is valid too.
    pub keeps_integers: bool,
}

struct Bounds(Vec<(Requirement, Bound, Exact)>);

impl NumberChecks {
    pub fn new(value: &'static Value, requirements: &[Requirement]) -> Self {
        // Within this, a float holds each integer, and comparing with a rounded bound is exact.
        const EXACT: f64 = (1u64 << 52) as f64;
        const EMPTY: (f64, f64) = (1.0, 0.0);

        let bounds = Bounds::new(requirements);
        let (mut low, mut high) = match *value {
            Value::Integer {
                min,
                max,
                takes_zero: true,
            } => ((min as f64).max(-EXACT), (max as f64).min(EXACT)),
            Value::Integer { max, .. } => (1.0, (max as f64).min(EXACT)),
            Value::Float { is_single: false } | Value::Number => (-EXACT, EXACT),
            _ => EMPTY,
        };
        for (requirement, bound, _) in &bounds.0 {
            match requirement {
                Requirement::Minimum(_) => low = low.max(bound.nearest),
                Requirement::Maximum(_) => high = high.min(bound.nearest),
                Requirement::ExclusiveMinimum(_) => low = low.max(bound.nearest.next_up()),
                Requirement::ExclusiveMaximum(_) => high = high.min(bound.nearest.next_down()),
                // No range can tell which numbers are multiples.
                _ => {
                    low = EMPTY.0;
                    high = EMPTY.1;
                }
            }
        }
        let is_float = matches!(value, Value::Float { .. } | Value::Number);
        Self {
            value,
            bounds,
            sure_integers: low.ceil() as i64..=high.floor() as i64,
            sure_floats: low..=high,
            is_float,
            keeps_integers: matches!(value, Value::Number),
        }
    }

    #[inline(always)]
    pub fn is_sure_integer(&self, value: i64) -> bool {
        is_within(value, &self.sure_integers)
    }

    #[inline(always)]
    pub fn is_sure_float(&self, value: f64) -> bool {
        is_within(value, &self.sure_floats)
    }

    pub fn expected(&self) -> &'static str {
        if self.is_float {
            "a number"
        } else {
            "an integer"
        }
    }

    /// The node for `number`, which is written `text`, and what is wrong with it.
    pub fn read(&self, text: &str, number: &Exact) -> Result<Number, Vec<Breach>> {
        let out_of_range = |expected: String| vec![Breach::new(expected, "one outside that range")];
        let (read, rounded) = match *self.value {
            Value::Integer { .. } if !number.is_whole() => {
                return Err(vec![Breach::new("an integer", "a fraction")]);
            }
            Value::Integer {
                min,
                max,
                takes_zero,
            } => {
                let most = if number.is_negative {
                    min.unsigned_abs()
                } else {
                    max
                };
                match number.magnitude().filter(|&magnitude| magnitude <= most) {
                    Some(0) if !takes_zero => {
                        return Err(vec![Breach::new("an integer other than zero", "zero")]);
                    }
                    Some(magnitude) => (Number::integer(number.is_negative, magnitude), None),
                    None => return Err(out_of_range(format!("an integer from {min} to {max}"))),
                }
            }
            Value::Number if let Ok(integer) = text.parse::<u64>() => {
                (Number::Node(Node::U64(integer)), None)
            }
            Value::Number if let Ok(integer) = text.parse::<i64>() => {
                (Number::Node(Node::I64(integer)), None)
            }
            Value::Number if loses_digits(text) => {
                return Err(out_of_range("an integer that fits 64 bits".into()));
            }
            Value::Float { is_single: true } => match text.parse::<f32>() {
                Ok(float) if float.is_finite() => {
                    (Number::Node(Node::F32(float)), Some(Rounded::Single(float)))
                }
                _ => return Err(out_of_range("a number that fits a 32-bit float".into())),
            },
            _ => match text.parse::<f64>() {
                Ok(float) if float.is_finite() => {
                    (Number::Node(Node::F64(float)), Some(Rounded::Double(float)))
                }
                _ => return Err(out_of_range("a number that fits a 64-bit float".into())),
            },
        };
        let breaches = self.bounds.breaches(number, rounded);
        if breaches.is_empty() {
            Ok(read)
        } else {
            Err(breaches)
        }
    }
}

pub(in crate::decode) enum Number {
    Node(Node),
    /// The digits of an integer beyond 64 bits.
    Wide(String),
}

impl Number {
    fn integer(is_negative: bool, magnitude: u128) -> Self {
        match (is_negative, u64::try_from(magnitude)) {
            (false, Ok(small)) => Self::Node(Node::U64(small)),
            (true, Ok(small)) if small <= 1 << 63 => {
                Self::Node(Node::I64(small.cast_signed().wrapping_neg()))
            }
            _ => Self::Wide(format!("{}{magnitude}", if is_negative { "-" } else { "" })),
        }
    }
}

/// Bounds hold for a float as the user gets it, after rounding.
#[derive(Clone, Copy)]
enum Rounded {
    Single(f32),
    Double(f64),
}

impl Bounds {
    fn new(requirements: &[Requirement]) -> Self {
        let bounds = requirements
            .iter()
            .filter_map(|&requirement| match requirement {
                Requirement::Minimum(bound)
                | Requirement::Maximum(bound)
                | Requirement::ExclusiveMinimum(bound)
                | Requirement::ExclusiveMaximum(bound)
                | Requirement::MultipleOf(bound) => {
                    Some((requirement, bound, Exact::from_json(bound.digits)?))
                }
                _ => None,
            });
        Self(bounds.collect())
    }

    fn breaches(&self, number: &Exact, rounded: Option<Rounded>) -> Vec<Breach> {
        let breaches = self.0.iter().filter_map(|(requirement, bound, exact)| {
            let order = match rounded {
                Some(Rounded::Single(float)) => float.partial_cmp(&bound.digits.parse().ok()?)?,
                Some(Rounded::Double(float)) => float.partial_cmp(&bound.nearest)?,
                None => number.cmp(exact),
            };
            let (expected, found) = match (requirement, order) {
                (Requirement::Minimum(_), Ordering::Less) => ("at least", "a smaller number"),
                (Requirement::Maximum(_), Ordering::Greater) => ("at most", "a larger number"),
                (Requirement::ExclusiveMinimum(_), Ordering::Less | Ordering::Equal) => {
                    ("more than", "a number that is not")
                }
                (Requirement::ExclusiveMaximum(_), Ordering::Greater | Ordering::Equal) => {
                    ("less than", "a number that is not")
                }
                (Requirement::MultipleOf(_), _) if !number.is_multiple_of(exact) => {
                    ("a multiple of", "a number that is not")
                }
                _ => return None,
            };
            Some(Breach::new(format!("{expected} {}", bound.digits), found))
        });
        breaches.collect()
    }
}

pub(in crate::decode) struct TextChecks {
    pub parsed: Option<&'static Parsed>,
    pub respell: Option<fn(&str) -> String>,
    pub choices: Option<&'static str>,
    /// It is free text, which a partial value shows as it arrives.
    pub grows: bool,
    /// Lengths in bytes at which only the patterns are left to check.
    sure_lengths: RangeInclusive<usize>,
    lengths: RangeInclusive<usize>,
    patterns: Vec<Pattern>,
    formats: Vec<Format>,
    bounds: Bounds,
}

impl TextChecks {
    pub fn new(
        parsed: Option<&'static Parsed>,
        requirements: &[Requirement],
        is_opaque: bool,
    ) -> Self {
        let (mut least, mut most) = (0, usize::MAX);
        let (mut patterns, mut formats, mut choices) = (Vec::new(), Vec::new(), None);
        for requirement in requirements {
            match *requirement {
                Requirement::MinLength(length) => least = least.max(length),
                Requirement::MaxLength(length) => most = most.min(length),
                Requirement::Pattern(pattern) => patterns.push(Pattern::new(pattern)),
                Requirement::Format(format) => formats.push(format),
                Requirement::Choices(name) => choices = choices.or(Some(name)),
                _ => {}
            }
        }
        let grows = parsed.is_none() && choices.is_none() && formats.is_empty();
        // A character takes one to four bytes.
        let surely_enough = least.saturating_mul(4).saturating_sub(3);
        Self {
            parsed,
            // The user's own reader expects what the model wrote.
            respell: parsed
                .and_then(|parsed| parsed.respell)
                .filter(|_| !is_opaque),
            choices,
            grows,
            sure_lengths: if grows {
                surely_enough..=most
            } else {
                RangeInclusive::new(1, 0)
            },
            lengths: least..=most,
            patterns,
            formats,
            bounds: Bounds::new(requirements),
        }
    }

    /// Whether `text[content]` is valid and needs no change. `false` only means that [`Self::breaches`]
    /// has to look.
    #[inline(always)]
    pub fn is_sure(&self, text: &str, content: Range<usize>) -> bool {
        is_within(content.end - content.start, &self.sure_lengths)
            && (self.patterns.is_empty() || self.matches_patterns(&text[content]))
    }

    #[inline(never)]
    fn matches_patterns(&self, text: &str) -> bool {
        self.patterns.iter().all(|pattern| pattern.matches(text))
    }

    pub fn breaches(&self, text: &str) -> Vec<Breach> {
        let other = |expected: &str| Breach::new(expected, "another string");
        let mut breaches = Vec::new();
        if let Some(parsed) = self.parsed {
            if !(parsed.accepts)(text) {
                return vec![other(parsed.expected)];
            }
            if !self.bounds.0.is_empty()
                && let Some(number) = Exact::from_decimal(text)
            {
                breaches = self.bounds.breaches(&number, None);
            }
        }
        breaches.extend(count_breach(
            &self.lengths,
            text.chars().count(),
            "character",
        ));
        breaches.extend(
            self.formats
                .iter()
                .filter(|format| !format.accepts(text))
                .map(|format| other(format.expected())),
        );
        breaches.extend(
            self.patterns
                .iter()
                .filter(|pattern| !pattern.matches(text))
                .map(Pattern::breach),
        );
        breaches
    }
}

pub(in crate::decode) struct ListChecks {
    lengths: RangeInclusive<usize>,
    pub is_unique: bool,
}

impl ListChecks {
    pub fn new(length: Option<usize>, requirements: &[Requirement]) -> Self {
        let (mut least, mut most, mut is_unique) =
            (length.unwrap_or(0), length.unwrap_or(usize::MAX), false);
        for requirement in requirements {
            match *requirement {
                Requirement::MinItems(count) => least = least.max(count),
                Requirement::MaxItems(count) => most = most.min(count),
                Requirement::UniqueItems => is_unique = true,
                _ => {}
            }
        }
        Self {
            lengths: least..=most,
            is_unique,
        }
    }

    /// Whether a list of `len` valid items is valid with no further look.
    #[inline]
    pub fn is_sure(&self, len: usize) -> bool {
        self.lengths.contains(&len) && (!self.is_unique || len < 2)
    }

    #[inline]
    pub fn breach(&self, len: usize) -> Option<Breach> {
        if self.lengths.contains(&len) {
            None
        } else {
            count_breach(&self.lengths, len, "item")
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
