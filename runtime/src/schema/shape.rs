//! The constant that the macro emits for each type.
//!
//! Every `text` is JSON-escaped already, so that rendering only concatenates.

use std::hash::DefaultHasher;
use std::mem::MaybeUninit;

use super::constant::each;
use super::totals::Totals;
use super::{Check, Class, Format, Targets};
use crate::decode::{BuildError, Reader};

/// What a type looks like in JSON, with the counts that the limits on a schema need.
pub struct Shape {
    pub(crate) kind: Kind,
    pub(crate) totals: Totals,
}

/// What a shape is. `Named`, `Noted` and `Deferred` are wrappers, which add to the shape inside
/// them and do not change its JSON.
pub enum Kind {
    Scalar(&'static Scalar),
    Labels(Labels),
    Optional(&'static Shape),
    /// An `Option` that travels as a list of at most one item.
    OptionalAsList(&'static Shape),
    List(List),
    Object(Object),
    Union(Union),
    Named(Named),
    Noted(Noted),
    Deferred(Deferred),
}

pub struct Scalar {
    pub(crate) value: Value,
    /// The keywords, such as `"type":"string"`.
    pub(crate) keywords: &'static str,
    /// All that follows a field's own text, for a scalar that has no text to add.
    pub(crate) field_tail: Option<&'static str>,
    pub(crate) text: &'static str,
}

pub enum Value {
    Null,
    Boolean,
    Integer {
        min: i128,
        max: u128,
        takes_zero: bool,
    },
    Float {
        is_single: bool,
    },
    /// A JSON number for a `serde_json::Value`, in which an integer stays one.
    Number,
    String,
    Parsed(Parsed),
}

/// A string that the type reads as something else, such as a date.
pub struct Parsed {
    pub(crate) expected: &'static str,
    pub(crate) accepts: fn(&str) -> bool,
    /// Respells an accepted string for a `Deserialize` that wants another notation.
    pub(crate) respell: Option<fn(&str) -> String>,
    /// Hashes the value that an accepted string stands for. `false` if the type cannot be hashed.
    pub(crate) hash: fn(Reader<'_, '_>, &mut DefaultHasher) -> bool,
    pub(crate) is_decimal: bool,
    /// It is JSON text, and the value is what that says.
    pub(crate) is_json: bool,
    /// A document would spell it as the model must, which is not so for a date.
    pub(crate) can_be_copied: bool,
    /// What the type's `Deserialize` reads besides strings.
    pub(crate) also_takes: Class,
}

/// A string that is one of a fixed list, as the unit variants of an enum are.
pub struct Labels {
    pub names: &'static [&'static str],
    /// Other spellings, each with the index of its label.
    pub aliases: &'static [(&'static str, usize)],
    /// The names as the items of a JSON list, or nothing if only the description has them.
    pub json: &'static str,
    /// The characters of all the names, which OpenAI limits.
    pub characters: usize,
    pub text: &'static str,
}

pub struct List {
    pub(crate) item: &'static Shape,
    pub(crate) length: Option<usize>,
    /// The items are the entries of a map.
    pub(crate) is_map: bool,
    /// The type that holds the items forgets their order.
    pub(crate) is_unordered: bool,
}

pub struct Object {
    pub fields: &'static [Field],
    /// The keys as the items of a JSON list; `None` if a field is flattened.
    pub required: Option<&'static str>,
    /// The characters of all the keys, which OpenAI limits.
    pub characters: usize,
    /// The length of all heads and keys.
    pub bytes: usize,
    /// Keys that serde reads and the model is not shown.
    pub hidden: &'static [&'static str],
    pub denies_unknown: bool,
}

pub struct Field {
    pub key: &'static str,
    /// `"key":{"description":"text`, or nothing for a field without text.
    pub head: &'static str,
    pub shape: &'static Shape,
    /// The field's serde attributes. Most fields have none, which keeps their constants small.
    pub serde: Option<&'static FieldAttributes>,
}

pub struct FieldAttributes {
    pub aliases: &'static [&'static str],
    pub has_default: bool,
    pub is_flattened: bool,
}

pub struct Union {
    pub branches: &'static [&'static Shape],
    pub tagging: Tagging,
}

#[derive(Clone, Copy)]
pub enum Tagging {
    /// The variant's name is an object's only key.
    Key,
    /// The variant's name is the value of this key, the first of each branch.
    Tag(&'static str),
    Untagged,
    /// The keys tell the branches apart, and no enum of serde's reads the value.
    Keys,
}

/// A type of the user's, with its name and the rules that it is held to.
pub struct Named {
    pub name: &'static str,
    /// The name in the letters that providers accept.
    pub schema_name: &'static str,
    pub text: &'static str,
    pub targets: Targets,
    /// The whole-schema rules that `allow` lifts.
    pub waived: &'static [&'static str],
    /// Tells the type from all others, if it goes in `$defs`.
    pub definition: Option<&'static str>,
    /// The type has parameters, so its limits can be checked only where it is used.
    pub is_generic: bool,
    pub inner: &'static Shape,
}

/// A shape with additions from a field, a variant or a type.
pub struct Noted {
    pub text: &'static str,
    /// Keywords to send, each with a comma before it.
    pub keywords: &'static str,
    pub requirements: &'static [Requirement],
    pub hook: Option<Hook>,
    /// Code of the user's reads the value, so what it takes is unknown.
    pub is_opaque: bool,
    pub inner: &'static Shape,
}

