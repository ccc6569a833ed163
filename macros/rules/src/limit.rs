//! The limits on a whole schema. The runtime counts them, across types and crates.

use crate::Target;

pub struct Limit {
    /// The name that `allow` takes.
    pub name: &'static str,
    pub target: Target,
    pub most: usize,
    pub what: &'static str,
    pub help: &'static str,
}

// Anthropic's structured outputs guide; in live tests 16 passed and 17 failed.
pub const UNIONS: Limit = Limit {
    name: "anthropic_unions",
    target: Target::Anthropic,
    most: 16,
    what: "unions (each `Option` field, and each field of an enum with data, is one)",
    help: "put `#[strictly(options_as_lists)]` on the types with many `Option`s, which then use none\n\
           help: put `#[strictly(shared)]` on a type that is used several times, so that it counts once",
};
// Up to `LONG_ENUM`, these are from OpenAI's structured outputs guide.
pub const DEPTH: Limit = Limit {
    name: "openai_depth",
    target: Target::OpenAi,
    most: 10,
    what: "levels of objects and lists",
    help: "remove a level, such as with `#[serde(flatten)]`",
};
pub const PROPERTIES: Limit = Limit {
    name: "openai_properties",
    target: Target::OpenAi,
    most: 5_000,
    what: "properties",
    help: "put `#[strictly(shared)]` on a type that is used several times, so that it counts once",
};
const FEWER_LABELS: &str = "put `#[strictly(shared)]` on an enum that is used several times, so that it counts once\n\
                            help: or use `choices`, and give the labels with `Choices::with_in_description`";
pub const ENUM_VALUES: Limit = Limit {
    name: "openai_enum_values",
    target: Target::OpenAi,
    most: 1_000,
    what: "enum labels",
    help: FEWER_LABELS,
};
pub const CHARACTERS: Limit = Limit {
    name: "openai_characters",
    target: Target::OpenAi,
    most: 120_000,
    what: "characters of keys and labels",
    help: "shorten them with `#[serde(rename)]`, or put `#[strictly(shared)]` on a type that is used several times",
};
pub const LONG_ENUM: Limit = Limit {
    name: "openai_long_enum",
    target: Target::OpenAi,
    most: 15_000,
    what: "characters in one enum of over 250 labels",
    help: "shorten the labels, or use `choices` and give them with `Choices::with_in_description`",
};
pub const LONG_ENUM_BEGINS: usize = 250;

// Gemini's budget is not published. In public tests, about 90 long labels failed and 2,048 short ones passed.
pub const GEMINI_LABELS: Limit = Limit {
    name: "gemini_enum_labels",
    target: Target::Gemini,
    most: 100,
    what: "labels of over 3 bytes in one enum",
    help: "use `choices`, and give the labels with `Choices::with_in_description`\n\
           help: or, if Gemini takes this enum, waive the rule: `#[strictly(allow(gemini_enum_labels))]`",
};

pub const LIMITS: [Limit; 7] = [
    UNIONS,
    DEPTH,
    PROPERTIES,
    ENUM_VALUES,
    CHARACTERS,
    LONG_ENUM,
    GEMINI_LABELS,
];

/// No schema is built past these two, whatever its targets and waivers. They bound the compiler's work.
pub const MOST_PROPERTIES: usize = 15_000;
pub const MOST_BYTES: usize = 8 << 20;
