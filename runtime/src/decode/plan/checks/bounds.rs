//! The bounds on a number, which also apply to a decimal that is written as a string.

use std::cmp::Ordering;

use super::Breach;
use crate::decode::exact::Exact;
use crate::schema::{Bound, Requirement};

pub(super) struct Bounds(pub Vec<(Requirement, Bound, Exact)>);

/// Bounds hold for a float as the user gets it, after rounding.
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
