//! Holds the model against the rule table, as far as that needs no knowledge of other types.

use std::collections::HashMap;

use quote::ToTokens;
use strictly_rules::{Feature, Portability, Target, Value, feature};

use crate::errors::Errors;
use crate::keyword::Constraint;
use crate::model::{Body, Cycle, Field, Item, Name, Notes, Payload, Tagging, Variant};

pub fn item(item: &Item, errors: &mut Errors) {
    let mut checker = Checker { portability: &item.portability, errors };
    checker.notes(&item.notes);
    item.body.fields().for_each(|field| checker.field(field));
    if let Some(field) = item.body.fields().find(|field| field.cycle == Cycle::Certain) {
        checker.feature(feature::RECURSION, field.sent_type(), "use a flat list, with each item naming its parent");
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
    /// Reports `feature` if a target refuses it, and says whether one does.
    fn feature(&mut self, feature: Feature, at: impl ToTokens, remedy: &str) -> bool {
        let refusing = self.portability.refusing(feature);
        let titles: Vec<&str> = refusing.iter().map(|target| target.title()).collect();
        let Some((last, others)) = titles.split_last() else { return false };
        let names = if others.is_empty() { (*last).to_owned() } else { format!("{} and {last}", others.join(", ")) };
        let mut message = match refusing.iter().collect::<Vec<_>>()[..] {
            [Target::OpenWeights] | [_, _, ..] => format!("the strict modes of {names} refuse {}", feature.words),
            _ => format!("{names}'s strict mode refuses {}", feature.words),
        };
        message += &format!("\nhelp: {remedy}");
        let rest = self.portability.targets.without(refusing);
        if !rest.is_empty() {
            message += &format!("\nhelp: or leave {names} out: `#[structured_output(targets({rest}))]`");
        }
        self.errors.at(at, message);
        true
    }

    fn field(&mut self, field: &Field) {
        self.notes(&field.notes);
        for constraint in &field.notes.constraints {
            let is_never_empty = constraint.name() == "min_items" && constraint.meaning.number() > Some(0.0);
            if field.cycle != Cycle::None && constraint.is_sent && is_never_empty {
                self.feature(feature::ENDLESS_RECURSION, &constraint.tokens, &as_check(constraint));
            }
        }
    }

    fn notes(&mut self, notes: &Notes) {
        for constraint in notes.constraints.iter().filter(|constraint| constraint.is_sent) {
            if let Value::Pattern(pattern) = &constraint.meaning.value
                && let Some(syntax) = pattern.rust_only
            {
                let message = format!(
                    "providers read a pattern as JavaScript does, which has no {syntax}\nhelp: {}",
                    as_check(constraint)
                );
                self.errors.at(&constraint.tokens, message);
            } else {
                // One remedy mends them all, so the first is enough.
                let _ = constraint
                    .meaning
                    .features()
                    .into_iter()
                    .any(|feature| self.feature(feature, &constraint.tokens, &as_check(constraint)));
            }
        }
        for lower in &notes.constraints {
            for upper in notes.constraints.iter().filter(|upper| lower.meaning.contradicts(&upper.meaning)) {
                self.errors
                    .at(&upper.tokens, format!("no value meets both `{}` and `{}`", lower.written, upper.written));
            }
        }
    }

    fn variants(&mut self, tagging: &Tagging, variants: &[Variant]) {
        let tag = match tagging {
            Tagging::Internal(tag) => Some(tag),
            _ => None,
        };
        variants.iter().for_each(|variant| self.keys(tag, &variant.payload));
        match tagging {
            Tagging::Untagged => return,
            Tagging::External => {}
            Tagging::Internal(tag) => self.key(tag),
            Tagging::Adjacent(tag, content) => [tag, content].into_iter().for_each(|key| self.key(key)),
        }

        self.distinct(
            variants.iter().flat_map(|variant| [&variant.label].into_iter().chain(&variant.aliases)),
            "label",
        );
        let mut by_lower_case = HashMap::new();
        for Variant { label, payload, .. } in variants {
            let rename = "choose another with `#[serde(rename = \"..\")]`";
            if matches!(tagging, Tagging::External) && !matches!(payload, Payload::Unit) {
                self.key(label);
            } else if label.text.contains(['"', '\n', '\r']) {
                self.feature(feature::LABEL_CHARACTERS, &label.tokens, rename);
            }
            let earlier = *by_lower_case.entry(label.text.to_lowercase()).or_insert(&label.text);
            if *earlier != label.text {
                self.feature(feature::LABEL_CASE, &label.tokens, &format!("`{earlier}` is taken; {rename}"));
            }
        }
    }

    fn keys(&mut self, tag: Option<&Name>, payload: &Payload) {
        let Payload::Record(record) = payload else { return };
        let fields = || record.fields.iter().filter(|field| !field.is_flattened);
        fields().for_each(|field| self.key(&field.key));
        let shown = fields().flat_map(|field| [&field.key].into_iter().chain(&field.aliases));
        self.distinct(tag.into_iter().chain(shown).chain(&record.hidden), "key");
    }

    fn key(&mut self, key: &Name) {
        if key.text.contains(|character: char| character == '"' || character == '\\' || character.is_control()) {
            let message = "OpenAI's strict mode refuses a quote or a line break in a key, and grammar engines \
                           misread escapes there\n\
                           help: choose another with `#[serde(rename = \"..\")]`";
            self.errors.at(&key.tokens, message);
        }
    }

    fn distinct<'n>(&mut self, names: impl Iterator<Item = &'n Name>, noun: &str) {
        let mut seen = std::collections::BTreeSet::new();
        for name in names.filter(|name| !seen.insert(&name.text)) {
            let message =
                format!("the {noun} `{}` appears twice\nhelp: rename one with `#[serde(rename = \"..\")]`", name.text);
            self.errors.at(&name.tokens, message);
        }
    }
}

fn as_check(constraint: &Constraint) -> String {
    format!("write `check({})` to state it in the description and enforce it on the reply", constraint.written)
}
