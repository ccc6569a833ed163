//! A keyword with its value.

use crate::feature::{self, Feature, MOST_REPEATS};
use crate::{Format, Keyword, Pattern};

pub struct Constraint {
    pub keyword: &'static Keyword,
    pub value: Value,
}

pub enum Value {
    /// `digits` is the exact number in JSON's notation.
    Number {
        digits: String,
        nearest: f64,
    },
    Count(usize),
    Pattern(Pattern),
    Format(Format),
    Nothing,
}

/// The kind of number that a constraint stands on.
#[derive(Clone, Copy)]
pub enum Numeric {
    Integer,
    Float,
}

impl Constraint {
    /// The features that the constraint uses if it is sent as a keyword. `on` is the kind of number
    /// that it stands on, or `None` if the type is no number or is not known yet.
    pub fn features(&self, on: Option<Numeric>) -> Vec<Feature> {
        let own = self.keyword.feature;
        match &self.value {
            // Anthropic takes a `min_items` of 0 or 1, and no other.
            Value::Count(0 | 1) if own == feature::MIN_ITEMS => vec![feature::MIN_ITEMS_ONE],
            Value::Count(count) if *count > MOST_REPEATS => vec![own, feature::HUGE_COUNT],
            Value::Format(Format::Uri) => vec![feature::FORMAT_URI],
            Value::Number { nearest, .. } => {
                let by_type = match on {
                    Some(Numeric::Float) => Some(feature::FLOAT_BOUND),
                    Some(Numeric::Integer) if nearest.fract() != 0.0 => {
                        Some(feature::FRACTIONAL_BOUND)
                    }
                    _ => None,
                };
                [
                    Some(own),
                    is_huge(own, *nearest).then_some(feature::HUGE_BOUND),
                    by_type,
                ]
                .into_iter()
                .flatten()
                .collect()
            }
            Value::Pattern(pattern) => [&[own][..], &pattern.features].concat(),
            _ => vec![own],
        }
    }

    /// The sentence that the description gets if the constraint is not sent as a keyword.
    pub fn words(&self) -> String {
        let value = match &self.value {
            Value::Number { digits, .. } => digits.clone(),
            // "At least 1 items." loses its plural.
            Value::Count(1) => return self.keyword.words.replace("{}", "1").replace("s.", "."),
            Value::Count(count) => count.to_string(),
            Value::Pattern(pattern) => pattern.written.clone(),
            Value::Format(format) => match format.example() {
                Some(example) => format!("{}, like {example}", format.name()),
                None => format.name().to_owned(),
            },
            Value::Nothing => String::new(),
        };
        self.keyword.words.replace("{}", &value)
    }

    pub fn number(&self) -> Option<f64> {
        match self.value {
            Value::Number { nearest, .. } => Some(nearest),
            Value::Count(count) => Some(count as f64),
            _ => None,
        }
    }

    /// Whether this is a lower bound that leaves no value below `upper`.
    pub fn contradicts(&self, upper: &Self) -> bool {
        match (self.keyword.name, upper.keyword.name) {
            ("minimum", "maximum") | ("min_length", "max_length") | ("min_items", "max_items") => {
                self.number() > upper.number()
            }
            // If either bound is exclusive, equal bounds leave no value either.
            ("minimum" | "exclusive_minimum", "maximum" | "exclusive_maximum") => {
                self.number() >= upper.number()
            }
            _ => false,
        }
    }
}

/// Whether the keyword of `feature`, with this number, is past what the grammar engines can hold.
fn is_huge(feature: Feature, number: f64) -> bool {
    match feature {
        // llguidance keeps ten times a remainder in 32 bits.
        feature::MULTIPLE_OF => number > 1e8,
        // llama.cpp allocates without end if the valid number nearest to zero has 16 digits.
        feature::MINIMUM | feature::EXCLUSIVE_MINIMUM if number >= 1e15 => true,
        feature::MAXIMUM | feature::EXCLUSIVE_MAXIMUM if number <= -1e15 => true,
        // llguidance keeps a bound as a float.
        _ => number.abs() >= (1u64 << 53) as f64,
    }
}
