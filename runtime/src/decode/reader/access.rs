//! The accessors through which serde walks an object's fields, a list's items and an enum's variant.

use serde::de::value::BorrowedStrDeserializer;
use serde::de::{self, DeserializeSeed, Deserializer, Visitor};

use super::{ParsedReply, Reader};
use crate::decode::BuildError;
use crate::decode::tree::Node;

/// An object's fields. `values` may be longer than `keys`, which decides where they end.
pub(super) struct Fields<'a, 'n> {
    pub parsed: &'a ParsedReply<'a>,
    pub keys: &'n [&'static str],
    pub values: &'n [Node],
    pub next: usize,
}

impl<'a> de::MapAccess<'a> for Fields<'a, '_> {
    type Error = BuildError;

    #[inline]
    fn next_key_seed<K: DeserializeSeed<'a>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, BuildError> {
        match self.keys.get(self.next) {
            Some(key) => seed
                .deserialize(BorrowedStrDeserializer::new(key))
                .map(Some),
            None => Ok(None),
        }
    }

    #[inline]
    fn next_value_seed<V: DeserializeSeed<'a>>(&mut self, seed: V) -> Result<V::Value, BuildError> {
        let node = self.values.get(self.next).unwrap_or(&Node::Missing);
        self.next += 1;
        seed.deserialize(Reader::new(self.parsed, node))
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(self.keys.len().saturating_sub(self.next))
    }
}

/// The fields of an object that leaves out the keys which have no value.
pub(super) struct PresentFields<'a, I> {
    pub parsed: &'a ParsedReply<'a>,
    pub rest: I,
    /// The value of the key that was just read.
    pub value: Node,
}

impl<'a, I: Iterator<Item = (&'static str, Node)>> de::MapAccess<'a> for PresentFields<'a, I> {
    type Error = BuildError;

    #[inline]
    fn next_key_seed<K: DeserializeSeed<'a>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, BuildError> {
        let Some((key, value)) = self.rest.next() else {
            return Ok(None);
        };
        self.value = value;
        seed.deserialize(BorrowedStrDeserializer::new(key))
            .map(Some)
    }

    #[inline]
    fn next_value_seed<V: DeserializeSeed<'a>>(&mut self, seed: V) -> Result<V::Value, BuildError> {
        seed.deserialize(Reader::new(self.parsed, &self.value))
    }
}

/// A list's items, or a map's entries.
pub(super) struct Items<'a> {
    pub parsed: &'a ParsedReply<'a>,
    pub rest: std::slice::Iter<'a, Node>,
    /// The value of the entry whose key was just read.
    pub value: &'a Node,
}

impl<'a> de::SeqAccess<'a> for Items<'a> {
    type Error = BuildError;

    #[inline]
    fn next_element_seed<T: DeserializeSeed<'a>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, BuildError> {
        match self.rest.next() {
            Some(node) => seed.deserialize(Reader::new(self.parsed, node)).map(Some),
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

    fn next_key_seed<K: DeserializeSeed<'a>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, BuildError> {
        // A map travels as a list of `{"key": .., "value": ..}` objects.
        let Some([key, value, ..]) = self
            .rest
            .next()
            .map(|entry| self.parsed.tree.children(entry))
        else {
            return Ok(None);
        };
        self.value = value;
        seed.deserialize(Reader::new(self.parsed, key)).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'a>>(&mut self, seed: V) -> Result<V::Value, BuildError> {
        seed.deserialize(Reader::new(self.parsed, self.value))
    }
}

/// An enum's variant. The content of one without data is null.
pub(super) struct Variant<'a> {
    pub name: &'a str,
    pub content: Reader<'a, 'a>,
}

impl<'a> de::EnumAccess<'a> for Variant<'a> {
    type Error = BuildError;
    type Variant = Reader<'a, 'a>;

    #[inline]
    fn variant_seed<V: DeserializeSeed<'a>>(
        self,
        seed: V,
    ) -> Result<(V::Value, Self::Variant), BuildError> {
        Ok((
            seed.deserialize(BorrowedStrDeserializer::<BuildError>::new(self.name))?,
            self.content,
        ))
    }
}

impl<'a> de::VariantAccess<'a> for Reader<'a, '_> {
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

    fn struct_variant<V: Visitor<'a>>(
        self,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, BuildError> {
        self.deserialize_struct("", &[], visitor)
    }
}
