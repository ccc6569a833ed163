//! What each target's strict mode refuses: one row for each fact, with its source.
//!
//! A target refuses what its vendor calls unsupported, or what has been seen to fail or to corrupt
//! decoding. What it accepts but ignores is allowed, because every reply is validated anyway.
//! The limits on a whole schema are in the runtime's `schema/limits.rs`.

use Target::{Anthropic, Gemini, OpenAi, OpenWeights};

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    OpenAi,
    Anthropic,
    Gemini,
    OpenWeights,
}

impl Target {
    /// In the order of the runtime's bits.
    pub const ALL: [Self; 4] = [OpenAi, Anthropic, Gemini, OpenWeights];

    pub fn name(self) -> &'static str {
        ["openai", "anthropic", "gemini", "open_weights"][self as usize]
    }

    pub fn title(self) -> &'static str {
        ["OpenAI", "Anthropic", "Gemini", "open-weight engines"][self as usize]
    }
}

/// Something in a schema that a target may refuse.
#[derive(Clone, Copy, PartialEq)]
pub struct Feature {
    /// With the target's name before it, this is what `allow` takes.
    pub name: &'static str,
    /// How an error or the manual calls it.
    pub words: &'static str,
}

macro_rules! features {
    ($($constant:ident = $name:literal, $words:literal;)+) => {
        $(pub const $constant: Feature = Feature { name: $name, words: $words };)+
        #[cfg(test)]
        const FEATURES: &[Feature] = &[$($constant),+];
    };
}

features! {
    MINIMUM = "minimum", "`minimum`";
    MAXIMUM = "maximum", "`maximum`";
    EXCLUSIVE_MINIMUM = "exclusive_minimum", "`exclusive_minimum`";
    EXCLUSIVE_MAXIMUM = "exclusive_maximum", "`exclusive_maximum`";
    HUGE_BOUND = "huge_bound", "a bound at or beyond the ends of `i64`";
    MULTIPLE_OF = "multiple_of", "`multiple_of`";
    MIN_LENGTH = "min_length", "`min_length`";
    MAX_LENGTH = "max_length", "`max_length`";
    PATTERN = "pattern", "`pattern`";
    WORD_BOUNDARY = "word_boundary", r"`\b` in a pattern";
    UNICODE_CLASS = "unicode_class", r"`\p{..}` in a pattern";
    LARGE_REPEAT = "large_repeat", "a count above 255 in a pattern";
    PATTERN_QUOTE = "pattern_quote", "a double quote in a pattern";
    FORMAT = "format", "`format`, other than `uri`";
    FORMAT_URI = "format_uri", "the format `uri`";
    MIN_ITEMS_ONE = "min_items_one", "`min_items` of 0 or 1";
    MIN_ITEMS = "min_items", "`min_items` above 1";
    MAX_ITEMS = "max_items", "`max_items`";
    UNIQUE_ITEMS = "unique_items", "`unique_items`";
    LABEL_CHARACTERS = "label_characters", "a label with a double quote or a line break";
    LABEL_CASE = "label_case", "labels that differ only by case";
    SAME_FIRST_KEY = "same_first_key", "untagged variants that begin with the same key";
    RECURSION = "recursion", "recursion";
    ENDLESS_RECURSION = "endless_recursion", "`min_items` on a recursive list";
}

pub struct Rule {
    pub target: Target,
    pub feature: Feature,
    #[cfg_attr(not(test), expect(dead_code, reason = "only the manual's table shows it"))]
    source: &'static str,
}

const fn refuses(target: Target, feature: Feature, source: &'static str) -> Rule {
    Rule { target, feature, source }
}

const GUIDE: &str = "the vendor's guide";
const GUIDE_AND_400: &str = "the vendor's guide, and reported 400s";
const REPORTED_400: &str = "reported 400s";
const XGRAMMAR_ESCAPES: &str = "xgrammar then makes every escape impossible";

