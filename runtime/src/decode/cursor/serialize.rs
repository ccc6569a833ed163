//! Writes what has arrived of a value, which is how a `Partial` serialises.

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::Cursor;
use crate::decode::tree::{Node, float};

impl Serialize for Cursor<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.node {
            Node::Missing | Node::Invalid(_) | Node::Null | Node::Omitted(_) | Node::Decoy => {
                serializer.serialize_none()
            }
            Node::Boolean(value) => value.serialize(serializer),
            Node::U64(value) => value.serialize(serializer),
            Node::I64(value) => value.serialize(serializer),
            Node::F32(value) => value.serialize(serializer),
            Node::F64(value) => value.serialize(serializer),
            Node::Digits {
                written,
                is_single: true,
            } => serializer.serialize_f32(float(self.spanned(written))),
            Node::Digits {
                written,
                is_single: false,
            } => serializer.serialize_f64(float(self.spanned(written))),
            // The first parse is as a `u128` and the second as an `i128`.
            Node::Wide(digits) => {
                match (self.spanned(digits).parse(), self.spanned(digits).parse()) {
                    (Ok(unsigned), _) => serializer.serialize_u128(unsigned),
                    (_, signed) => {
                        serializer.serialize_i128(signed.map_err(serde::ser::Error::custom)?)
                    }
                }
            }
            Node::Text(..) | Node::Respelled { .. } | Node::Label(..) => {
                serializer.serialize_str(self.text().unwrap_or_default())
            }
            Node::List { traits, .. } if traits.is_json_object() => {
                serializer.collect_map(self.entries())
            }
            Node::List { .. } => serializer.collect_seq(self.items()),
            Node::Object { .. } => {
                let fields = || {
                    self.fields()
                        .chain(self.settled_span().map(|span| ("span", span)))
                };
                // Some formats need a map's length first, so the fields are gone through twice.
                let shown = || {
                    fields().filter(|(_, value)| {
                        !matches!(
                            value.node,
                            Node::Missing | Node::Invalid(_) | Node::Omitted(_)
                        )
                    })
                };
                let mut map = serializer.serialize_map(Some(shown().count()))?;
                shown().try_for_each(|(key, value)| map.serialize_entry(key, &value))?;
                map.end()
            }
        }
    }
}
