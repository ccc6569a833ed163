//! Reads an item into the model. serde's own parser interprets serde's attributes.

mod attributes;
mod doc_source;
mod docs;
mod fields;
mod values;
mod variants;

use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::Span;
use quote::ToTokens;
use serde_derive_internals::ast::{self, Container, Data, Style};
use serde_derive_internals::attr::{Identifier, TagType};
use serde_derive_internals::{Ctxt, Derive, name};
use strictly_rules::{Portability, Targets};
use syn::{Attribute, DeriveInput, Expr, Ident};

pub use values::path;

use crate::errors::Errors;
use crate::model::{Body, Cycle, Item, Name, Payload, Tagging};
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
}

fn name(name: &name::Name) -> Name {
    Name {
        text: name.value.clone(),
        tokens: name.to_token_stream(),
    }
}