pub const RULES: &[Rule] = &[
    refuses(Anthropic, MINIMUM, GUIDE_AND_400),
    refuses(Anthropic, MAXIMUM, GUIDE_AND_400),
    refuses(Anthropic, EXCLUSIVE_MINIMUM, REPORTED_400),
    refuses(Anthropic, EXCLUSIVE_MAXIMUM, REPORTED_400),
    refuses(OpenWeights, HUGE_BOUND, "xgrammar and llguidance fail to compile it"),
    refuses(Anthropic, MULTIPLE_OF, GUIDE_AND_400),
    refuses(Anthropic, MIN_LENGTH, GUIDE),
    refuses(OpenWeights, MIN_LENGTH, XGRAMMAR_ESCAPES),
    refuses(Anthropic, MAX_LENGTH, GUIDE),
    refuses(OpenWeights, MAX_LENGTH, XGRAMMAR_ESCAPES),
    refuses(Anthropic, WORD_BOUNDARY, GUIDE),
    refuses(OpenWeights, WORD_BOUNDARY, "xgrammar and llguidance fail to compile it"),
    refuses(OpenAi, UNICODE_CLASS, REPORTED_400),
    refuses(OpenWeights, UNICODE_CLASS, "xgrammar fails to compile it"),
    refuses(Anthropic, LARGE_REPEAT, "the vendor's guide, which gives no number"),
    refuses(OpenWeights, PATTERN_QUOTE, "llama.cpp answers 500"),
    refuses(OpenAi, FORMAT_URI, REPORTED_400),
    refuses(Anthropic, MIN_ITEMS, GUIDE_AND_400),
    refuses(Anthropic, MAX_ITEMS, GUIDE_AND_400),
    refuses(OpenAi, UNIQUE_ITEMS, REPORTED_400),
    refuses(Anthropic, UNIQUE_ITEMS, REPORTED_400),
    refuses(OpenWeights, UNIQUE_ITEMS, "llguidance fails to compile it"),
    refuses(OpenAi, LABEL_CHARACTERS, REPORTED_400),
    refuses(Anthropic, LABEL_CASE, "the vendor's guide: a label's case is not guaranteed"),
    refuses(OpenAi, SAME_FIRST_KEY, REPORTED_400),
    refuses(Anthropic, RECURSION, GUIDE_AND_400),
    refuses(Gemini, ENDLESS_RECURSION, REPORTED_400),
];

/// The runtime's whole-schema rules, which `allow` takes as well.
pub const LIMITS: [&str; 6] = [
    "anthropic_unions",
    "openai_depth",
    "openai_properties",
    "openai_enum_values",
    "openai_characters",
    "openai_long_enum",
];

impl Rule {
    pub fn name(&self) -> String {
        format!("{}_{}", self.target.name(), self.feature.name)
    }
}

#[cfg(test)]
mod tests {
    use super::{FEATURES, LIMITS, RULES, Target};

    #[test]
    fn the_manual_shows_every_rule() {
        let mut table =
            String::from("| Feature | openai | anthropic | gemini | open_weights | Rule, and its source |\n");
        table += "|---|---|---|---|---|---|\n";
        for feature in FEATURES {
            let rules = || RULES.iter().filter(|rule| rule.feature == *feature);
            let cells =
                Target::ALL.map(|target| if rules().any(|rule| rule.target == target) { "**no**" } else { "yes" });
            let sources: Vec<String> = rules().map(|rule| format!("`{}`: {}", rule.name(), rule.source)).collect();
            table += &format!("| {} | {} | {} |\n", feature.words, cells.join(" | "), sources.join("; "));
        }
        let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/portability.md")).unwrap();
        assert!(manual.replace("\r\n", "\n").contains(&table), "docs/portability.md needs this table:\n{table}");
        for limit in LIMITS {
            assert!(manual.contains(&format!("`{limit}`")), "docs/portability.md lacks {limit}");
        }
    }
}
