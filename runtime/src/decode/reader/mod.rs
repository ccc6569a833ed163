//! Hands a finished, valid tree to serde.
//!
//! Each method calls only the visitor method that its hint asks for, which keeps the code that is
//! generated for each user type small.

mod access;

use serde::de::{self, DeserializeOwned, Deserializer, Expected, Unexpected, Visitor};

use access::{Fields, Items, PresentFields, Variant};

use super::build_error::BuildError;
use super::plan::Object;
use super::tree::{Node, Packing, Span, Tree, float};

/// A tree and the text that its spans point into. A reader holds both through one pointer, which
/// keeps it small.
pub(super) struct ParsedReply<'a> {
    pub reply: &'a str,
    pub tree: &'a Tree,
}

/// A serde `Deserializer` for one value of a reply.
///
/// `'a` is the lifetime of the reply's text, and `'n` that of the node, which may be a temporary
/// copy.
#[derive(Clone, Copy)]
pub struct Reader<'a, 'n> {
    parsed: &'a ParsedReply<'a>,
    node: &'n Node,
}

/// The keys and values that serde is shown of an object, if they differ from those in the tree.
type Rearranged = (Vec<&'static str>, Vec<Node>);

impl<'a, 'n> Reader<'a, 'n> {
    #[inline]
    pub(super) fn new(parsed: &'a ParsedReply<'a>, node: &'n Node) -> Self {
        Self { parsed, node }
    }

    pub fn build<T: DeserializeOwned>(self) -> Result<T, BuildError> {
        T::deserialize(self)
    }

    /// Whether a short list surely has no string or integer twice. Of a map, the keys are compared.
    pub(crate) fn has_distinct_scalars(self) -> bool {
        // Each item is compared with all before it, which is quick only for a few.
        const MOST_ITEMS: usize = 16;
        let is_map = matches!(self.node, Node::List { traits, .. } if traits.is_map());
        let scalar = |item: &'a Node| match self.parsed.tree.children(item) {
            [key, ..] if is_map => key,
            _ => item,
        };
        let differ = |one: &'a Node, other: &'a Node| match (*scalar(one), *scalar(other)) {
            (Node::Text(one, _), Node::Text(other, _)) => {
                one.len() != other.len() || self.spanned(one) != self.spanned(other)
            }
            (Node::U64(one), Node::U64(other)) => one != other,
            _ => false,
        };
        let items = self.children();
        items.len() <= MOST_ITEMS
            && (1..items.len()).all(|end| items[..end].iter().all(|item| differ(item, &items[end])))
    }

    /// How many items a list has.
    pub(crate) fn len(self) -> usize {
        self.children().len()
    }

    #[inline]
    fn spanned(self, span: Span) -> &'a str {
        span.of(self.parsed.reply, &self.parsed.tree.copied)
    }

    #[inline]
    fn children(self) -> &'a [Node] {
        self.parsed.tree.children(self.node)
    }

    #[inline]
    fn text(self) -> Option<&'a str> {
        match *self.node {
            Node::Text(span, _) => span.get(self.parsed.reply, &self.parsed.tree.copied),
            _ => self.other_text(),
        }
    }

    /// The text of a label, or the spelling of a string that was made for serde.
    fn other_text(self) -> Option<&'a str> {
        match *self.node {
            Node::Label(labels, index) => Some(labels.names.get(index as usize)),
            Node::Respelled { written, len } => Some(self.spanned(written.followed_by(len))),
            _ => None,
        }
    }

    /// `is_buffered` says that serde copies the object, to try one variant after another on it.
    #[inline]
    fn visit_fields<V: Visitor<'a>>(
        self,
        visitor: V,
        is_buffered: bool,
    ) -> Result<V::Value, BuildError> {
        let Node::Object {
            object, packing, ..
        } = *self.node
        else {
            return Err(Self::mismatch(&visitor));
        };
        let is_steered = is_buffered && object.steering.is_needed();
        let rearranged;
        let (keys, values) = if packing == Packing::NONE && !is_steered {
            (&object.built_keys[..], self.children())
        } else {
            rearranged = self.rearrange(object, packing, is_steered);
            (&rearranged.0[..], &rearranged.1[..])
        };
        visitor.visit_map(Fields {
            parsed: self.parsed,
            keys,
            values,
            next: 0,
        })
    }

    /// Lists the fields of an object that is packed, or that must steer serde to its variant.
    #[cold]
    fn rearrange(self, object: &'static Object, packing: Packing, is_steered: bool) -> Rearranged {
        let fields = object
            .built_keys
            .iter()
            .zip(packing.unpack(self.children()))
            .enumerate();
        // serde's buffers would take more room for a row of nulls than the whole reply does.
        let shown = fields.filter(|(index, (_, node))| {
            node.is_some() || !object.fields[*index].is_none_if_absent
        });
        let mut shown: Vec<_> = shown
            .map(|(_, (&key, node))| (key, node.unwrap_or(Node::Null)))
            .collect();
        if is_steered {
            // The sort is stable, so it only moves the late keys to the end.
            shown.sort_by_key(|(key, _)| object.steering.late_keys.contains(key));
            shown.splice(
                ..0,
                object.steering.decoys.iter().map(|&key| (key, Node::Decoy)),
            );
        }
        shown.into_iter().unzip()
    }

    #[inline]
    fn items(self) -> Items<'a> {
        Items {
            parsed: self.parsed,
            rest: self.children().iter(),
            value: &Node::Missing,
        }
    }

    #[cold]
    fn mismatch(expected: &dyn Expected) -> BuildError {
        de::Error::invalid_type(Unexpected::Other("value"), expected)
    }
}

