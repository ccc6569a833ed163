//! The constraints that a field or a type can carry, and their spellings.

use proc_macro2::{Span, TokenStream};

use crate::pattern::Pattern;
use crate::rules::{self, Feature};

pub struct Keyword {
    pub name: &'static str,
    /// Its name in JSON Schema. With a capital, it is the runtime's `Rule`.
    pub json: &'static str,
    pub takes: Takes,
    feature: Feature,
    /// For the description, with `{}` for the value.
    words: &'static str,
}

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
    Keyword { name, json, takes, feature, words }
}

pub const KEYWORDS: &[Keyword] = &[
    keyword("minimum", "minimum", Takes::Number, rules::MINIMUM, "At least {}."),
    keyword("maximum", "maximum", Takes::Number, rules::MAXIMUM, "At most {}."),
    keyword("exclusive_minimum", "exclusiveMinimum", Takes::Number, rules::EXCLUSIVE_MINIMUM, "More than {}."),
    keyword("exclusive_maximum", "exclusiveMaximum", Takes::Number, rules::EXCLUSIVE_MAXIMUM, "Less than {}."),
    keyword("multiple_of", "multipleOf", Takes::Number, rules::MULTIPLE_OF, "A multiple of {}."),
    keyword("min_length", "minLength", Takes::Count, rules::MIN_LENGTH, "At least {} characters."),
    keyword("max_length", "maxLength", Takes::Count, rules::MAX_LENGTH, "At most {} characters."),
    keyword("pattern", "pattern", Takes::Pattern, rules::PATTERN, "Matches the regular expression {}"),
    keyword("format", "format", Takes::Format, rules::FORMAT, "In the format {}."),
    keyword("min_items", "minItems", Takes::Count, rules::MIN_ITEMS, "At least {} items."),
    keyword("max_items", "maxItems", Takes::Count, rules::MAX_ITEMS, "At most {} items."),
    keyword("unique_items", "uniqueItems", Takes::Nothing, rules::UNIQUE_ITEMS, "No item twice."),
];

/// Each format, with the runtime's name for it and an example.
pub const FORMATS: &[(&str, &str, &str)] = &[
    ("date-time", "DateTime", "2030-12-31T23:59:00Z"),
    ("date", "Date", "2030-12-31"),
    ("time", "Time", "23:59:00Z"),
    ("duration", "Duration", "P1DT12H"),
    ("email", "Email", ""),
    ("hostname", "Hostname", ""),
    ("ipv4", "Ipv4", ""),
    ("ipv6", "Ipv6", ""),
    ("uuid", "Uuid", ""),
    ("uri", "Uri", ""),
];

/// Keywords that cannot be offered, each with the reason and what to write instead.
pub const UNAVAILABLE: &[(&[&str], &str, &str)] = &[
    (&["one_of"], "OpenAI and Anthropic refuse it", "use an enum, which is sent as `anyOf`"),
    (&["any_of"], "it comes from the type", "use an enum, or an `Option`"),
    (
        &["all_of"],
        "OpenAI refuses it, and other strict modes take only parts",
        "merge structs with `#[serde(flatten)]`",
    ),
    (&["not", "if", "then", "else"], "OpenAI and Anthropic refuse it", "check the condition with `validate = path`"),
    (
        &["default"],
        "OpenAI's strict mode requires every field, so a default never applies",
        "use an `Option`, or keep the field from the model with `#[strictly(skip)]` and `#[serde(default)]`",
    ),
    (
        &["additional_properties", "pattern_properties", "property_names", "min_properties", "max_properties"],
        "OpenAI and Anthropic take only objects with fixed keys",
        "put `#[strictly(entries)]` on a map, which then travels as a list",
    ),
    (
        &["contains", "min_contains", "max_contains"],
        "OpenAI and Anthropic refuse it",
        "check the list with `validate = path`",
    ),
    (&["prefix_items"], "OpenAI and Anthropic refuse tuples", "use a struct with named fields"),
    (&["const", "enum"], "it comes from the type", "use an enum, or `choices = \"name\"` for labels known at run time"),
    (
        &["nullable", "required", "optional"],
        "OpenAI's strict mode requires every field",
        "use an `Option` for what may be absent",
    ),
    (&["examples", "title"], "strict modes strip or ignore it", "use `example = ..` or the doc comment"),
];

pub struct Constraint {
    pub keyword: &'static Keyword,
    pub value: Value,
    /// It goes in the schema as a keyword, not in the description as words.
    pub is_sent: bool,
    pub span: Span,
    pub tokens: TokenStream,
    /// As the user wrote it, such as `maximum = 100`.
    pub written: String,
}

pub enum Value {
    Number { digits: String, nearest: f64 },
    Count(usize),
    Pattern(Pattern),
    Format(&'static (&'static str, &'static str, &'static str)),
    Nothing,
}

impl Constraint {
    /// What it puts in a schema.
    pub fn features(&self) -> Vec<Feature> {
        let own = self.keyword.feature;
        match &self.value {
            Value::Count(0 | 1) if own == rules::MIN_ITEMS => vec![rules::MIN_ITEMS_ONE],
            Value::Format(("uri", ..)) => vec![rules::FORMAT_URI],
            Value::Number { nearest, .. } if nearest.abs() >= i64::MAX as f64 => vec![own, rules::HUGE_BOUND],
            Value::Pattern(pattern) => [&[own][..], &pattern.features].concat(),
            _ => vec![own],
        }
    }

    pub fn words(&self) -> String {
        let value = match &self.value {
            Value::Number { digits, .. } => digits.clone(),
            Value::Count(1) => return self.keyword.words.replace("{}", "1").replace("s.", "."),
            Value::Count(count) => count.to_string(),
            Value::Pattern(pattern) => pattern.written.clone(),
            Value::Format((name, _, "")) => (*name).to_owned(),
            Value::Format((name, _, example)) => format!("{name}, like {example}"),
            Value::Nothing => String::new(),
        };
        self.keyword.words.replace("{}", &value)
    }

    pub fn number(&self) -> Option<f64> {
        match self.value {
            Value::Number { nearest, .. } => Some(nearest),
            Value::Count(count) => Some(count as f64),
            _ => None,
        }
    }
}
