//! The constraints on a list.

use std::ops::RangeInclusive;

use super::{Breach, count_breach};
use crate::schema::Requirement;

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
