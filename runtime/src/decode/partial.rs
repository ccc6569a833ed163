//! Typed views of a value that is still arriving.

use std::borrow::Cow;
use std::collections::{BTreeSet, BinaryHeap, HashSet, LinkedList, VecDeque};
use std::fmt;
use std::marker::PhantomData;
use std::rc::Rc;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Serialize, Serializer};

use super::Cursor;
use super::tree::{Node, Status};
use crate::schema::{Cited, printable};

/// What has arrived of a `T`. It borrows the decoder, and costs nothing to make or copy.
///
/// Free text grows, and never shows half an escape. Numbers, labels, dates and other formats
/// appear only when complete. It serialises as the JSON so far, without the fields that have not
/// begun.
///
/// ```
/// #[strictly::structured_output]
/// #[derive(serde::Deserialize)]
/// struct Order {
///     /// Who ordered.
///     customer: String,
///     /// How many of each article.
///     counts: Vec<u32>,
/// }
///
/// let mut decoder = strictly::Decoder::<Order>::new();
/// decoder.push(r#"{"customer": "Acme", "counts": [12, 3"#)?;
///
/// let order = decoder.partial().fields();
/// assert_eq!(order.customer.value().as_deref(), Some("Acme"));
/// assert!(!order.counts.is_complete());
/// assert_eq!(order.counts.items().map(|count| count.value()).collect::<Vec<_>>(), [Some(12)]);
/// # Ok::<(), strictly::DecodeError>(())
/// ```
pub struct Partial<'a, T: ?Sized> {
    pub(crate) cursor: Cursor<'a>,
    output: PhantomData<fn(&T)>,
}

impl<'a, T: ?Sized> Partial<'a, T> {
    #[doc(hidden)]
    #[inline]
    pub fn new(cursor: Cursor<'a>) -> Self {
        Self {
            cursor,
            output: PhantomData,
        }
    }

    /// Whether anything of it has arrived that can be shown.
    #[inline]
    pub fn is_started(self) -> bool {
        self.cursor.is_started()
    }

    /// Whether all of it has arrived, valid or not.
    #[inline]
    pub fn is_complete(self) -> bool {
        self.cursor.status() != Status::Open
    }

    /// Whether it is known to be `None`.
    #[inline]
    pub fn is_null(self) -> bool {
        matches!(self.cursor.node, Node::Null | Node::Omitted(_))
    }

    /// The real value, once this part is complete and valid. Each call builds it anew.
    ///
    /// The reply as a whole can still fail, and then be asked for again. A part that holds a [`Cited`] whose
    /// quote is in the source more than once has no value until the reply has ended, which decides the span.
    #[inline]
    pub fn value(self) -> Option<T>
    where
        T: DeserializeOwned + Sized,
    {
        let is_final = self.cursor.status() == Status::Valid && !self.cursor.has_unsettled_span();
        is_final.then(|| self.cursor.build().ok()).flatten()
    }

    /// A string's text so far.
    #[inline]
    pub fn text(self) -> Option<&'a str>
    where
        T: HasText,
    {
        self.cursor.text()
    }

    /// A view with a `Partial` for each field, under the field's name and with its visibility.
    ///
    /// A newtype has `.0`. An enum has a field named as each variant: a `bool` for a unit variant,
    /// and otherwise an `Option` of the variant's view.
    #[inline]
    pub fn fields(self) -> T::Fields<'a>
    where
        T: HasFields,
    {
        T::fields(self.cursor)
    }

    /// A list's items so far. Taking the length, or any one item, takes constant time.
    #[inline]
    pub fn items(
        self,
    ) -> impl DoubleEndedIterator<Item = Partial<'a, T::Item>> + ExactSizeIterator + Clone + use<'a, T>
    where
        T: HasItems,
    {
        Items {
            list: self.cursor,
            indices: 0..self.cursor.len(),
            output: PhantomData,
        }
    }
}

impl<T: ?Sized> Clone for Partial<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Partial<'_, T> {}

