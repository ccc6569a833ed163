//! Hands a finished, valid tree to serde.
//!
//! Each method calls only the visitor method that its hint asks for, which keeps the code that is
//! generated for each user type small.

use std::fmt::{self, Display};

use serde::de::value::BorrowedStrDeserializer;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Expected, Unexpected, Visitor};

use super::plan::Names;
use super::tree::{Node, Span};

pub(super) struct Source<'a> {
    pub reply: &'a str,
    pub copied: &'a str,
    pub nodes: &'a [Node],
}

#[derive(Clone, Copy)]
pub struct Reader<'a> {
    source: &'a Source<'a>,
    node: &'a Node,
}

impl<'a> Reader<'a> {
    #[inline]
    pub(super) fn new(source: &'a Source<'a>, node: &'a Node) -> Self {
        Self { source, node }
    }

    pub fn read<T: DeserializeOwned>(self) -> Result<T, String> {
        Ok(T::deserialize(self)?)
    }

    pub(crate) fn len(self) -> usize {
        self.children().len()
    }

    #[inline]
    fn spanned(self, span: Span) -> &'a str {
        span.of(self.source.reply, self.source.copied)
    }

    #[inline]
    fn children(self) -> &'a [Node] {
        let (first, len) = match *self.node {
            Node::Object { object, first, .. } => (first as usize, object.fields.len()),
            Node::List { first, len, .. } => (first as usize, len as usize),
            _ => return &[],
        };
        // An empty one may begin in spare room that has since been given back.
        self.source.nodes.get(first..first + len).unwrap_or_default()
    }

    #[inline]
    fn text(self) -> Option<&'a str> {
        match *self.node {
            Node::Text(span, _) => Some(self.spanned(span)),
            Node::Label(labels, index) => Some(labels.names.get(index as usize)),
            Node::Respelled { written, len } => Some(self.spanned(written.followed_by(len))),
            _ => None,
        }
    }

    #[inline]
    fn fields(self) -> Option<Fields<'a>> {
        match *self.node {
            Node::Object { object, .. } => {
                Some(Fields { source: self.source, keys: &object.keys, values: self.children(), next: 0 })
            }
            _ => None,
        }
    }

    #[inline]
    fn items(self) -> Items<'a> {
        Items { source: self.source, rest: self.children().iter(), value: &Node::Missing }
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

impl<'a> Deserializer<'a> for Reader<'a> {
    type Error = BuildError;

    #[inline]
    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, BuildError> {
        match *self.node {
            Node::Missing | Node::Invalid(_) => Err(Self::mismatch(&visitor)),
            Node::Null => visitor.visit_unit(),
            Node::Boolean(value) => visitor.visit_bool(value),
            Node::U64(value) => visitor.visit_u64(value),
            Node::I64(value) => visitor.visit_i64(value),
            Node::F32(value) => visitor.visit_f32(value),
            Node::F64(value) => visitor.visit_f64(value),
            Node::Wide(digits) => match self.spanned(digits).parse() {
                Ok(unsigned) => visitor.visit_u128(unsigned),
                Err(_) => visitor.visit_i128(self.spanned(digits).parse().map_err(de::Error::custom)?),
            },
            Node::Text(..) | Node::Label(..) | Node::Respelled { .. } => self.deserialize_str(visitor),
            Node::Object { .. } => self.deserialize_struct("", &[], visitor),
            Node::List { is_map: true, .. } => visitor.visit_map(self.items()),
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
            Node::Null => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Result<V::Value, BuildError> {
        visitor.visit_newtype_struct(self)
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, BuildError> {
        let Node::List { is_map: false, .. } = self.node else { return Err(Self::mismatch(&visitor)) };
        let mut items = self.items();
        let value = visitor.visit_seq(&mut items)?;
        match items.rest.len() {
            0 => Ok(value),
            _ => Err(de::Error::custom("expected fewer items, found more than the type holds")),
        }
    }

    fn deserialize_tuple<V: Visitor<'a>>(self, _: usize, visitor: V) -> Result<V::Value, BuildError> {
        self.deserialize_seq(visitor)
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, BuildError> {
        match self.fields() {
            Some(fields) => visitor.visit_map(fields),
            None => Err(Self::mismatch(&visitor)),
        }
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, BuildError> {
        visitor.visit_enum(match (self.text(), self.fields()) {
            (Some(name), _) => Variant { name, content: Self { node: &Node::Null, ..self } },
            (_, Some(Fields { keys, values: [node], .. })) => {
                Variant { name: keys.get(0), content: Self { node, ..self } }
            }
            _ => return Err(de::Error::custom("expected an enum, found another kind of value")),
        })
    }

    /// serde asks this for a key that the type does not have, whose value would be lost.
    fn deserialize_ignored_any<V: Visitor<'a>>(self, _: V) -> Result<V::Value, BuildError> {
        Err(de::Error::custom("the type's `Deserialize` ignores a value that its schema asks for"))
    }

    serde::forward_to_deserialize_any! {
        <W: Visitor<'a>>
        i128 u128 f32 bytes byte_buf unit unit_struct tuple_struct map
    }
}

struct Fields<'a> {
    source: &'a Source<'a>,
    keys: &'static Names,
    values: &'a [Node],
    next: usize,
}

impl<'a> de::MapAccess<'a> for Fields<'a> {
    type Error = BuildError;

    #[inline]
    fn next_key_seed<K: DeserializeSeed<'a>>(&mut self, seed: K) -> Result<Option<K::Value>, BuildError> {
        if self.next >= self.values.len() {
            return Ok(None);
        }
        seed.deserialize(BorrowedStrDeserializer::new(self.keys.get(self.next))).map(Some)
    }

    #[inline]
    fn next_value_seed<V: DeserializeSeed<'a>>(&mut self, seed: V) -> Result<V::Value, BuildError> {
        let node = self.values.get(self.next).unwrap_or(&Node::Missing);
        self.next += 1;
        seed.deserialize(Reader::new(self.source, node))
    }

    /// It sizes the buffer of a tagged enum, which keeps every field but the tag.
    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(self.values.len().saturating_sub(self.next + 1))
    }
}

