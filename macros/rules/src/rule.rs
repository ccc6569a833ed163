//! What each target's strict mode refuses: one row for each fact, with its source.
//!
//! A target refuses what its vendor calls unsupported, or what has been seen to fail or to corrupt
//! decoding. What it accepts but ignores is allowed, because every reply is validated anyway.
//! The limits on a whole schema are in `limit.rs`.

use crate::Target::{self, Anthropic, Gemini, OpenAi, OpenWeights};
use crate::feature::*;
use crate::{LIMITS, Targets};

pub struct Rule {
    pub target: Target,
    pub feature: Feature,
    /// How the refusal is known.
    pub source: &'static str,
}

const fn refuses(target: Target, feature: Feature, source: &'static str) -> Rule {
    Rule {
        target,
        feature,
        source,
    }
}

const GUIDE: &str = "the vendor's guide";
const GUIDE_AND_400: &str = "the vendor's guide, and reported 400s";
const REPORTED_400: &str = "reported 400s";
const GRAMMAR_DROPPED: &str = "llama.cpp silently drops the whole grammar";
const XGRAMMAR_ESCAPES: &str = "xgrammar then makes every escape impossible";

pub const RULES: &[Rule] = &[
    refuses(Anthropic, MINIMUM, GUIDE_AND_400),
    refuses(Anthropic, MAXIMUM, GUIDE_AND_400),
    refuses(Anthropic, EXCLUSIVE_MINIMUM, REPORTED_400),
    refuses(Anthropic, EXCLUSIVE_MAXIMUM, REPORTED_400),
    refuses(
        OpenWeights,
        HUGE_BOUND,
        "llguidance refuses valid numbers, and llama.cpp can run out of memory",
    ),
    refuses(
        OpenWeights,
        FLOAT_BOUND,
        "xgrammar then allows only six decimals, and llguidance refuses valid multiples",
    ),
    refuses(
        OpenWeights,
        FRACTIONAL_BOUND,
        "xgrammar or llguidance fails to compile it",
    ),
    refuses(Anthropic, MULTIPLE_OF, GUIDE_AND_400),
    refuses(Anthropic, MIN_LENGTH, GUIDE),
    refuses(OpenWeights, MIN_LENGTH, XGRAMMAR_ESCAPES),
    refuses(Anthropic, MAX_LENGTH, GUIDE),
    refuses(OpenWeights, MAX_LENGTH, XGRAMMAR_ESCAPES),
    refuses(Anthropic, WORD_BOUNDARY, GUIDE),
    refuses(
        OpenWeights,
        WORD_BOUNDARY,
        "xgrammar and llguidance fail to compile it",
    ),
    refuses(OpenAi, UNICODE_CLASS, REPORTED_400),
    refuses(OpenWeights, UNICODE_CLASS, "xgrammar fails to compile it"),
    refuses(
        Anthropic,
        LARGE_REPEAT,
        "the vendor's guide, which gives no number",
    ),
    refuses(OpenWeights, HUGE_REPEAT, GRAMMAR_DROPPED),
    refuses(OpenWeights, PATTERN_QUOTE, "llama.cpp answers 500"),
    refuses(
        OpenWeights,
        PATTERN_ESCAPES,
        "llama.cpp and xgrammar leave these unescaped, which changes or breaks the JSON",
    ),
    refuses(OpenAi, FORMAT_URI, REPORTED_400),
    refuses(Anthropic, MIN_ITEMS, GUIDE_AND_400),
    refuses(Anthropic, MAX_ITEMS, GUIDE_AND_400),
    refuses(OpenWeights, HUGE_COUNT, GRAMMAR_DROPPED),
    refuses(OpenAi, UNIQUE_ITEMS, REPORTED_400),
    refuses(Anthropic, UNIQUE_ITEMS, REPORTED_400),
    refuses(OpenWeights, UNIQUE_ITEMS, "llguidance fails to compile it"),
    refuses(OpenAi, LABEL_CHARACTERS, REPORTED_400),
    refuses(
        Anthropic,
        LABEL_CASE,
        "the vendor's guide: a label's case is not guaranteed",
    ),
    refuses(OpenAi, SAME_FIRST_KEY, REPORTED_400),
    refuses(Anthropic, RECURSION, GUIDE_AND_400),
    refuses(Gemini, ENDLESS_RECURSION, REPORTED_400),
];

