//! A constraint as the user wrote it on a field or a type.

use proc_macro2::{Span, TokenStream};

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
}