macro_rules! numbers {
    ($($method:ident)+) => {$(
        #[inline]
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, BuildError> {
            match *self.node {
                Node::U64(value) => visitor.visit_u64(value),
                Node::I64(value) => visitor.visit_i64(value),
                Node::F64(value) => visitor.visit_f64(value),
                _ => self.deserialize_any(visitor),
            }
        }
    )+};
}

macro_rules! strings {
    ($($method:ident)+) => {$(
        #[inline]
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, BuildError> {
            match self.text() {
                Some(text) => visitor.visit_borrowed_str(text),
                None => Err(Self::mismatch(&visitor)),
            }
        }
    )+};
}

impl<'a> Deserializer<'a> for Reader<'a, '_> {
    type Error = BuildError;

    #[inline]
    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, BuildError> {
        match *self.node {
            Node::Missing | Node::Invalid(_) => Err(Self::mismatch(&visitor)),
            Node::Null | Node::Omitted(_) => visitor.visit_unit(),
            // These bytes are not UTF-8, so not even a string type can read them.
            Node::Decoy => visitor.visit_borrowed_bytes(b"\xFF"),
            Node::Boolean(value) => visitor.visit_bool(value),
            Node::U64(value) => visitor.visit_u64(value),
            Node::I64(value) => visitor.visit_i64(value),
            Node::F32(value) => visitor.visit_f32(value),
            Node::F64(value) => visitor.visit_f64(value),
            Node::Digits {
                written,
                is_single: true,
            } => visitor.visit_f32(float(self.spanned(written))),
            Node::Digits {
                written,
                is_single: false,
            } => visitor.visit_f64(float(self.spanned(written))),
            Node::Wide(digits) => match self.spanned(digits).parse() {
                Ok(unsigned) => visitor.visit_u128(unsigned),
                Err(_) => {
                    visitor.visit_i128(self.spanned(digits).parse().map_err(de::Error::custom)?)
                }
            },
            Node::Text(..) | Node::Label(..) | Node::Respelled { .. } => {
                self.deserialize_str(visitor)
            }
            // An optional field of a run-time schema has no key in the value if it was not given.
            Node::Object {
                object, packing, ..
            } if object.leaves_out => {
                let fields = object
                    .built_keys
                    .iter()
                    .zip(packing.unpack(self.children()))
                    .zip(&object.fields);
                let present = fields.filter_map(|((&key, node), field)| {
                    Some((
                        key,
                        node.or_else(|| (!field.get().is_left_out).then_some(Node::Null))?,
                    ))
                });
                visitor.visit_map(PresentFields {
                    parsed: self.parsed,
                    rest: present,
                    value: Node::Missing,
                })
            }
            Node::Object { .. } => self.visit_fields(visitor, true),
            Node::List { traits, .. } if traits.is_map() => visitor.visit_map(self.items()),
            Node::List { .. } => self.deserialize_seq(visitor),
        }
    }

    numbers!(deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_f64);
    numbers!(deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64);
    strings!(deserialize_char deserialize_str deserialize_string deserialize_identifier);

    #[inline]
    fn deserialize_bool<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, BuildError> {
        match *self.node {
            Node::Boolean(value) => visitor.visit_bool(value),
            _ => Err(Self::mismatch(&visitor)),
        }
    }

    #[inline]
    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, BuildError> {
        match self.node {
            Node::Null | Node::Omitted(_) => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'a>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, BuildError> {
        visitor.visit_newtype_struct(self)
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, BuildError> {
        if !matches!(self.node, Node::List { traits, .. } if !traits.is_map()) {
            return Err(Self::mismatch(&visitor));
        }
        let mut items = self.items();
        let value = visitor.visit_seq(&mut items)?;
        // A visitor that stops early, as that of a tuple does, would silently drop the rest.
        match items.rest.len() {
            0 => Ok(value),
            _ => Err(BuildError::ours(
                "expected fewer items, found more than the type holds",
            )),
        }
    }

    fn deserialize_tuple<V: Visitor<'a>>(
        self,
        _: usize,
        visitor: V,
    ) -> Result<V::Value, BuildError> {
        self.deserialize_seq(visitor)
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, BuildError> {
        self.visit_fields(visitor, false)
    }

    fn deserialize_map<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, BuildError> {
        match self.node {
            Node::List { traits, .. } if traits.is_map() => visitor.visit_map(self.items()),
            _ => self.visit_fields(visitor, false),
        }
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'a>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, BuildError> {
        visitor.visit_enum(match (self.text(), self.node) {
            // A variant without data is written as `"Stop"`, and one with data as `{"Move":3}`.
            (Some(name), _) => Variant {
                name,
                content: Reader::new(self.parsed, &Node::Null),
            },
            (_, Node::Object { object, .. }) if object.fields.len() == 1 => Variant {
                name: object.keys.get(0),
                content: Reader::new(self.parsed, &self.children()[0]),
            },
            _ => {
                return Err(BuildError::ours(
                    "expected an enum, found another kind of value",
                ));
            }
        })
    }

    /// serde asks this for a key that the type does not have, whose value would be lost.
    fn deserialize_ignored_any<V: Visitor<'a>>(self, _: V) -> Result<V::Value, BuildError> {
        Err(BuildError::ours(
            "the type's `Deserialize` ignores a value that its schema asks for",
        ))
    }

    serde::forward_to_deserialize_any! {
        <W: Visitor<'a>>
        i128 u128 f32 bytes byte_buf unit unit_struct tuple_struct
    }
}
