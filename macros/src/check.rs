//! Holds the model against the rule table, as far as that needs no knowledge of other types.

use std::collections::HashMap;

use quote::ToTokens;
use strictly_rules::{Feature, Portability, Value, feature, label};

use crate::errors::Errors;
use crate::model::{Body, Cycle, Field, Item, Name, Notes, Payload, Tagging, Variant};

pub fn item(item: &Item, errors: &mut Errors) {
    let mut checker = Checker {
        portability: &item.portability,
        errors,
    };
    checker.notes(&item.notes);
    item.body.fields().for_each(|field| checker.field(field));
    if let Some(field) = item
        .body
        .fields()
        .find(|field| field.cycle == Cycle::Certain)
    {
        checker.feature(
            feature::RECURSION,
            field.sent_type(),
            "use a flat list, with each item naming its parent",
        );
    }
    match &item.body {
        Body::Value(payload) => checker.keys(None, payload),
        Body::Enum(tagging, variants) => checker.variants(tagging, variants),
    }
}

struct Checker<'a> {
    portability: &'a Portability,
    errors: &'a mut Errors,
}

impl Checker<'_> {
    /// Reports `feature` if a target refuses it.
    fn feature(&mut self, feature: Feature, at: impl ToTokens, remedy: &str) {
        if let Some(message) = self.portability.refusal(feature, remedy) {
            self.errors.at(at, message);
        }
    }

    fn field(&mut self, field: &Field) {
        self.notes(&field.notes);
        for constraint in &field.notes.constraints {
            let is_never_empty =
                constraint.name() == "min_items" && constraint.meaning.number() > Some(0.0);
            // A recursive list that may never be empty describes no finite value.
            if field.cycle != Cycle::None && constraint.is_sent && is_never_empty {
                self.feature(
                    feature::ENDLESS_RECURSION,
                    &constraint.tokens,
                    &constraint.as_check(),
                );
            }
        }
    }

    fn notes(&mut self, notes: &Notes) {
        for constraint in notes
            .constraints
            .iter()
            .filter(|constraint| constraint.is_sent)
        {
            if let Value::Pattern(pattern) = &constraint.meaning.value
                && let Some(syntax) = pattern.rust_only
            {
                let message = format!(
                    "providers read a pattern as JavaScript does, which has no {syntax}\nhelp: {}",
                    constraint.as_check()
                );
                self.errors.at(&constraint.tokens, message);
            } else if let Some(message) = constraint.refusal(self.portability, None) {
                self.errors.at(&constraint.tokens, message);
            }
        }
        for lower in &notes.constraints {
            for upper in notes
                .constraints
                .iter()
                .filter(|upper| lower.meaning.contradicts(&upper.meaning))
            {
                self.errors.at(
                    &upper.tokens,
                    format!(
                        "no value meets both `{}` and `{}`",
                        lower.written, upper.written
                    ),
                );
            }
        }
    }

    fn variants(&mut self, tagging: &Tagging, variants: &[Variant]) {
        let tag = match tagging {
            Tagging::Internal(tag) => Some(tag),
            _ => None,
        };
        variants
            .iter()
            .for_each(|variant| self.keys(tag, &variant.payload));
        match tagging {
            // The names of untagged variants never reach the schema.
            Tagging::Untagged => return,
            Tagging::External => {}
            Tagging::Internal(tag) => self.key(tag),
            Tagging::Adjacent(tag, content) => {
                [tag, content].into_iter().for_each(|key| self.key(key))
            }
        }

        self.distinct(
            variants
                .iter()
                .flat_map(|variant| [&variant.label].into_iter().chain(&variant.aliases)),
            "label",
        );
        let mut by_lower_case = HashMap::new();
        for Variant { label, payload, .. } in variants {
            let rename = "choose another with `#[serde(rename = \"..\")]`";
            // Such a variant travels as `{"label": ..}`, so its label is held to the rules for
            // keys.
            if matches!(tagging, Tagging::External) && !matches!(payload, Payload::Unit) {
                self.key(label);
            } else if label::has_refused_characters(&label.text) {
                self.feature(feature::LABEL_CHARACTERS, &label.tokens, rename);
            }
            let earlier = *by_lower_case
                .entry(label::without_case(&label.text))
                .or_insert(&label.text);
            if *earlier != label.text {
                self.feature(
                    feature::LABEL_CASE,
                    &label.tokens,
                    &format!("`{earlier}` is taken; {rename}"),
                );
            }
        }
    }

    fn keys(&mut self, tag: Option<&Name>, payload: &Payload) {
        let Payload::Record(record) = payload else {
            return;
        };
        let fields = || record.fields.iter().filter(|field| !field.is_flattened);
        fields().for_each(|field| self.key(&field.key));
        // serde reads aliases and hidden keys too, so a clash with one would misdirect a value.
        let shown = fields().flat_map(|field| [&field.key].into_iter().chain(&field.aliases));
        self.distinct(tag.into_iter().chain(shown).chain(&record.hidden), "key");
    }

    fn key(&mut self, key: &Name) {
        if label::is_refused_key(&key.text) {
            let message = "OpenAI's strict mode refuses a quote or a line break in a key, and grammar engines \
                           misread escapes there\n\
                           help: choose another with `#[serde(rename = \"..\")]`";
            self.errors.at(&key.tokens, message);
        }
    }

    fn distinct<'n>(&mut self, names: impl Iterator<Item = &'n Name>, noun: &str) {
        let mut seen = std::collections::BTreeSet::new();
        for name in names.filter(|name| !seen.insert(&name.text)) {
            let message = format!(
                "the {noun} `{}` appears twice\nhelp: rename one with `#[serde(rename = \"..\")]`",
                name.text
            );
            self.errors.at(&name.tokens, message);
        }
    }
}
