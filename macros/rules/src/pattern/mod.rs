//! Checks a regular expression, and respells it so that every engine reads it alike.

mod spelling;
mod survey;
#[cfg(test)]
mod tests;

use regex_syntax::ast::ErrorKind;
use regex_syntax::ast::parse::Parser;
use regex_syntax::hir::translate::Translator;

use crate::Feature;
use survey::Survey;

pub struct Pattern {
    pub written: String,
    /// What is sent and enforced. It matches the same strings, with `\d`, `\w` and `\s` as ASCII.
    pub explicit: String,
    pub features: Vec<Feature>,
    /// Syntax that Rust has and JSON Schema's dialect lacks. Such a pattern cannot be sent.
    pub rust_only: Option<&'static str>,
    /// It has `^` first, `$` last and no anchor between. Any other pattern cannot be sent, because
    /// providers disagree on whether it must match the whole string.
    pub is_anchored: bool,
}

impl Pattern {
    /// # Errors
    ///
    /// If the pattern cannot be enforced on a reply. The message says why.
    pub fn new(written: String) -> Result<Self, String> {
        let ast = Parser::new()
            .parse(&written)
            .map_err(|error| unreadable(error.kind()))?;
        Translator::new()
            .translate(&written, &ast)
            .map_err(|error| invalid(error.kind()))?;
        let explicit = spelling::of(&ast, &written);

        // Respelling adds groups, which can take a pattern past the parser's limit on nesting.
        let respelled = Parser::new()
            .parse(&explicit)
            .map_err(|error| invalid(error.kind()))?;
        let meaning = Translator::new()
            .translate(&explicit, &respelled)
            .map_err(|error| invalid(error.kind()))?;
        if survey::is_too_large(&meaning) {
            return Err(
                "this pattern is too large to run, because its counts multiply\n\
                        help: use `+` or `*`, and limit the length with `check(max_length = ..)`"
                    .into(),
            );
        }
        let Survey {
            features,
            rust_only,
            is_anchored,
            ..
        } = Survey::of(&respelled, &meaning);
        Ok(Self {
            written,
            explicit,
            features,
            rust_only,
            is_anchored,
        })
    }
}

fn unreadable(error: &ErrorKind) -> String {
    match error {
        ErrorKind::UnsupportedLookAround => {
            "OpenAI's, Anthropic's and the open-weight strict modes refuse lookaround in a pattern\n\
             help: rewrite it with classes, or check the string with `validate = path`"
                .to_owned()
        }
        ErrorKind::UnsupportedBackreference => {
            "Anthropic's and the open-weight strict modes refuse backreferences in a pattern\n\
             help: check the string with `validate = path`"
                .to_owned()
        }
        other => invalid(other),
    }
}

fn invalid(error: &impl std::fmt::Display) -> String {
    format!("this is not a valid regular expression: {error}")
}
