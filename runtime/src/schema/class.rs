//! Which of JSON's kinds of value a shape stands for.

use super::shape::{Kind, Noted, Shape, Value};

/// A set of JSON's kinds of value.
#[derive(Clone, Copy)]
pub struct Class(pub(super) u8);

impl Class {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const NULL: Self = Self(1);
    pub(crate) const BOOLEAN: Self = Self(2);
    pub(crate) const NUMBER: Self = Self(4);
    pub(crate) const STRING: Self = Self(8);
    pub(crate) const LIST: Self = Self(16);
    pub(crate) const OBJECT: Self = Self(32);
    const ANY: Self = Self(63);

    /// Whether the two sets have a kind of value in common.
    pub(crate) const fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub(crate) const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// What the schema of `shape` allows.
    pub(crate) const fn sent_by(shape: &'static Shape) -> Self {
        Self::of(shape, View::Schema, 0)
    }

    pub(super) const fn of(shape: &'static Shape, view: View, depth: usize) -> Self {
        // Only a type that is directly itself gets this far, and that has its own error.
        if depth > 48 {
            return Self::NONE;
        }
        let is_serde = matches!(view, View::AcceptedBySerde);
        match &shape.kind {
            Kind::Scalar(scalar) => match &scalar.value {
                Value::Null => Self::NULL,
                Value::Boolean => Self::BOOLEAN,
                Value::Integer { .. } | Value::Float { .. } | Value::Number => Self::NUMBER,
                Value::Parsed(parsed) if is_serde => Self::STRING.or(parsed.also_takes),
                Value::String | Value::Parsed(_) => Self::STRING,
            },
            // serde reads a label from `{"label": null}`, and a struct from a list.
            Kind::Labels(_) if is_serde => Self::STRING.or(Self::OBJECT),
            Kind::Object(_) if is_serde => Self::OBJECT.or(Self::LIST),
            // Code of the user's reads the value, and may accept anything.
            Kind::Noted(Noted {
                is_opaque: true, ..
            }) if is_serde => Self::ANY,
            Kind::Labels(_) => Self::STRING,
            Kind::Object(_) => Self::OBJECT,
            // The schema has a list of entries, and serde is handed a map.
            Kind::List(list) if list.is_map && !matches!(view, View::Schema) => {
                Self::LIST.or(Self::OBJECT)
            }
            // The schema has a list of at most one item, and serde is handed null or the item.
            Kind::OptionalAsList(inner) if !matches!(view, View::Schema) => {
                Self::NULL.or(Self::of(inner, view, depth + 1))
            }
            Kind::List(_) | Kind::OptionalAsList(_) => Self::LIST,
            _ => {
                // A wrapper, an `Option` or a union allows whatever its children do.
                let mut class = if let Kind::Optional(_) = shape.kind {
                    Self::NULL
                } else {
                    Self::NONE
                };
                let mut index = 0;
                while let Some(child) = shape.child(index) {
                    class = class.or(Self::of(child, view, depth + 1));
                    index += 1;
                }
                class
            }
        }
    }
}

/// The side from which a shape is looked at. The three differ for maps, labels and dates.
#[derive(Clone, Copy)]
pub(super) enum View {
    Schema,
    /// What serde is handed for a valid reply.
    GivenToSerde,
    /// What the type's `Deserialize` may accept.
    AcceptedBySerde,
}
