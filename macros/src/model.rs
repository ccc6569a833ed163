//! An item as a model will see it, with serde's attributes applied.

use proc_macro2::TokenStream;
use strictly_rules::Portability;
use syn::{Generics, Ident, LitStr, Member, Path, Type, Visibility};

use crate::keyword::Constraint;

pub struct Item {
    pub ident: Ident,
    pub visibility: Visibility,
    pub generics: Generics,
    /// The path to `strictly`, if `crate = ..` gives one.
    pub runtime: Option<Path>,
    pub portability: Portability,
    pub notes: Notes,
    /// A hash of the item's tokens, if it goes in `$defs`.
    pub definition: Option<u64>,
    /// Building it runs code of the user's, which may fail.
    pub can_fail: bool,
    /// Its schema is that of another type, so what its `Deserialize` accepts is unknown.
    pub is_opaque: bool,
    pub body: Body,
    /// The descriptions that come from files or from the environment.
    pub outside_texts: Vec<syn::Expr>,
}

pub enum Body {
    Value(Payload),
    Enum(Tagging, Vec<Variant>),
}

pub enum Payload {
    Unit,
    /// A newtype, a transparent struct, or the type that another is converted from.
    Single(Box<Field>),
    Record(Record),
}

pub struct Record {
    pub fields: Vec<Field>,
    /// Keys that serde reads and the model is not shown.
    pub hidden: Vec<Name>,
    /// The types of hidden fields that serde can fill only if they are `Option`s.
    pub must_be_options: Vec<Type>,
    pub denies_unknown: bool,
}

pub struct Field {
    pub member: Member,
    pub visibility: Visibility,
    pub ty: Type,
    pub key: Name,
    pub aliases: Vec<Name>,
    pub notes: Notes,
    pub schema_of: Option<Type>,
    /// serde's `deserialize_with`.
    pub reader: Option<syn::ExprPath>,
    pub has_default: bool,
    pub is_flattened: bool,
    pub has_entries: bool,
    pub is_option_as_list: bool,
    pub cycle: Cycle,
}

/// Whether a field leads back to the type that has it.
#[derive(Clone, Copy, PartialEq)]
pub enum Cycle {
    None,
    /// The field may lead back to its own type.
    Possible,
    /// The field names its own type.
    Certain,
}

pub enum Tagging {
    External,
    Internal(Name),
    Adjacent(Name, Name),
    Untagged,
}

pub struct Variant {
    pub ident: Ident,
    pub label: Name,
    pub aliases: Vec<Name>,
    pub text: String,
    pub payload: Payload,
}

/// A key or a label, with the tokens that chose it.
#[derive(Clone)]
pub struct Name {
    pub text: String,
    pub tokens: TokenStream,
}

/// What a field or a type says about its value.
#[derive(Default)]
pub struct Notes {
    /// The description, with the words for examples and for `check(..)`.
    pub text: String,
    pub constraints: Vec<Constraint>,
    pub choices: Option<LitStr>,
    pub verbatim: Option<Ident>,
    pub validators: Vec<TokenStream>,
}

impl Body {
    pub fn payloads(&self) -> Vec<&Payload> {
        match self {
            Self::Value(payload) => vec![payload],
            Self::Enum(_, variants) => variants.iter().map(|variant| &variant.payload).collect(),
        }
    }

    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.payloads().into_iter().flat_map(Payload::fields)
    }
}

impl Payload {
    pub fn fields(&self) -> &[Field] {
        match self {
            Self::Unit => &[],
            Self::Single(field) => std::slice::from_ref(field),
            Self::Record(record) => &record.fields,
        }
    }
}

impl Field {
    /// The type whose schema is sent.
    pub fn sent_type(&self) -> &Type {
        self.schema_of.as_ref().unwrap_or(&self.ty)
    }
}
