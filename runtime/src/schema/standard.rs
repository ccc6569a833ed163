//! Shapes of the standard library's types.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::hash::{DefaultHasher, Hash};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::num::NonZero;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::shape::{Field, Hook, Kind, List, Noted, Object, Parsed, Scalar, Shape, Value};
use super::{Format, StructuredOutput};
use crate::decode::{BuildError, Reader};

macro_rules! scalar {
    ($type:ty, $json:literal, $value:expr $(, $text:literal)? $(; compared_as_written: $is:literal)?) => {
        impl StructuredOutput for $type {
            $(const IS_COMPARED_AS_WRITTEN: bool = $is;)?
            const SHAPE: &'static Shape = &Shape::new(Kind::Scalar(&Scalar {
                value: $value,
                keywords: concat!(r#""type":""#, $json, "\""),
                field_tail: Some(concat!($(r"\n", $text,)? r#"","type":""#, $json, "\"}")),
                text: concat!($($text)?),
            }));
        }
    };
}

scalar!((), "null", Value::Null);
scalar!(bool, "boolean", Value::Boolean);
scalar!(f32, "number", Value::Float { is_single: true });
scalar!(f64, "number", Value::Float { is_single: false });
// `a/b` and `a//b` are the same path.
scalar!(PathBuf, "string", Value::String);
scalar!(String, "string", Value::String; compared_as_written: true);
scalar!(Box<str>, "string", Value::String; compared_as_written: true);
scalar!(Rc<str>, "string", Value::String; compared_as_written: true);
scalar!(Arc<str>, "string", Value::String; compared_as_written: true);
scalar!(Cow<'_, str>, "string", Value::String; compared_as_written: true);

macro_rules! integers {
    ($($type:ty),+) => {$(
        scalar!(
            $type,
            "integer",
            Value::Integer { min: <$type>::MIN as i128, max: <$type>::MAX as u128, takes_zero: true };
            compared_as_written: true
        );
        scalar!(
            NonZero<$type>,
            "integer",
            Value::Integer { min: <$type>::MIN as i128, max: <$type>::MAX as u128, takes_zero: false },
            "Not zero."
        );
    )+};
}

integers!(
    u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize
);

/// Implements the trait for a type that is read from a string.
macro_rules! parsed {
    ($(<$parameter:ident: $bound:path>)? for $type:ty, $keywords:expr, $text:literal, $parsed:expr) => {
        impl$(<$parameter: $bound>)? $crate::StructuredOutput for $type
        where
            Self: serde::de::DeserializeOwned,
        {
            const SHAPE: &'static $crate::schema::Shape =
                &$crate::schema::Shape::new($crate::schema::Kind::Scalar(&$crate::schema::Scalar {
                    value: $crate::schema::Value::Parsed($crate::schema::Parsed {
                        hash: |reader, hasher| {
                            #[allow(unused_imports, reason = "only a type without `Hash` needs it")]
                            use $crate::schema::standard::Unhashable;
                            reader.build::<Self>().is_ok_and(|value| $crate::schema::standard::Hashed(value).feed(hasher))
                        },
                        ..$parsed
                    }),
                    keywords: concat!(r#""type":"string""#, $keywords),
                    field_tail: None,
                    text: $text,
                }));
        }
    };
}
#[allow(unused_imports, reason = "only optional features use it from outside")]
pub(super) use parsed;

impl Parsed {
    pub(super) const fn new(expected: &'static str, accepts: fn(&str) -> bool) -> Self {
        Self {
            expected,
            accepts,
            respell: None,
            hash: |_, _| false,
            is_decimal: false,
            is_json: false,
            can_be_copied: false,
            also_takes: super::Class::NONE,
        }
    }

    /// Lets it be `verbatim`.
    pub(super) const fn copied(self) -> Self {
        Self {
            can_be_copied: true,
            ..self
        }
    }
}

/// Its `feed` hashes a value if the type allows that. Otherwise method lookup finds [`Unhashable::feed`].
pub(super) struct Hashed<T>(pub T);

impl<T: Hash> Hashed<T> {
    pub fn feed(&self, hasher: &mut DefaultHasher) -> bool {
        self.0.hash(hasher);
        true
    }
}

#[cfg_attr(
    not(feature = "jiff"),
    expect(dead_code, reason = "only jiff's `Span` has no `Hash`")
)]
pub(super) trait Unhashable {
    fn feed(&self, _: &mut DefaultHasher) -> bool {
        false
    }
}

impl<T> Unhashable for Hashed<T> {}

fn parses<T: std::str::FromStr>(text: &str) -> bool {
    text.parse::<T>().is_ok()
}

