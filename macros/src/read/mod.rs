//! Reads an item into the model. serde's own parser interprets serde's attributes.

mod attributes;
mod doc_source;
mod docs;
mod values;
mod variants;

use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;
use serde_derive_internals::ast::{self, Container, Data, Style};
use serde_derive_internals::attr::{Identifier, TagType};
use serde_derive_internals::{Ctxt, Derive, name};
use strictly_rules::{Portability, Targets};
use syn::{Attribute, DeriveInput, Expr, Ident, Type, parse_quote};

pub use values::path;

use crate::errors::Errors;
use crate::model::{Body, Cycle, Field, Item, Name, Notes, Payload, Record, Tagging};
use attributes::{Attributes, Place};

pub fn item(mut input: DeriveInput, errors: &mut Errors) -> Item {
    serde_derive_internals::replace_receiver(&mut input);
    let own = Attributes::read(&input.attrs, Place::Type, &input.ident, errors);
    let serde_errors = Ctxt::new();
    let container = Container::from_ast(
        &serde_errors,
        &input,
        Derive::Deserialize,
        &Ident::new("__private", Span::call_site()),
    );
    let container = errors.keep(serde_errors.check()).and(container);

    let is_generic = !input.generics.params.is_empty();
    let mut outside_texts = Vec::from_iter(own.outside_text.clone());
    let body = container
        .as_ref()
        .map_or(Body::Value(Payload::Unit), |container| {
            Reader {
                container,
                own: &own,
                is_generic,
                outside_texts: &mut outside_texts,
                errors: &mut *errors,
            }
            .body()
        });
    if is_generic && let Some(shared) = &own.shared {
        errors.at(
            shared,
            "a generic type cannot be `shared`\nhelp: put `shared` on a newtype around the instance that you use",
        );
    }
    // A recursive type can only be written with a `$ref`, so it goes in `$defs` as a shared one
    // does.
    let is_defined = !is_generic
        && (own.shared.is_some() || body.fields().any(|field| field.cycle != Cycle::None));
    let definition = is_defined.then(|| {
        let mut hasher = DefaultHasher::new();
        input.to_token_stream().to_string().hash(&mut hasher);
        hasher.finish()
    });
    let is_opaque = own.schema_of.is_some();
    let can_fail =
        is_opaque || container.is_some_and(|container| container.attrs.type_try_from().is_some());
    let portability = Portability {
        targets: own.targets.unwrap_or(Targets::ALL),
        allowed: own.allowed,
    };
    let DeriveInput {
        ident,
        vis: visibility,
        generics,
        ..
    } = input;
    Item {
        ident,
        visibility,
        generics,
        runtime: own.runtime,
        portability,
        notes: own.notes,
        definition,
        can_fail,
        is_opaque,
        body,
        outside_texts,
    }
}

struct Reader<'a> {
    container: &'a Container<'a>,
    own: &'a Attributes,
    is_generic: bool,
    outside_texts: &'a mut Vec<Expr>,
    errors: &'a mut Errors,
}

