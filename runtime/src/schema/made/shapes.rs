//! The shape for each form of a sketch.

use std::collections::HashSet;

use strictly_rules::{Portability, feature, json, label};

use super::budget::Budget;
use super::notes::Notes;
use crate::schema::shape::{
    Field, Kind, Labels, List, Noted, Object, Parsed, Requirement, Scalar, Shape, Tagging, Union,
    Value,
};
use crate::schema::sketch::{Form, Property, Sketch};
use crate::schema::standard::{list, map};
use crate::schema::{Arena, StructuredOutput};

const fn scalar(value: Value, keywords: &'static str, text: &'static str) -> Scalar {
    Scalar {
        value,
        keywords,
        field_tail: None,
        text,
    }
}

const INTEGER: &Shape = &Shape::new(Kind::Scalar(&scalar(
    Value::Integer {
        min: i64::MIN as i128,
        max: u64::MAX as u128,
        takes_zero: true,
    },
    r#""type":"integer""#,
    "",
)));
const NUMBER: &Shape = &Shape::new(Kind::Scalar(&scalar(
    Value::Number,
    r#""type":"number""#,
    "",
)));
const JSON_TEXT: &Shape = &Shape::new(Kind::Scalar(&scalar(
    Value::Parsed(Parsed {
        is_json: true,
        ..Parsed::new("JSON text in a string", |_| true)
    }),
    r#""type":"string""#,
    "Write the value as JSON text inside this string.",
)));

pub(super) struct Maker {
    pub arena: &'static Arena,
    pub portability: Portability,
    pub budget: Budget,
}