parsed!(for char, "", "A single character.", Parsed::new("a single character", parses::<Self>).copied());
parsed!(for IpAddr, "", "An IPv4 or IPv6 address.", Parsed::new("an IP address", parses::<Self>).copied());
parsed!(for Ipv4Addr, r#","format":"ipv4""#, "", Parsed::new(Format::Ipv4.expected(), parses::<Self>).copied());
parsed!(for Ipv6Addr, r#","format":"ipv6""#, "", Parsed::new(Format::Ipv6.expected(), parses::<Self>).copied());

/// Implements the trait for types that hold a `T`.
macro_rules! holders {
    ($($([$($generics:tt)*])? for $type:ty => $shape:expr;)+) => {$(
        impl<T: StructuredOutput, $($($generics)*)?> StructuredOutput for $type
        where
            Self: DeserializeOwned,
        {
            const SHAPE: &'static Shape = $shape;
        }
    )+};
}

pub(super) const fn list(item: &'static Shape, length: Option<usize>) -> Shape {
    Shape::new(Kind::List(List {
        item,
        length,
        is_map: false,
        is_unordered: false,
    }))
}

const fn unordered(item: &'static Shape) -> Shape {
    Shape::new(Kind::List(List {
        item,
        length: None,
        is_map: false,
        is_unordered: true,
    }))
}

/// A collection would drop a repeated item, so only its own idea of equality finds them all.
const fn distinct(inner: &'static Shape, text: &'static str, hook: Hook) -> Shape {
    Shape::new(Kind::Noted(Noted {
        text,
        hook: Some(hook),
        ..Noted::around(inner)
    }))
}

/// `K` is what the collection `C` compares: a set's item, or a map's key.
fn keeps_every_item<C: DeserializeOwned + IntoIterator, K: StructuredOutput>(
    reader: Reader<'_, '_>,
    complaint: &str,
) -> Result<(), BuildError> {
    // This spares building the collection, which is built once more for the value.
    if K::IS_COMPARED_AS_WRITTEN && reader.has_distinct_scalars() {
        return Ok(());
    }
    // A set or a map drops repeats silently, so a repeat shows as a smaller count.
    let kept = reader.build::<C>()?.into_iter().count();
    if kept == reader.len() {
        Ok(())
    } else {
        Err(BuildError::ours(complaint))
    }
}

const fn set<C: DeserializeOwned + IntoIterator, K: StructuredOutput>(
    list: &'static Shape,
) -> Shape {
    distinct(list, "No item twice.", |reader| {
        keeps_every_item::<C, K>(reader, "expected no item twice, found a duplicate")
    })
}

holders! {
    for Option<T> => &Shape::new(Kind::Optional(T::SHAPE));
    for Box<T> => T::SHAPE;
    for Rc<T> => T::SHAPE;
    for Arc<T> => T::SHAPE;
    for Vec<T> => &list(T::SHAPE, None);
    for VecDeque<T> => Vec::<T>::SHAPE;
    for LinkedList<T> => Vec::<T>::SHAPE;
    for BinaryHeap<T> => &unordered(T::SHAPE);
    for Box<[T]> => Vec::<T>::SHAPE;
    for Rc<[T]> => Vec::<T>::SHAPE;
    for Arc<[T]> => Vec::<T>::SHAPE;
    [const N: usize] for [T; N] => &list(T::SHAPE, Some(N));
    for BTreeSet<T> => &set::<Self, T>(&unordered(T::SHAPE));
    [S] for HashSet<T, S> => &set::<Self, T>(&unordered(T::SHAPE));
}

impl<T: StructuredOutput + Clone> StructuredOutput for Cow<'_, T> {
    const SHAPE: &'static Shape = T::SHAPE;
}

impl<T: StructuredOutput + Clone> StructuredOutput for Cow<'_, [T]> {
    const SHAPE: &'static Shape = Vec::<T>::SHAPE;
}

/// A map that travels as a list of keys and values.
#[diagnostic::on_unimplemented(
    message = "`entries` needs a map, and `{Self}` is not one",
    label = "not a `HashMap` or `BTreeMap`",
    note = "for a map from another crate, add `schema_of = BTreeMap<Key, Value>`"
)]
pub trait Entries {
    /// The shape of the list.
    const SHAPE: &'static Shape;
}

struct Entry<K, V>(K, V);

impl<K: StructuredOutput, V: StructuredOutput> Entry<K, V> {
    const LIST: &'static Shape = &Shape::new(Kind::List(List {
        item: &Shape::new(Kind::Object(Object::with_keys(
            &[Field::bare("key", K::SHAPE), Field::bare("value", V::SHAPE)],
            r#""key","value""#,
        ))),
        length: None,
        is_map: true,
        is_unordered: true,
    }));
}

pub(super) const fn map<C: DeserializeOwned + IntoIterator, K: StructuredOutput>(
    list: &'static Shape,
) -> Shape {
    distinct(list, "No key twice.", |reader| {
        keeps_every_item::<C, K>(reader, "expected no key twice, found a duplicate")
    })
}

impl<K: StructuredOutput, V: StructuredOutput> Entries for BTreeMap<K, V>
where
    Self: DeserializeOwned,
{
    const SHAPE: &'static Shape = &map::<Self, K>(Entry::<K, V>::LIST);
}

impl<K: StructuredOutput, V: StructuredOutput, S> Entries for HashMap<K, V, S>
where
    Self: DeserializeOwned,
{
    const SHAPE: &'static Shape = &map::<Self, K>(Entry::<K, V>::LIST);
}

#[diagnostic::do_not_recommend]
impl<M: Entries> Entries for Option<M> {
    const SHAPE: &'static Shape = &Shape::new(Kind::Optional(M::SHAPE));
}

#[diagnostic::do_not_recommend]
impl<M: Entries> Entries for Vec<M> {
    const SHAPE: &'static Shape = &list(M::SHAPE, None);
}

/// A type that serde fills in when its key is absent, with no attribute.
#[diagnostic::on_unimplemented(
    message = "serde cannot fill in a skipped `{Self}`",
    label = "needs a default",
    note = "add `#[serde(default)]` to the field, or make it an `Option`"
)]
pub trait Skippable {
    /// Naming this is what checks the bound.
    const PROBLEM: Option<super::Message> = None;
}

#[diagnostic::do_not_recommend]
impl<T> Skippable for Option<T> {}