impl Reader<'_> {
    fn body(&mut self) -> Body {
        let Container {
            ident, attrs, data, ..
        } = self.container;
        if attrs.remote().is_some() || !matches!(attrs.identifier(), Identifier::No) {
            self.errors.at(
                ident,
                "serde's `remote` and identifier types have no schema of their own\n\
                 help: use `schema_of = Type` on the field that holds one",
            );
            return Body::Value(Payload::Unit);
        }
        // With `schema_of`, `from` or `try_from`, the JSON is that of another type.
        if let Some(source) = self
            .own
            .schema_of
            .as_ref()
            .or(attrs.type_from())
            .or(attrs.type_try_from())
        {
            self.refuse_inner_attributes();
            return Body::Value(Payload::Single(Box::new(self.field_of_source(source))));
        }
        match data {
            Data::Struct(_, fields) if attrs.transparent() => {
                let field = fields.iter().find(|field| field.attrs.transparent());
                Body::Value(field.map_or(Payload::Unit, |field| self.single(field, false)))
            }
            Data::Struct(style, fields) => Body::Value(self.payload(*style, fields, ident, false)),
            Data::Enum(variants) => {
                let name = |text: &String| Name {
                    text: text.clone(),
                    tokens: ident.to_token_stream(),
                };
                let tagging = match attrs.tag() {
                    TagType::External => Tagging::External,
                    TagType::Internal { tag } => Tagging::Internal(name(tag)),
                    TagType::Adjacent { tag, content } => {
                        Tagging::Adjacent(name(tag), name(content))
                    }
                    TagType::None => Tagging::Untagged,
                };
                let variants = self.variants(variants, &tagging);
                if variants.is_empty() {
                    self.errors.at(
                        ident,
                        "a model cannot choose from an enum with no variants\nhelp: add one that is not skipped",
                    );
                    return Body::Value(Payload::Unit);
                }
                Body::Enum(tagging, variants)
            }
        }
    }

    /// The item's own fields and variants are not read, so what they say would be lost.
    fn refuse_inner_attributes(&mut self) {
        let variants = match &self.container.data {
            Data::Enum(variants) => &variants[..],
            Data::Struct(..) => &[],
        };
        let of_fields = self
            .container
            .data
            .all_fields()
            .flat_map(|field| &field.original.attrs);
        for attribute in
            of_fields.chain(variants.iter().flat_map(|variant| &variant.original.attrs))
        {
            if attribute.path().is_ident("strictly") {
                self.errors.at(
                    attribute,
                    "this has no effect, because the schema is that of another type\n\
                     help: move it to this type as a whole, or to the type that it is read from",
                );
            }
        }
    }

    fn attributes(&mut self, attributes: &[Attribute], place: Place) -> Attributes {
        let mut read = Attributes::read(attributes, place, &self.container.ident, self.errors);
        self.outside_texts.extend(read.outside_text.take());
        read
    }

    fn payload(
        &mut self,
        style: Style,
        fields: &[ast::Field<'_>],
        owner: &Ident,
        is_variant: bool,
    ) -> Payload {
        match (style, fields) {
            (Style::Unit, _) => Payload::Unit,
            (Style::Struct, _) => Payload::Record(self.record(fields, is_variant)),
            (Style::Newtype, [field]) => self.single(field, is_variant),
            _ => {
                self.errors
                    .at(owner, "OpenAI's and Anthropic's strict modes refuse tuples\nhelp: give the fields names");
                Payload::Record(self.record(&[], is_variant))
            }
        }
    }

    fn single(&mut self, field: &ast::Field<'_>, is_variant: bool) -> Payload {
        let own = self.attributes(&field.original.attrs, Place::Field);
        if field.attrs.skip_deserializing() || own.skip.is_some() {
            self.errors.at(
                field.ty,
                "the only field cannot be skipped\nhelp: give it a name, in braces",
            );
            return Payload::Unit;
        }
        Payload::Single(Box::new(self.field(field, own, is_variant)))
    }

    fn record(&mut self, fields: &[ast::Field<'_>], is_variant: bool) -> Record {
        let denies_unknown = self.container.attrs.deny_unknown_fields();
        let mut record = Record {
            fields: Vec::new(),
            hidden: Vec::new(),
            must_be_options: Vec::new(),
            denies_unknown,
        };
        for field in fields {
            let own = self.attributes(&field.original.attrs, Place::Field);
            // serde never reads this key. A key with `#[strictly(skip)]` is still read, and so is
            // noted below.
            if field.attrs.skip_deserializing() {
                continue;
            }
            if let Some(skip) = &own.skip {
                self.hide(field, skip, &mut record);
                continue;
            }
            if !own.is_described && !field.attrs.flatten() {
                self.errors.at(
                    &field.member,
                    format!(
                        "`{}` needs a doc comment, which tells the model what belongs in it\n\
                         help: write a `///` comment above it, or `#[strictly(description = \"..\")]`",
                        field.member.to_token_stream()
                    ),
                );
            }
            let is_flattened = field.attrs.flatten();
            let mut field = self.field(field, own, is_variant);
            if is_flattened {
                self.merge(&mut field);
            }
            record.fields.push(field);
        }
        record
    }

    fn hide(&mut self, field: &ast::Field<'_>, skip: &Ident, record: &mut Record) {
        let has_default = self.has_default(field);
        if field.attrs.flatten() {
            self.errors.at(
                skip,
                "serde cannot fill in a flattened field\nhelp: use `#[serde(skip_deserializing)]`",
            );
        } else if !has_default && field.attrs.deserialize_with().is_some() {
            self.errors.at(
                skip,
                "serde cannot fill in this field\nhelp: add `#[serde(default)]`",
            );
        } else if !has_default {
            // Only the compiler can tell whether the type is an `Option`, perhaps behind an alias.
            record.must_be_options.push(field.ty.clone());
        }
        record.hidden.extend(field.attrs.aliases().iter().map(name));
    }

    fn has_default(&self, field: &ast::Field<'_>) -> bool {
        !field.attrs.default().is_none() || !self.container.attrs.default().is_none()
    }

    /// Marks a field whose own fields stand in its place.
    fn merge(&mut self, field: &mut Field) {
        field.is_flattened = true;
        // `recursive` on the type marks all its fields, so it does not show that this one recurs.
        if field.cycle == Cycle::Possible && self.own.recursive.is_some() {
            field.cycle = Cycle::None;
        } else if field.cycle != Cycle::None {
            self.errors.at(
                &field.ty,
                "a recursive field cannot be merged into its parent\n\
                 help: nest it in a named field, or close the cycle at another field",
            );
            field.make_placeholder();
        }
    }

    fn field(&mut self, field: &ast::Field<'_>, own: Attributes, is_variant: bool) -> Field {
        let key = name(field.attrs.name().deserialize_name());
        let mut read = Field {
            member: field.member.clone(),
            visibility: if is_variant {
                parse_quote!(pub)
            } else {
                field.original.vis.clone()
            },
            ty: field.ty.clone(),
            aliases: field
                .attrs
                .aliases()
                .iter()
                .filter(|alias| alias.value != key.text)
                .map(name)
                .collect(),
            key,
            notes: own.notes,
            schema_of: own.schema_of,
            reader: field.attrs.deserialize_with().cloned(),
            has_default: self.has_default(field),
            is_flattened: false,
            has_entries: own.entries.is_some(),
            is_option_as_list: self.own.options_as_lists.is_some()
                || own.options_as_lists.is_some(),
            cycle: Cycle::None,
        };
        if read.reader.is_some() && self.own.schema_of_own_types.is_some() {
            read.schema_of.get_or_insert_with(|| field.ty.clone());
        }
        if let (Some(reader), None) = (&read.reader, &read.schema_of) {
            self.errors.at(
                reader,
                format!(
                    "what this function reads is unknown, so the field has no schema\n\
                     help: if it reads the usual JSON of the field's type, write `#[strictly(schema_of = {})]`\n\
                     help: `#[strictly(schema_of_own_types)]` on the type says that of all such fields\n\
                     help: if it reads another notation, give `schema_of` a type that has that notation",
                    spelled(field.ty)
                ),
            );
            read.make_placeholder();
        } else if let Some(lifetime) = field.attrs.borrowed_lifetimes().first() {
            self.errors.at(
                field.ty,
                format!(
                    "a value outlives its reply, so it cannot borrow for `{lifetime}`\n\
                     help: use an owned type, such as `String`"
                ),
            );
            read.make_placeholder();
        }
        self.find_cycle(&mut read, own.recursive.is_some());
        read
    }

    /// The one field of a type whose JSON is that of `source`.
    fn field_of_source(&mut self, source: &Type) -> Field {
        let mut field = Field {
            member: 0.into(),
            visibility: parse_quote!(pub),
            ty: source.clone(),
            key: Name {
                text: String::new(),
                tokens: TokenStream::new(),
            },
            aliases: Vec::new(),
            notes: Notes::default(),
            schema_of: None,
            reader: None,
            has_default: false,
            is_flattened: false,
            has_entries: self.own.entries.is_some(),
            is_option_as_list: self.own.options_as_lists.is_some(),
            cycle: Cycle::None,
        };
        self.find_cycle(&mut field, false);
        field
    }

    fn find_cycle(&mut self, field: &mut Field, is_marked: bool) {
        field.cycle = match mentions(field.sent_type().to_token_stream(), &self.container.ident) {
            // A generic type may not recur, so `other::Name` within it is taken for another type.
            Cycle::Possible if self.is_generic && !is_marked => Cycle::None,
            // A cycle through another type cannot be seen from here, so the user has to mark it.
            Cycle::None if is_marked || self.own.recursive.is_some() => Cycle::Possible,
            found => found,
        };
        if field.cycle != Cycle::None && self.is_generic {
            self.errors.at(
                field.sent_type(),
                "a generic type cannot be recursive\nhelp: write it out for the type that you use",
            );
            field.make_placeholder();
        }
    }
}

impl Field {
    /// Replaces what has been reported, so that it causes no second error.
    fn make_placeholder(&mut self) {
        self.ty = parse_quote!(());
        self.schema_of = None;
        self.reader = None;
        self.notes = Notes::default();
        self.cycle = Cycle::None;
        self.is_flattened = false;
        self.has_entries = false;
    }
}

/// Whether the type `ty` mentions `name`. With a path before it, as in `other::Name`, the name may
/// as well be another module's type.
fn mentions(ty: TokenStream, name: &Ident) -> Cycle {
    let (mut found, mut is_after_path) = (Cycle::None, false);
    for token in ty {
        match &token {
            TokenTree::Ident(ident) if ident == name && !is_after_path => return Cycle::Certain,
            TokenTree::Ident(ident) if ident == name => found = Cycle::Possible,
            TokenTree::Group(group) => match mentions(group.stream(), name) {
                Cycle::Certain => return Cycle::Certain,
                Cycle::Possible => found = Cycle::Possible,
                Cycle::None => {}
            },
            _ => {}
        }
        is_after_path = matches!(token, TokenTree::Punct(punct) if punct.as_char() == ':');
    }
    found
}

fn name(name: &name::Name) -> Name {
    Name {
        text: name.value.clone(),
        tokens: name.to_token_stream(),
    }
}

/// A type as a person would write it, without the spaces that printing tokens puts in.
fn spelled(ty: &Type) -> String {
    let spaced = ty.to_token_stream().to_string();
    [" <", "< ", " >", " ,", " ::", ":: ", " ;"]
        .iter()
        .fold(spaced, |text, mark| text.replace(mark, mark.trim()))
}
