//! The constraints on a number.

use std::ops::RangeInclusive;

use super::bounds::{Bounds, Rounded};
use super::{Breach, is_within};
use crate::decode::exact::{Exact, loses_digits};
use crate::decode::tree::Node;
use crate::schema::{Requirement, Value};

pub(in crate::decode) struct NumberChecks {
    value: &'static Value,
    bounds: Bounds,
    /// Integers that are valid with no further look.
    sure_integers: RangeInclusive<i64>,
    /// Floats that are valid with no further look.
    sure_floats: RangeInclusive<f64>,
    pub is_float: bool,
    /// A number that is written as an integer is given as one, although a fraction is valid too.
    pub keeps_integers: bool,
}

impl NumberChecks {
    pub fn new(value: &'static Value, requirements: &[Requirement]) -> Self {
        // Within this, a float holds each integer, and comparing with a rounded bound is exact.
        const EXACT: f64 = (1u64 << 52) as f64;
        const EMPTY: (f64, f64) = (1.0, 0.0);

        let bounds = Bounds::new(requirements);
        // The sure range starts as that of the type, and each bound narrows it.
        let (mut low, mut high) = match *value {
            Value::Integer {
                min,
                max,
                takes_zero: true,
            } => ((min as f64).max(-EXACT), (max as f64).min(EXACT)),
            // A range cannot leave out zero, so a non-zero type is sure only of positive numbers.
            Value::Integer { max, .. } => (1.0, (max as f64).min(EXACT)),
            Value::Float { is_single: false } | Value::Number => (-EXACT, EXACT),
            // An `f32` must be rounded from its digits, which the shortcut does not do.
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

    /// The value of `number`, which is written as `text`, or else all that is wrong with it.
    pub fn read(&self, text: &str, number: &Exact) -> Result<Number, Vec<Breach>> {
        let out_of_range = |expected: String| vec![Breach::new(expected, "one outside that range")];
        let (read, rounded) = match *self.value {
            // `3.0` and `3e2` are whole, and so count as integers.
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
            // A number of no fixed type stays an integer if it was written as one.
            Value::Number if let Ok(integer) = text.parse::<u64>() => {
                (Number::Node(Node::U64(integer)), None)
            }
            Value::Number if let Ok(integer) = text.parse::<i64>() => {
                (Number::Node(Node::I64(integer)), None)
            }
            // A float would silently round an integer such as 123456789012345678901.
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
            // The magnitude of `i64::MIN` does not fit an `i64`, so the negation has to wrap.
            (true, Ok(small)) if small <= 1 << 63 => {
                Self::Node(Node::I64(small.cast_signed().wrapping_neg()))
            }
            _ => Self::Wide(format!("{}{magnitude}", if is_negative { "-" } else { "" })),
        }
    }
}
