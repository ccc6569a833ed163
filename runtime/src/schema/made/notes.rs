//! Decides which constraints of a sketch are sent as keywords, and which as words.

use strictly_rules::{Constraint, Numeric, Portability, VERBATIM, Value, json};

use crate::schema::Arena;
use crate::schema::shape::{Bound, Checker, Rule};
use crate::schema::sketch::{Form, Sketch};

/// What a sketch adds to its form. For a nullable one, it has the additions of what that holds too.
#[derive(Default)]
pub(super) struct Notes {
    pub lines: Vec<String>,
    pub keywords: String,
    pub rules: Vec<Rule>,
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
            notes.rules.push(rule(constraint, arena));
        }
        let checks = layers.iter().filter_map(|layer| layer.check.clone());
        notes
            .rules
            .extend(checks.map(|check| Rule::Checked(Checker(&**arena.keep(check)))));
        notes.rules.extend(is_verbatim.then_some(Rule::Verbatim));
        notes
    }
}

fn is_portable(constraint: &Constraint, form: &Form, portability: &Portability) -> bool {
    let numeric = match form {
        Form::Integer => Some(Numeric::Integer),
        Form::Number => Some(Numeric::Float),
        _ => None,
    };
    let is_read_alike = !matches!(&constraint.value, Value::Pattern(pattern) if pattern.rust_only.is_some() || !pattern.is_anchored);
    is_read_alike
        && constraint
            .features(numeric)
            .into_iter()
            .all(|feature| portability.refusing(feature).is_empty())
}

fn rule(constraint: &Constraint, arena: &'static Arena) -> Rule {
    match (&constraint.value, constraint.keyword.name) {
        (Value::Number { digits, nearest }, name) => {
            let bound = Bound {
                digits: arena.text(digits.clone()),
                nearest: *nearest,
            };
            match name {
                "minimum" => Rule::Minimum(bound),
                "maximum" => Rule::Maximum(bound),
                "exclusive_minimum" => Rule::ExclusiveMinimum(bound),
                "exclusive_maximum" => Rule::ExclusiveMaximum(bound),
                _ => Rule::MultipleOf(bound),
            }
        }
        (Value::Count(count), "min_length") => Rule::MinLength(*count),
        (Value::Count(count), "max_length") => Rule::MaxLength(*count),
        (Value::Count(count), "min_items") => Rule::MinItems(*count),
        (Value::Count(count), _) => Rule::MaxItems(*count),
        (Value::Pattern(pattern), _) => Rule::Pattern(arena.text(pattern.explicit.clone())),
        (Value::Format(format), _) => Rule::Format(*format),
        (Value::Nothing, _) => Rule::UniqueItems,
    }
}
