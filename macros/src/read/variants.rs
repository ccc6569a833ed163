//! Reads an enum's variants, and refuses those that serde would mistake for others.

use std::collections::BTreeMap;

use serde_derive_internals::ast;

use super::attributes::Place;
use super::{Reader, name};
use crate::model::{Payload, Tagging, Variant};

impl Reader<'_> {
    /// The variants that the model is shown.
    pub(super) fn variants(&mut self, all: &[ast::Variant<'_>], tagging: &Tagging) -> Vec<Variant> {
        let (mut shown, mut hidden_labels) = (Vec::new(), BTreeMap::new());
        for variant in all {
            let Some(read) = self.variant(variant, tagging) else {
                if !variant.attrs.skip_deserializing() && !variant.attrs.untagged() {
                    hidden_labels.extend(
                        variant
                            .attrs
                            .aliases()
                            .iter()
                            .map(|label| (&label.value, &variant.ident)),
                    );
                }
                continue;
            };
            // serde takes the first variant that answers to a label, whether or not the model saw it.
            if let Some(hidden) = hidden_labels.get(&read.label.text) {
                let message = format!(
                    "serde would read the label `{}` as the earlier, skipped variant `{hidden}`\n\
                     help: take that name off `{hidden}`, or move `{hidden}` behind `{}`",
                    read.label.text, read.ident
                );
                self.errors.at(&read.label.tokens, message);
            }
            shown.push(read);
        }
        shown
    }

    fn variant(&mut self, variant: &ast::Variant<'_>, tagging: &Tagging) -> Option<Variant> {
        let ast::Variant {
            ident,
            attrs,
            style,
            fields,
            original,
        } = variant;
        let own = self.attributes(&original.attrs, Place::Variant);
        let is_untagged = matches!(tagging, Tagging::Untagged);
        if attrs.skip_deserializing() {
            return None;
        }
        // Data can fail under serde's buffering, and would then fall through to an untagged variant.
        let is_fallback =
            attrs.untagged() && self.container.data.all_fields().count() > fields.len();
        if let Some(skip) = &own.skip {
            if is_untagged || is_fallback {
                self.errors.at(
                    skip,
                    "serde would still try this variant, and could take another's value\n\
                     help: use `#[serde(skip_deserializing)]`",
                );
            }
            return None;
        }
        if attrs.untagged() && !is_untagged {
            let skip = if is_fallback {
                "serde(skip_deserializing)"
            } else {
                "strictly(skip)"
            };
            self.errors.at(
                ident,
                format!(
                    "serde tries an untagged variant whenever a tagged one fails, which no schema can express\n\
                     help: give this variant a tag too, or keep it from the model with `#[{skip}]`"
                ),
            );
        }
        if let Some(reader) = attrs.deserialize_with() {
            self.errors.at(
                reader,
                "what this function reads is unknown\n\
                 help: move it to the variant's field, and add `#[strictly(schema_of = Type)]` there",
            );
        }
        let label = name(attrs.name().deserialize_name());
        let aliases = attrs
            .aliases()
            .iter()
            .filter(|alias| alias.value != label.text)
            .map(name)
            .collect();
        let mut payload = self.payload(*style, fields, ident, true);
        // With an internal tag, the inner struct's fields stand beside the tag.
        if let (Tagging::Internal(_), Payload::Single(field)) = (tagging, &mut payload) {
            self.merge(field);
        }
        Some(Variant {
            ident: ident.clone(),
            label,
            aliases,
            text: own.notes.text,
            payload,
        })
    }
}