/// Builds a finished part of a reply, and says what is wrong with it.
pub type Hook = fn(Reader<'_, '_>) -> Result<(), BuildError>;

/// Something that a value must meet beyond its shape, and that is enforced on the reply.
#[derive(Clone, Copy)]
pub enum Requirement {
    Minimum(Bound),
    Maximum(Bound),
    ExclusiveMinimum(Bound),
    ExclusiveMaximum(Bound),
    MultipleOf(Bound),
    MinLength(usize),
    MaxLength(usize),
    Pattern(&'static str),
    Format(Format),
    MinItems(usize),
    MaxItems(usize),
    UniqueItems,
    /// The value must be in the source.
    Verbatim,
    /// The shape is the object that carries a [`Cited`](crate::Cited).
    Cited,
    /// The shape is an optional field's, whose key is left out if it has no value.
    LeftOut,
    /// The value must pass a check from an imported schema.
    Checked(Checker),
    /// The value must be a label of the list with this name, which is given at run time.
    Choices(&'static str),
}

#[derive(Clone, Copy)]
pub struct Checker(pub(crate) &'static dyn Check);

#[derive(Clone, Copy)]
pub struct Bound {
    /// The exact number, in JSON's notation.
    pub digits: &'static str,
    pub nearest: f64,
}

/// A reference that the compiler does not follow while it builds the constant, which is what lets
/// a type contain itself.
pub struct Deferred(MaybeUninit<&'static &'static Shape>);

impl Deferred {
    pub const fn new(target: &'static &'static Shape) -> Self {
        Self(MaybeUninit::new(target))
    }

    #[expect(
        unsafe_code,
        reason = "a plain reference here is a cycle error (E0391)"
    )]
    pub(crate) const fn target(&self) -> &'static Shape {
        // SAFETY: the field is private, and `new`, the only constructor, initialises it.
        unsafe { self.0.assume_init() }
    }
}

impl Shape {
    pub const fn new(kind: Kind) -> Self {
        Self {
            totals: Totals::of(&kind),
            kind,
        }
    }

    /// `shape`, as a list of at most one item if it is an `Option`.
    pub const fn option_as_list(shape: &'static Shape) -> Self {
        Self::new(match shape.kind {
            Kind::Optional(inner) => Kind::OptionalAsList(inner),
            _ => Kind::Noted(Noted::around(shape)),
        })
    }
}

impl Noted {
    /// A wrapper around `inner` that adds nothing yet.
    pub const fn around(inner: &'static Shape) -> Self {
        Self {
            text: "",
            keywords: "",
            requirements: &[],
            hook: None,
            is_opaque: false,
            inner,
        }
    }

    /// Whether the value must be in the source.
    pub(crate) const fn is_verbatim(&self) -> bool {
        // The macro puts this requirement after the constraints, and only `Choices` after it.
        matches!(
            self.requirements,
            [.., Requirement::Verbatim] | [.., Requirement::Verbatim, Requirement::Choices(_)]
        )
    }

    pub(crate) const fn choices(&self) -> Option<&'static str> {
        // The macro puts this requirement last.
        match self.requirements {
            [.., Requirement::Choices(name)] => Some(name),
            _ => None,
        }
    }
}

impl Object {
    /// An object of our own. `required` has its keys as the items of a JSON list.
    pub(crate) const fn with_keys(fields: &'static [Field], required: &'static str) -> Self {
        let (mut characters, mut heads) = (0, 0);
        each!(field in fields => {
            characters += field.key.len();
            heads += field.head.len();
        });
        let bytes = heads + 2 * characters;
        Self {
            fields,
            required: Some(required),
            characters,
            bytes,
            hidden: &[],
            denies_unknown: true,
        }
    }
}

impl Field {
    /// A field with no description and no attributes.
    pub(crate) const fn bare(key: &'static str, shape: &'static Shape) -> Self {
        Self {
            key,
            head: "",
            shape,
            serde: None,
        }
    }

    /// The field's description, which is what follows `"key":{"description":"` in its head.
    pub(crate) const fn text(&self) -> &'static str {
        match self
            .head
            .split_at_checked(self.key.len() + r#""":{"description":""#.len())
        {
            Some((_, text)) => text,
            None => "",
        }
    }

    pub(crate) const fn is_left_out(&self) -> bool {
        matches!(
            self.shape.kind,
            Kind::Noted(Noted {
                requirements: [Requirement::LeftOut],
                ..
            })
        )
    }

    pub(crate) const fn is_flattened(&self) -> bool {
        matches!(
            self.serde,
            Some(FieldAttributes {
                is_flattened: true,
                ..
            })
        )
    }

    /// The object whose fields stand in place of this one.
    pub(crate) const fn flattened(&self) -> Option<&'static Object> {
        if self.is_flattened() {
            self.shape.as_object()
        } else {
            None
        }
    }

    pub(crate) const fn aliases(&self) -> &'static [&'static str] {
        match self.serde {
            Some(attributes) => attributes.aliases,
            None => &[],
        }
    }
}

/// The only key of the object that carries a root of another kind.
pub(crate) const ROOT_KEY: &str = "value";
