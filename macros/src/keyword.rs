//! A constraint as the user wrote it on a field or a type.

use proc_macro2::{Span, TokenStream};
use strictly_rules::{Feature, Numeric, Portability, feature};

pub struct Constraint {
    pub meaning: strictly_rules::Constraint,
    /// It goes in the schema as a keyword, not in the description as words.
    pub is_sent: bool,
    pub span: Span,
    pub tokens: TokenStream,
    /// As the user wrote it, such as `maximum = 100`.
    pub written: String,
}

impl Constraint {
    pub fn name(&self) -> &'static str {
        self.meaning.keyword.name
    }

    /// The error for sending it, if a target refuses that.
    pub fn refusal(&self, portability: &Portability, on: Option<Numeric>) -> Option<String> {
        // `check(..)` mends them all, so the first is enough.
        self.meaning
            .features(on)
            .into_iter()
            .find_map(|feature| portability.refusal(feature, &self.remedy(feature)))
    }

    pub fn as_check(&self) -> String {
        format!(
            "write `check({})` to state it in the description and enforce it on the reply",
            self.written
        )
    }

    fn remedy(&self, feature: Feature) -> String {
        let other = match feature {
            feature::PATTERN_ESCAPES => {
                "\nhelp: or list the characters, as in `[A-Za-z ]`, with a space for `\\s`"
            }
            feature::FRACTIONAL_BOUND => "\nhelp: or use a whole number",
            _ => "",
        };
        self.as_check() + other
    }
}
