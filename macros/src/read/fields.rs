//! Reads the fields of a struct or a variant, and finds those that lead back to their own type.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use serde_derive_internals::ast;
use syn::{Ident, Type, parse_quote};

use super::attributes::{Attributes, Place};
use super::{Reader, name};
use crate::model::{Cycle, Field, Name, Notes, Record};

impl Reader<'_> {
    pub(super) fn record(&mut self, fields: &[ast::Field<'_>], is_variant: bool) -> Record {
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
    pub(super) fn merge(&mut self, field: &mut Field) {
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

    pub(super) fn field(
        &mut self,
        field: &ast::Field<'_>,
        own: Attributes,
        is_variant: bool,
    ) -> Field {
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
    pub(super) fn field_of_source(&mut self, source: &Type) -> Field {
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

/// A type as a person would write it, without the spaces that printing tokens puts in.
fn spelled(ty: &Type) -> String {
    let spaced = ty.to_token_stream().to_string();
    [" <", "< ", " >", " ,", " ::", ":: ", " ;"]
        .iter()
        .fold(spaced, |text, mark| text.replace(mark, mark.trim()))
}
