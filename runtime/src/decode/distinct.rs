//! `unique_items` by the items' own `Eq` or `Ord`, which can call two spellings the same value.
//!
//! Generated code calls `(&&&Distinct(&list)).check()`. Method lookup takes off one `&` at a time,
//! and so finds the first of these three traits that the field's type allows.

use std::collections::{BTreeSet, BinaryHeap, HashSet, LinkedList, VecDeque};
use std::hash::Hash;
use std::rc::Rc;
use std::sync::Arc;

use super::BuildError;

/// A field's value, to be checked.
pub struct Distinct<'a, L>(pub &'a L);

/// For items that can be hashed.
pub trait ByEquality {
    /// Objects to an item that comes twice.
    fn check(&self) -> Result<(), BuildError>;
}

/// For items that can be sorted.
pub trait ByOrder {
    /// Objects to an item that comes twice.
    fn check(&self) -> Result<(), BuildError>;
}

/// For all other types, whose items only the parser compares.
pub trait ByNothing {
    /// Never objects.
    fn check(&self) -> Result<(), BuildError> {
        Ok(())
    }
}

impl<L: List<Item: Hash + Eq>> ByEquality for &&Distinct<'_, L> {
    fn check(&self) -> Result<(), BuildError> {
        let mut seen = HashSet::new();
        verdict(self.0.items().all(|item| seen.insert(item)))
    }
}

impl<L: List<Item: Ord>> ByOrder for &Distinct<'_, L> {
    fn check(&self) -> Result<(), BuildError> {
        let mut seen = BTreeSet::new();
        verdict(self.0.items().all(|item| seen.insert(item)))
    }
}

impl<L> ByNothing for Distinct<'_, L> {}

fn verdict(are_distinct: bool) -> Result<(), BuildError> {
    if are_distinct {
        Ok(())
    } else {
        Err(BuildError::ours(
            "expected no item twice, found a duplicate",
        ))
    }
}

/// A list, also behind an `Option` or a pointer.
pub trait List {
    type Item;

    fn items(&self) -> impl Iterator<Item = &Self::Item>;
}

macro_rules! lists {
    ($($([$($generics:tt)*])? for $list:ty),+) => {$(
        impl<T, $($($generics)*)?> List for $list {
            type Item = T;

            fn items(&self) -> impl Iterator<Item = &T> {
                self.iter()
            }
        }
    )+};
}

lists!(for Vec<T>, for [T], for VecDeque<T>, for LinkedList<T>, for BinaryHeap<T>, [const N: usize] for [T; N]);

macro_rules! pointers {
    ($($pointer:ident),+) => {$(
        impl<L: List + ?Sized> List for $pointer<L> {
            type Item = L::Item;

            fn items(&self) -> impl Iterator<Item = &L::Item> {
                L::items(self)
            }
        }
    )+};
}

pointers!(Box, Rc, Arc);

impl<L: List> List for Option<L> {
    type Item = L::Item;

    fn items(&self) -> impl Iterator<Item = &L::Item> {
        self.iter().flat_map(L::items)
    }
}
