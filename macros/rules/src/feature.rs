//! The things in a schema that a target may refuse.

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Feature {
    /// With the target's name before it, this is what `allow` takes.
    pub name: &'static str,
    /// How an error or the manual calls it.
    pub words: &'static str,
}

/// llama.cpp makes up to two rules for each repeat, and drops a grammar at 2,000.
pub(crate) const MOST_REPEATS: usize = 1_000;

macro_rules! features {
    ($($constant:ident = $name:literal, $words:literal;)+) => {
        $(pub const $constant: Feature = Feature { name: $name, words: $words };)+
        #[cfg(test)]
        pub(crate) const FEATURES: &[Feature] = &[$($constant),+];
    };
}

features! {
    MINIMUM = "minimum", "`minimum`";
    MAXIMUM = "maximum", "`maximum`";
    EXCLUSIVE_MINIMUM = "exclusive_minimum", "`exclusive_minimum`";
    EXCLUSIVE_MAXIMUM = "exclusive_maximum", "`exclusive_maximum`";
    HUGE_BOUND = "huge_bound", "a huge bound (±2^53, a minimum of 10^15 or a maximum of -10^15), or `multiple_of` above 10^8";
    FLOAT_BOUND = "float_bound", "a bound or `multiple_of` on a float";
    FRACTIONAL_BOUND = "fractional_bound", "a fractional bound or `multiple_of` on an integer";
    MULTIPLE_OF = "multiple_of", "`multiple_of`";
    MIN_LENGTH = "min_length", "`min_length`";
    MAX_LENGTH = "max_length", "`max_length`";
    PATTERN = "pattern", "`pattern`";
    WORD_BOUNDARY = "word_boundary", r"`\b` in a pattern";
    UNICODE_CLASS = "unicode_class", r"`\p{..}` in a pattern";
    LARGE_REPEAT = "large_repeat", "a count above 255 in a pattern";
    HUGE_REPEAT = "huge_repeat", "a count above 1,000 in a pattern, or counts that add up to 1,500 under `?`, `*` or `+`";
    PATTERN_QUOTE = "pattern_quote", "a pattern that can match a double quote";
    PATTERN_ESCAPES = "pattern_escapes", r"a pattern that can match a backslash or a control character, as `.`, `\s` and `[^a]` can";
    FORMAT = "format", "`format`, other than `uri`";
    FORMAT_URI = "format_uri", "the format `uri`";
    MIN_ITEMS_ONE = "min_items_one", "`min_items` of 0 or 1";
    MIN_ITEMS = "min_items", "`min_items` above 1";
    MAX_ITEMS = "max_items", "`max_items`";
    HUGE_COUNT = "huge_count", "a length or a number of items above 1,000";
    UNIQUE_ITEMS = "unique_items", "`unique_items`";
    LABEL_CHARACTERS = "label_characters", "a label with a double quote or a line break";
    LABEL_CASE = "label_case", "labels that differ only by case";
    SAME_FIRST_KEY = "same_first_key", "untagged variants that begin with the same key";
    RECURSION = "recursion", "recursion";
    ENDLESS_RECURSION = "endless_recursion", "`min_items` on a recursive list";
}