impl<T: ?Sized> Serialize for Partial<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.cursor.serialize(serializer)
    }
}

impl<T: ?Sized> fmt::Debug for Partial<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // JSON leaves the control characters above ASCII as they are.
        f.write_str(&printable(&self.cursor.canonical(), usize::MAX))
    }
}

/// `Map` would make `nth` and `last` walk the list.
struct Items<'a, T> {
    list: Cursor<'a>,
    indices: std::ops::Range<usize>,
    output: PhantomData<fn(&T)>,
}

impl<T> Clone for Items<'_, T> {
    fn clone(&self) -> Self {
        Self {
            indices: self.indices.clone(),
            ..*self
        }
    }
}

impl<'a, T> Iterator for Items<'a, T> {
    type Item = Partial<'a, T>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.nth(0)
    }

    #[inline]
    fn nth(&mut self, skipped: usize) -> Option<Self::Item> {
        self.indices
            .nth(skipped)
            .map(|index| Partial::new(self.list.item(index)))
    }

    #[inline]
    fn last(mut self) -> Option<Self::Item> {
        self.next_back()
    }

    #[inline]
    fn count(self) -> usize {
        self.indices.len()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.indices.size_hint()
    }
}

impl<T> DoubleEndedIterator for Items<'_, T> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        self.indices
            .next_back()
            .map(|index| Partial::new(self.list.item(index)))
    }
}

impl<T> ExactSizeIterator for Items<'_, T> {}

/// A type whose [`Partial`] has [`fields`](Partial::fields): one with `#[structured_output]`,
/// also behind `Option` and pointers.
pub trait HasFields {
    /// The generated view.
    type Fields<'a>;

    #[doc(hidden)]
    fn fields(cursor: Cursor<'_>) -> Self::Fields<'_>;
}

/// A type whose [`Partial`] has [`items`](Partial::items): a list or a set, also behind `Option`
/// and pointers.
pub trait HasItems {
    /// What the list holds.
    type Item;
}

/// A type whose [`Partial`] has [`text`](Partial::text): a string, also behind `Option` and pointers.
pub trait HasText {}

/// What has arrived of a [`Cited`].
#[derive(Debug)]
#[non_exhaustive]
pub struct CitedFields<'a, T> {
    /// The quote so far.
    pub quote: Partial<'a, String>,
    /// The value so far.
    pub value: Partial<'a, T>,
}

impl<T> HasFields for Cited<T> {
    type Fields<'a> = CitedFields<'a, T>;

    fn fields(cursor: Cursor<'_>) -> Self::Fields<'_> {
        CitedFields {
            quote: Partial::new(cursor.member(0)),
            value: Partial::new(cursor.member(1)),
        }
    }
}

impl HasText for String {}
impl HasText for str {}

macro_rules! lists {
    ($($([$($generics:tt)*])? for $list:ty),+) => {$(
        impl<T, $($($generics)*)?> HasItems for $list {
            type Item = T;
        }
    )+};
}

lists!(for Vec<T>, for [T], for VecDeque<T>, for LinkedList<T>, for BinaryHeap<T>, for BTreeSet<T>);
lists!([S] for HashSet<T, S>, [const N: usize] for [T; N]);

macro_rules! see_through {
    ($($holder:ty where [$($bound:tt)*]),+) => {$(
        impl<T: HasFields + $($bound)*> HasFields for $holder {
            type Fields<'a> = T::Fields<'a>;

            #[inline]
            fn fields(cursor: Cursor<'_>) -> T::Fields<'_> {
                T::fields(cursor)
            }
        }

        impl<T: HasItems + $($bound)*> HasItems for $holder {
            type Item = T::Item;
        }

        impl<T: HasText + $($bound)*> HasText for $holder {}
    )+};
}

see_through!(Option<T> where [], Box<T> where [?Sized], Rc<T> where [?Sized], Arc<T> where [?Sized]);
see_through!(Cow<'_, T> where [ToOwned + ?Sized]);
