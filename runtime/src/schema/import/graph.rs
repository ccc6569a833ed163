//! A JSON Schema as nodes of assertions, with references resolved and one spelling for all drafts.

use std::collections::{HashMap, HashSet};
use std::ops::{BitAnd, BitOr};
use std::sync::Arc;

use serde_json::{Number, Value};

use super::format::StringFormat;
use super::pattern::Matcher;

/// A node's position in its graph.
pub type Id = usize;

pub const ROOT: Id = 0;

pub struct Graph {
    pub nodes: Vec<Node>,
    /// In draft 4, `1.0` is no integer.
    pub is_draft_4: bool,
    /// Some node has a [`Assertion::Unevaluated`], so validation has to note what it has evaluated.
    pub has_unevaluated: bool,
}

#[derive(Default)]
pub struct Node {
    /// Its JSON pointer.
    pub path: String,
    pub assertions: Vec<Assertion>,
    pub title: String,
    pub description: String,
    /// Sentences about its default, its examples and the like.
    pub hints: Vec<String>,
}

pub enum Assertion {
    Never,
    Types(JsonTypes),
    /// The values of `enum` or `const`, and their canonical texts.
    Values(Vec<Value>, HashSet<String>),
    Bound(Bound, Number),
    /// The fewest characters, items or keys that a value of this type has.
    Least(JsonTypes, usize),
    Most(JsonTypes, usize),
    Pattern(Arc<Matcher>),
    Format(&'static StringFormat),
    Items {
        prefix: Vec<Id>,
        rest: Option<Id>,
    },
    Unique,
    Contains {
        item: Id,
        least: usize,
        most: Option<usize>,
    },
    Members(Members),
    Required(Vec<String>),
    /// Every key of an object must meet the node, as `propertyNames` asks.
    Names(Id),
    /// An object that has the key must meet the node.
    Depends(String, Id),
    /// The value must meet all of these nodes. Both `allOf` and `$ref` become this.
    All(Vec<Id>),
    Any(Vec<Id>),
    One(Vec<Id>),
    Not(Id),
    If {
        test: Id,
        then: Option<Id>,
        otherwise: Option<Id>,
    },
    /// `unevaluatedItems` or `unevaluatedProperties`. It comes after the node's other assertions,
    /// because it depends on what they have evaluated.
    Unevaluated(JsonTypes, Id),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Bound {
    Minimum,
    Maximum,
    ExclusiveMinimum,
    ExclusiveMaximum,
    MultipleOf,
}

/// `properties`, `patternProperties` and `additionalProperties`.
#[derive(Default)]
pub struct Members {
    pub properties: Vec<(String, Id)>,
    pub by_key: HashMap<String, Id>,
    pub patterns: Vec<(Arc<Matcher>, Id)>,
    pub additional: Option<Id>,
}

/// A set of JSON's types.
#[derive(Clone, Copy, PartialEq)]
pub struct JsonTypes(u8);

impl Graph {
    pub fn assertions(&self, id: Id) -> &[Assertion] {
        &self.nodes[id].assertions
    }

    /// Whether the node is `false`, or `{"not": {}}` as draft 4 has to spell it.
    pub fn is_never(&self, id: Id) -> bool {
        self.assertions(id).iter().any(|assertion| match assertion {
            Assertion::Not(inner) => self.assertions(*inner).is_empty(),
            other => matches!(other, Assertion::Never),
        })
    }
}

impl Assertion {
    /// The only types that it can refuse, or `None` if it is about values of every type.
    pub fn subject(&self) -> Option<JsonTypes> {
        match self {
            Self::Bound(..) => Some(JsonTypes::NUMBER),
            Self::Least(types, _) | Self::Most(types, _) | Self::Unevaluated(types, _) => {
                Some(*types)
            }
            Self::Pattern(_) | Self::Format(_) => Some(JsonTypes::STRING),
            Self::Items { .. } | Self::Unique | Self::Contains { .. } => Some(JsonTypes::LIST),
            Self::Members(_) | Self::Required(_) | Self::Names(_) | Self::Depends(..) => {
                Some(JsonTypes::OBJECT)
            }
            _ => None,
        }
    }

    /// The nodes that it applies to the value itself, rather than to a part of it.
    pub fn in_place(&self) -> Vec<Id> {
        match self {
            Self::All(ids) | Self::Any(ids) | Self::One(ids) => ids.clone(),
            Self::Not(id) | Self::Depends(_, id) => vec![*id],
            Self::If {
                test,
                then,
                otherwise,
            } => [Some(*test), *then, *otherwise]
                .into_iter()
                .flatten()
                .collect(),
            _ => Vec::new(),
        }
    }
}

impl Bound {
    pub const ALL: [Self; 5] = [
        Self::Minimum,
        Self::Maximum,
        Self::ExclusiveMinimum,
        Self::ExclusiveMaximum,
        Self::MultipleOf,
    ];

    pub fn keyword(self) -> &'static str {
        [
            "minimum",
            "maximum",
            "exclusiveMinimum",
            "exclusiveMaximum",
            "multipleOf",
        ][self as usize]
    }
}

impl Members {
    /// The nodes that the value of `key` must meet.
    pub fn of(&self, key: &str) -> impl Iterator<Item = Id> {
        let matching = self
            .patterns
            .iter()
            .filter(move |(pattern, _)| pattern.matches(key))
            .map(|(_, id)| *id);
        let mut named = self.by_key.get(key).copied().into_iter().chain(matching);
        // `additionalProperties` applies only if no property and no pattern does.
        named.next().or(self.additional).into_iter().chain(named)
    }
}

impl JsonTypes {
    pub const NONE: Self = Self(0);
    pub const NULL: Self = Self(1);
    pub const BOOLEAN: Self = Self(2);
    pub const INTEGER: Self = Self(4);
    /// The numbers that are not integers.
    pub const FRACTION: Self = Self(8);
    pub const NUMBER: Self = Self(4 | 8);
    pub const STRING: Self = Self(16);
    pub const LIST: Self = Self(32);
    pub const OBJECT: Self = Self(64);

    /// Each with its name in JSON Schema, and in a sentence.
    pub const NAMED: [(Self, &str, &str); 7] = [
        (Self::OBJECT, "object", "an object"),
        (Self::LIST, "array", "a list"),
        (Self::STRING, "string", "a string"),
        (Self::NUMBER, "number", "a number"),
        (Self::INTEGER, "integer", "an integer"),
        (Self::BOOLEAN, "boolean", "a boolean"),
        (Self::NULL, "null", "null"),
    ];

    pub fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::NULL,
            Value::Bool(_) => Self::BOOLEAN,
            Value::Number(number) if number.as_f64().is_some_and(|float| float.fract() == 0.0) => {
                Self::INTEGER
            }
            Value::Number(_) => Self::FRACTION,
            Value::String(_) => Self::STRING,
            Value::Array(_) => Self::LIST,
            Value::Object(_) => Self::OBJECT,
        }
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn intersects(self, other: Self) -> bool {
        self & other != Self::NONE
    }
}

impl BitAnd for JsonTypes {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for JsonTypes {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