impl Maker {
    /// The shape of a property's value, which is a union only while the budget lasts.
    pub fn property(&mut self, sketch: &Sketch, is_optional: bool) -> &'static Shape {
        let (value, text, is_nullable) = self.without_null(sketch);
        // A union has been counted already, and null adds only a branch to it.
        let is_union = matches!(value.without_wrappers().kind, Kind::Union(_));
        // Where null is a value, it cannot also stand for there being none.
        let has_own_null = is_optional && (is_nullable || matches!(sketch.form, Form::Null));
        let inner = if has_own_null {
            // `[]` then means that the key is left out, and `[null]` that its value is null.
            self.keep(Kind::OptionalAsList(self.nullable_if(is_nullable, value)))
        } else if !is_optional && !is_nullable {
            value
        } else if is_union || self.budget.take_union() {
            self.keep(Kind::Optional(value))
        } else {
            // The targets allow no more unions, and a list of at most one item needs none.
            self.keep(Kind::OptionalAsList(value))
        };
        self.noted(Noted {
            text,
            requirements: if is_optional {
                &[Requirement::LeftOut]
            } else {
                &[]
            },
            ..Noted::around(inner)
        })
    }

    /// The shape of a list's item or a union's branch.
    fn part(&mut self, sketch: &Sketch) -> &'static Shape {
        let (value, text, is_nullable) = self.without_null(sketch);
        self.noted(Noted {
            text,
            ..Noted::around(self.nullable_if(is_nullable, value))
        })
    }

    /// The shape of the values other than null, their description, and whether null is a value too.
    fn without_null(&mut self, sketch: &Sketch) -> (&'static Shape, &'static str, bool) {
        let mut layers = vec![sketch];
        while let Form::Nullable(inner) = &layers[layers.len() - 1].form {
            layers.push(inner);
        }
        let form = &layers[layers.len() - 1].form;
        let Notes {
            lines,
            keywords,
            requirements,
        } = Notes::of(&layers, form, &self.portability, self.arena);
        let requirements: &[Requirement] = if requirements.is_empty() {
            &[]
        } else {
            self.arena.keep(requirements)
        };
        let inner = self.form(form);
        let shape = self.noted(Noted {
            keywords: self.arena.text(keywords),
            requirements,
            ..Noted::around(inner)
        });
        (
            shape,
            self.arena.text(json::escape(&lines.join("\n"))),
            layers.len() > 1,
        )
    }

    fn form(&mut self, form: &Form) -> &'static Shape {
        match form {
            Form::Null => <()>::SHAPE,
            Form::Boolean => bool::SHAPE,
            Form::Integer => INTEGER,
            Form::Number => NUMBER,
            Form::String => String::SHAPE,
            Form::Any => JSON_TEXT,
            Form::Labels(names) => self.labels(names),
            Form::Nullable(inner) => self.part(inner),
            Form::List(item) => self.arena.keep(list(self.part(item), None)),
            Form::Map(key, value) => {
                let fields = vec![
                    Field::bare("key", self.part(key)),
                    Field::bare("value", self.property(value, false)),
                ];
                let item = self.object(fields);
                let entries = self.keep(Kind::List(List {
                    item,
                    length: None,
                    is_map: true,
                    is_unordered: true,
                }));
                self.arena
                    .keep(map::<serde_json::Map<String, serde_json::Value>, String>(
                        entries,
                    ))
            }
            Form::Object(properties) => {
                let fields = properties.iter().map(
                    |Property {
                         key,
                         sketch,
                         is_optional,
                     }| {
                        Field::bare(
                            self.arena.text(key.clone()),
                            self.property(sketch, *is_optional),
                        )
                    },
                );
                let fields = fields.collect();
                self.object(fields)
            }
            Form::Union { branches, tag } => {
                let branches: Vec<_> = branches.iter().map(|branch| self.part(branch)).collect();
                let tagging = tag
                    .clone()
                    .map_or(Tagging::Keys, |tag| Tagging::Tag(self.arena.text(tag)));
                self.keep(Kind::Union(Union {
                    branches: &self.arena.keep(branches)[..],
                    tagging,
                }))
            }
            Form::Cited(value) => {
                let fields = self
                    .arena
                    .keep(Field::of_cited(self.property(value, false)));
                self.arena.keep(Shape::cited(
                    self.keep(Kind::Object(Object::of_cited(fields))),
                ))
            }
        }
    }

    fn object(&self, fields: Vec<Field>) -> &'static Shape {
        let required = self
            .arena
            .text(json::strings(fields.iter().map(|field| field.key)));
        self.keep(Kind::Object(Object::with_keys(
            &self.arena.keep(fields)[..],
            required,
        )))
    }

    /// Labels that a target would refuse in an enum are named in the description, and enforced all the same.
    fn labels(&mut self, names: &[String]) -> &'static Shape {
        let names: Vec<&'static str> = self
            .arena
            .keep(names.to_vec())
            .iter()
            .map(String::as_str)
            .collect();
        let is_refused = |feature| !self.portability.refusing(feature).is_empty();
        let caseless: HashSet<_> = names.iter().map(|name| label::without_case(name)).collect();
        let breaks_rule = (caseless.len() < names.len() && is_refused(feature::LABEL_CASE))
            || (names.iter().any(|name| label::has_refused_characters(name))
                && is_refused(feature::LABEL_CHARACTERS));
        let characters = names.iter().map(|name| name.chars().count()).sum();
        let listed = json::strings(names.iter().copied());
        let (json, text) = if !breaks_rule && self.budget.take_labels(&names, characters) {
            (self.arena.text(listed), "")
        } else {
            (
                "",
                self.arena.text(json::escape(&format!(
                    "Use only these labels, spelled exactly: {listed}"
                ))),
            )
        };
        self.keep(Kind::Labels(Labels {
            names: &self.arena.keep(names)[..],
            aliases: &[],
            json,
            characters,
            text,
        }))
    }

    fn nullable_if(&self, is_nullable: bool, shape: &'static Shape) -> &'static Shape {
        if is_nullable {
            self.keep(Kind::Optional(shape))
        } else {
            shape
        }
    }

    fn noted(&self, noted: Noted) -> &'static Shape {
        if noted.text.is_empty() && noted.requirements.is_empty() {
            noted.inner
        } else {
            self.keep(Kind::Noted(noted))
        }
    }

    fn keep(&self, kind: Kind) -> &'static Shape {
        self.arena.keep(Shape::new(kind))
    }
}