impl Rule {
    /// The name that `allow` takes.
    pub fn name(&self) -> String {
        format!("{}_{}", self.target.name(), self.feature.name)
    }
}

/// Every name that `allow` takes.
pub fn rule_names() -> impl Iterator<Item = String> {
    RULES
        .iter()
        .map(Rule::name)
        .chain(LIMITS.iter().map(|limit| limit.name.to_owned()))
}

/// The rules that a schema is held to: those of its targets, less those that are waived.
pub struct Portability {
    pub targets: Targets,
    pub allowed: Vec<String>,
}

impl Default for Portability {
    fn default() -> Self {
        Self {
            targets: Targets::ALL,
            allowed: Vec::new(),
        }
    }
}

impl Portability {
    /// The rules that `feature` breaks.
    pub fn broken_by(&self, feature: Feature) -> impl Iterator<Item = &'static Rule> {
        RULES.iter().filter(move |rule| {
            rule.feature == feature
                && self.targets.has(rule.target)
                && !self.allowed.contains(&rule.name())
        })
    }

    /// The targets for which `feature` is an error.
    pub fn refusing(&self, feature: Feature) -> Targets {
        self.broken_by(feature).map(|rule| rule.target).collect()
    }

    /// The error for `feature`, if a target refuses it: who does, `remedy`, and the targets to keep.
    pub fn refusal(&self, feature: Feature, remedy: &str) -> Option<String> {
        let refusing = self.refusing(feature);
        let titles: Vec<&str> = refusing.iter().map(Target::title).collect();
        let (last, others) = titles.split_last()?;
        let names = if others.is_empty() {
            (*last).to_owned()
        } else {
            format!("{} and {last}", others.join(", "))
        };
        let mut message = if others.is_empty() && !refusing.has(OpenWeights) {
            format!("{names}'s strict mode refuses {}", feature.words)
        } else {
            format!("the strict modes of {names} refuse {}", feature.words)
        };
        message += &format!("\nhelp: {remedy}");
        let rest = self.targets.without(refusing);
        if !rest.is_empty() {
            message +=
                &format!("\nhelp: or leave {names} out: `#[structured_output(targets({rest}))]`");
        }
        Some(message)
    }
}

#[cfg(test)]
mod tests {
    use super::{FEATURES, LIMITS, RULES, Target};

    #[test]
    fn the_manual_shows_every_rule() {
        let mut table = String::from(
            "| Feature | openai | anthropic | gemini | open_weights | Rule, and its source |\n",
        );
        table += "|---|---|---|---|---|---|\n";
        for feature in FEATURES {
            let rules = || RULES.iter().filter(|rule| rule.feature == *feature);
            let cells = Target::ALL.map(|target| {
                if rules().any(|rule| rule.target == target) {
                    "**no**"
                } else {
                    "yes"
                }
            });
            let sources: Vec<String> = rules()
                .map(|rule| format!("`{}`: {}", rule.name(), rule.source))
                .collect();
            table += &format!(
                "| {} | {} | {} |\n",
                feature.words,
                cells.join(" | "),
                sources.join("; ")
            );
        }
        let manual = std::fs::read_to_string(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/../../docs/portability.md"
        ))
        .unwrap();
        assert!(
            manual.replace("\r\n", "\n").contains(&table),
            "docs/portability.md needs this table:\n{table}"
        );
        for limit in LIMITS.map(|limit| limit.name) {
            assert!(
                manual.contains(&format!("`{limit}`")),
                "docs/portability.md lacks {limit}"
            );
        }
    }
}
