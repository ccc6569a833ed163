//! The constraints that a field or a type can carry, and their spellings.

use crate::feature::{self, Feature};

pub struct Keyword {
    /// Its name in an attribute, such as `min_length`.
    pub name: &'static str,
    /// Its name in JSON Schema. With a capital first letter, it names the runtime's `Requirement`.
    pub json: &'static str,
    pub takes: Takes,
    pub(crate) feature: Feature,
    /// For the description, with `{}` for the value.
    pub(crate) words: &'static str,
}

/// The sort of value that follows a keyword.
#[derive(Clone, Copy, PartialEq)]
pub enum Takes {
    Number,
    Count,
    Pattern,
    Format,
    Nothing,
}

const fn keyword(
    name: &'static str,
    json: &'static str,
    takes: Takes,
    feature: Feature,
    words: &'static str,
) -> Keyword {
    Keyword {
        name,
        json,
        takes,
        feature,
        words,
    }
}

pub const KEYWORDS: &[Keyword] = &[
    keyword(
        "minimum",
        "minimum",
        Takes::Number,
        feature::MINIMUM,
        "At least {}.",
    ),
    keyword(
        "maximum",
        "maximum",
        Takes::Number,
        feature::MAXIMUM,
        "At most {}.",
    ),
    keyword(
        "exclusive_minimum",
        "exclusiveMinimum",
        Takes::Number,
        feature::EXCLUSIVE_MINIMUM,
        "More than {}.",
    ),
    keyword(
        "exclusive_maximum",
        "exclusiveMaximum",
        Takes::Number,
        feature::EXCLUSIVE_MAXIMUM,
        "Less than {}.",
    ),
    keyword(
        "multiple_of",
        "multipleOf",
        Takes::Number,
        feature::MULTIPLE_OF,
        "A multiple of {}.",
    ),
    keyword(
        "min_length",
        "minLength",
        Takes::Count,
        feature::MIN_LENGTH,
        "At least {} characters.",
    ),
    keyword(
        "max_length",
        "maxLength",
        Takes::Count,
        feature::MAX_LENGTH,
        "At most {} characters.",
    ),
    keyword(
        "pattern",
        "pattern",
        Takes::Pattern,
        feature::PATTERN,
        "Matches the regular expression {}",
    ),
    keyword(
        "format",
        "format",
        Takes::Format,
        feature::FORMAT,
        "In the format {}.",
    ),
    keyword(
        "min_items",
        "minItems",
        Takes::Count,
        feature::MIN_ITEMS,
        "At least {} items.",
    ),
    keyword(
        "max_items",
        "maxItems",
        Takes::Count,
        feature::MAX_ITEMS,
        "At most {} items.",
    ),
    keyword(
        "unique_items",
        "uniqueItems",
        Takes::Nothing,
        feature::UNIQUE_ITEMS,
        "No item twice.",
    ),
];

/// Keywords that cannot be offered, each with the reason and what to write instead.
pub const UNAVAILABLE: &[(&[&str], &str, &str)] = &[
    (
        &["one_of"],
        "OpenAI and Anthropic refuse it",
        "use an enum, which is sent as `anyOf`",
    ),
    (
        &["any_of"],
        "it comes from the type",
        "use an enum, or an `Option`",
    ),
    (
        &["all_of"],
        "OpenAI refuses it, and other strict modes take only parts",
        "merge structs with `#[serde(flatten)]`",
    ),
    (
        &["not", "if", "then", "else"],
        "OpenAI and Anthropic refuse it",
        "check the condition with `validate = path`",
    ),
    (
        &["default"],
        "OpenAI's strict mode requires every field, so a default never applies",
        "use an `Option`, or keep the field from the model with `#[strictly(skip)]` and `#[serde(default)]`",
    ),
    (
        &[
            "additional_properties",
            "pattern_properties",
            "property_names",
            "min_properties",
            "max_properties",
        ],
        "OpenAI and Anthropic take only objects with fixed keys",
        "put `#[strictly(entries)]` on a map, which then travels as a list",
    ),
    (
        &["contains", "min_contains", "max_contains"],
        "OpenAI and Anthropic refuse it",
        "check the list with `validate = path`",
    ),
    (
        &["prefix_items"],
        "OpenAI and Anthropic refuse tuples",
        "use a struct with named fields",
    ),
    (
        &["const", "enum"],
        "it comes from the type",
        "use an enum, or `choices = \"name\"` for labels known at run time",
    ),
    (
        &["nullable", "required", "optional"],
        "OpenAI's strict mode requires every field",
        "use an `Option` for what may be absent",
    ),
    (
        &["examples", "title"],
        "strict modes strip or ignore it",
        "use `example = ..` or the doc comment",
    ),
];
