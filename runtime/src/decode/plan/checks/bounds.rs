//! The bounds on a number, which also apply to a decimal that is written as a string.

use std::cmp::Ordering;

use super::Breach;
use crate::decode::exact::Exact;
use crate::schema::{Bound, Requirement};

/// Each requirement on a number, with its bound as it is written and as an exact value.
pub(super) struct Bounds(pub Vec<(Requirement, Bound, Exact)>);

/// A float as the user gets it. Bounds must hold for that, and not for the digits in the reply.
#[derive(Clone, Copy)]
pub(super) enum Rounded {
    Single(f32),
    Double(f64),
}

impl Bounds {
    pub fn new(requirements: &[Requirement]) -> Self {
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

    pub fn breaches(&self, number: &Exact, rounded: Option<Rounded>) -> Vec<Breach> {
        let breaches = self.0.iter().filter_map(|(requirement, bound, exact)| {
            // `0.99999999999` is below 1, but as an `f32` it is 1, which an exclusive maximum of 1
            // forbids.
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
                // This goes by the digits, since as floats 0.3 is no multiple of 0.1.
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