struct Items<'a> {
    source: &'a Source<'a>,
    rest: std::slice::Iter<'a, Node>,
    /// The value of the entry whose key was just read.
    value: &'a Node,
}

impl<'a> de::SeqAccess<'a> for Items<'a> {
    type Error = BuildError;

    #[inline]
    fn next_element_seed<T: DeserializeSeed<'a>>(&mut self, seed: T) -> Result<Option<T::Value>, BuildError> {
        match self.rest.next() {
            Some(node) => seed.deserialize(Reader::new(self.source, node)).map(Some),
            None => Ok(None),
        }
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(self.rest.len())
    }
}

impl<'a> de::MapAccess<'a> for Items<'a> {
    type Error = BuildError;

    fn next_key_seed<K: DeserializeSeed<'a>>(&mut self, seed: K) -> Result<Option<K::Value>, BuildError> {
        let Some([key, value]) = self.rest.next().map(|entry| Reader::new(self.source, entry).children()) else {
            return Ok(None);
        };
        self.value = value;
        seed.deserialize(Reader::new(self.source, key)).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'a>>(&mut self, seed: V) -> Result<V::Value, BuildError> {
        seed.deserialize(Reader::new(self.source, self.value))
    }
}

struct Variant<'a> {
    name: &'a str,
    content: Reader<'a>,
}

impl<'a> de::EnumAccess<'a> for Variant<'a> {
    type Error = BuildError;
    type Variant = Reader<'a>;

    #[inline]
    fn variant_seed<V: DeserializeSeed<'a>>(self, seed: V) -> Result<(V::Value, Reader<'a>), BuildError> {
        Ok((seed.deserialize(BorrowedStrDeserializer::<BuildError>::new(self.name))?, self.content))
    }
}

impl<'a> de::VariantAccess<'a> for Reader<'a> {
    type Error = BuildError;

    #[inline]
    fn unit_variant(self) -> Result<(), BuildError> {
        match self.node {
            Node::Null => Ok(()),
            _ => Err(Self::mismatch(&"a variant without data")),
        }
    }

    fn newtype_variant_seed<T: DeserializeSeed<'a>>(self, seed: T) -> Result<T::Value, BuildError> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'a>>(self, _: usize, visitor: V) -> Result<V::Value, BuildError> {
        self.deserialize_seq(visitor)
    }

    fn struct_variant<V: Visitor<'a>>(self, _: &[&str], visitor: V) -> Result<V::Value, BuildError> {
        self.deserialize_struct("", &[], visitor)
    }
}

/// What a `Deserialize` objects to. serde's own messages quote the value; these do not.
#[derive(Debug)]
#[expect(clippy::box_collection, reason = "one word keeps every `Result` on the hot path small")]
pub struct BuildError(Box<String>);

impl de::Error for BuildError {
    #[cold]
    fn custom<T: Display>(message: T) -> Self {
        Self(Box::new(message.to_string()))
    }

    fn invalid_type(_: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::custom(format_args!("expected {expected}, found another kind of value"))
    }

    fn invalid_value(_: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::custom(format_args!("expected {expected}, found another value"))
    }

    fn unknown_variant(_: &str, expected: &'static [&'static str]) -> Self {
        Self::custom(format_args!("expected {}, found another string", super::plan::one_of(expected.iter().copied())))
    }
}

impl Display for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for BuildError {}

impl From<BuildError> for String {
    fn from(error: BuildError) -> Self {
        *error.0
    }
}

/// Fixes the type that a `deserialize_with` function gives.
pub fn read_with<T>(result: Result<T, BuildError>) -> Result<T, String> {
    Ok(result?)
}

/// A validator's result, as a hook's.
pub fn verdict(result: Result<(), impl Display>) -> Result<(), String> {
    result.map_err(|objection| objection.to_string())
}
