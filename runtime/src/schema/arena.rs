//! Owns the parts of a schema, so that one made at run time can use the same code as a constant.
//!
//! Shapes and plans refer to each other as `&'static`. For a type's schema that is true. For one made at run
//! time, it holds only while a [`Handle`] to it exists. So whatever keeps a part beyond one function call also
//! keeps a handle: an `OutputSchema`, a decoder's engine, a call's setup, and a request for corrections.
//! No part is ever given to users with a lifetime longer than a borrow of one of those.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use super::shape::Shape;

type Kept = dyn Any + Send + Sync;

pub(crate) struct Arena {
    /// Nothing is removed before the arena is dropped.
    parts: Mutex<Vec<Arc<Kept>>>,
    /// What has been derived from a shape, by the shape's address and its purpose.
    derived: RwLock<BTreeMap<(usize, Purpose), &'static Kept>>,
}

/// The things that are derived from a shape and kept.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Purpose {
    Plan,
    PlanWithinOpaque,
    Root,
    FieldList,
    RawJson,
    HasChoices,
    #[cfg(feature = "__client")]
    Corrections,
    #[cfg(feature = "__client")]
    List,
}

/// A shape, together with what keeps it alive.
#[derive(Clone)]
pub(crate) struct Handle {
    shape: &'static Shape,
    /// `None` for the shape of a type.
    owner: Option<Arc<Arena>>,
}

#[expect(
    unsafe_code,
    reason = "a lifetime parameter on plans would be invariant, and so would reach `Partial`"
)]
fn extend<T>(part: &Arc<T>) -> &'static T {
    // SAFETY: the value in an `Arc` never moves, and is not dropped while a clone exists. Both callers pass an
    // `Arc` that a handle owns, directly or through `parts`, and references are kept only beside a handle, as
    // the module's comment says. No part has a `Drop` that follows a reference to another part.
    unsafe { &*Arc::as_ptr(part) }
}

impl Arena {
    /// Holds what is derived from the program's types, whose number is bounded.
    pub fn of_program() -> &'static Self {
        static PROGRAM: Arena = Arena::new();
        &PROGRAM
    }

    const fn new() -> Self {
        Self {
            parts: Mutex::new(Vec::new()),
            derived: RwLock::new(BTreeMap::new()),
        }
    }

    pub fn keep<T: Any + Send + Sync>(&'static self, part: T) -> &'static T {
        let part = Arc::new(part);
        self.parts
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(part.clone());
        extend(&part)
    }

    pub fn text(&'static self, text: String) -> &'static str {
        if text.is_empty() { "" } else { self.keep(text) }
    }

    /// What `build` makes of `shape`, which is kept from its first use on.
    #[inline]
    pub fn derived<T: Any + Send + Sync>(
        &'static self,
        shape: &Shape,
        purpose: Purpose,
        build: impl FnOnce() -> T,
    ) -> &'static T {
        // A constant may have several addresses, which only costs a second entry.
        let key = (std::ptr::from_ref(shape).addr(), purpose);
        let known = self
            .derived
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .get(&key)
            .copied();
        let part = known.unwrap_or_else(|| {
            // It is built outside the lock, because building may ask for other parts.
            let built = build();
            *self
                .derived
                .write()
                .unwrap_or_else(PoisonError::into_inner)
                // If another thread was faster, its part is used, so that all callers get the same
                // one.
                .entry(key)
                .or_insert_with(|| self.keep(built))
        });
        part.downcast_ref().expect("each purpose has one type")
    }
}

impl Handle {
    pub const fn of_type(shape: &'static Shape) -> Self {
        Self { shape, owner: None }
    }

    /// A shape that `make` builds in an arena of its own. Its error must not refer to the arena.
    pub(super) fn make<E>(
        make: impl FnOnce(&'static Arena) -> Result<&'static Shape, E>,
    ) -> Result<Self, E> {
        let owner = Arc::new(Arena::new());
        Ok(Self {
            shape: make(extend(&owner))?,
            owner: Some(owner),
        })
    }

    /// A handle to another shape in the same arena.
    #[cfg(feature = "__client")]
    pub fn beside(&self, shape: &'static Shape) -> Self {
        Self {
            shape,
            owner: self.owner.clone(),
        }
    }

    #[inline]
    pub fn shape(&self) -> &'static Shape {
        self.shape
    }

    #[inline]
    pub fn arena(&self) -> &'static Arena {
        self.owner.as_ref().map_or(Arena::of_program(), extend)
    }

    pub fn is_of_type(&self) -> bool {
        self.owner.is_none()
    }
}
