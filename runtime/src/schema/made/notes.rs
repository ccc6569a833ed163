//! Decides which constraints of a sketch are sent as keywords, and which as words.

use strictly_rules::{Constraint, Numeric, Portability, VERBATIM, Value, json};

use crate::schema::Arena;
use crate::schema::shape::{Bound, Checker, Requirement};
use crate::schema::sketch::{Form, Sketch};

/// What a sketch adds to its form. For a nullable one, it has the additions of what that holds too.
#[derive(Default)]
pub(super) struct Notes {
    pub lines: Vec<String>,
    pub keywords: String,
    pub requirements: Vec<Requirement>,
}

impl Notes {
    /// `layers` are a sketch and what it holds, of which the last has the `form`.
    pub fn of(
        layers: &[&Sketch],
        form: &Form,
        portability: &Portability,
        arena: &'static Arena,
    ) -> Self {
        let mut notes = Self::default();
        notes.lines.extend(
            layers
                .iter()
                .map(|layer| layer.text.trim().to_owned())
                .filter(|text| !text.is_empty()),
        );
        let is_verbatim = layers.iter().any(|layer| layer.is_verbatim);
        notes.lines.extend(is_verbatim.then(|| VERBATIM.to_owned()));

        let mut sent = Vec::new();
        for constraint in layers.iter().flat_map(|layer| &layer.constraints) {
            // A JSON object can hold each keyword once.
            if is_portable(constraint, form, portability)
                && !sent.contains(&constraint.keyword.name)
            {
                sent.push(constraint.keyword.name);
                notes.keywords += &json::keyword(constraint);
            } else {
                notes.lines.push(constraint.words());
            }
            // Whether it is sent as a keyword or as words, the constraint is enforced on the reply.
            notes.requirements.push(requirement(constraint, arena));
        }
        let checks = layers.iter().filter_map(|layer| layer.check.clone());
        notes
            .requirements
            .extend(checks.map(|check| Requirement::Checked(Checker(&**arena.keep(check)))));
        notes
            .requirements
            .extend(is_verbatim.then_some(Requirement::Verbatim));
        notes
    }
}

fn is_portable(constraint: &Constraint, form: &Form, portability: &Portability) -> bool {
    let numeric = match form {
        Form::Integer => Some(Numeric::Integer),
        Form::Number => Some(Numeric::Float),
        _ => None,
    };
    // Providers disagree on Rust's own syntax, and on whether a pattern must match the whole
    // string.
    let is_read_alike = !matches!(&constraint.value, Value::Pattern(pattern) if pattern.rust_only.is_some() || !pattern.is_anchored);
    is_read_alike
        && constraint
            .features(numeric)
            .into_iter()
            .all(|feature| portability.refusing(feature).is_empty())
}

fn requirement(constraint: &Constraint, arena: &'static Arena) -> Requirement {
    match (&constraint.value, constraint.keyword.name) {
        (Value::Number { digits, nearest }, name) => {
            let bound = Bound {
                digits: arena.text(digits.clone()),
                nearest: *nearest,
            };
            match name {
                "minimum" => Requirement::Minimum(bound),
                "maximum" => Requirement::Maximum(bound),
                "exclusive_minimum" => Requirement::ExclusiveMinimum(bound),
                "exclusive_maximum" => Requirement::ExclusiveMaximum(bound),
                _ => Requirement::MultipleOf(bound),
            }
        }
        (Value::Count(count), "min_length") => Requirement::MinLength(*count),
        (Value::Count(count), "max_length") => Requirement::MaxLength(*count),
        (Value::Count(count), "min_items") => Requirement::MinItems(*count),
        (Value::Count(count), _) => Requirement::MaxItems(*count),
        (Value::Pattern(pattern), _) => Requirement::Pattern(arena.text(pattern.explicit.clone())),
        (Value::Format(format), _) => Requirement::Format(*format),
        (Value::Nothing, _) => Requirement::UniqueItems,
    }
}
