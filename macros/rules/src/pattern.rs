//! Checks a regular expression, and respells it so that every engine reads it alike.
//!
//! llama.cpp silently drops the whole grammar on `\d`, `\w`, `\s` and on needless escapes such as
//! `\-`, and Rust's `\d` takes every script's digits. So these become explicit.

use regex_syntax::ast::parse::Parser;
use regex_syntax::ast::{
    self, AssertionKind, Ast, ClassPerlKind, ClassSet, ClassSetItem, ErrorKind, GroupKind, LiteralKind,
};
use regex_syntax::ast::{RepetitionKind, RepetitionRange};
use regex_syntax::hir::translate::Translator;

use crate::feature::{self, Feature};

pub struct Pattern {
    pub written: String,
    /// What is sent and enforced.
    pub explicit: String,
    pub features: Vec<Feature>,
    /// Syntax that Rust has and JSON Schema's dialect lacks.
    pub rust_only: Option<&'static str>,
}

impl Pattern {
    pub fn new(written: String) -> Result<Pattern, String> {
        let ast = Parser::new().parse(&written).map_err(|error| match error.kind() {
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
            other => format!("this is not a valid regular expression: {other}"),
        })?;
        Translator::new()
            .translate(&written, &ast)
            .map_err(|error| format!("this is not a valid regular expression: {}", error.kind()))?;

        let Ok(mut survey) = ast::visit(&ast, Survey::default());
        if !is_anchored(&ast) || survey.anchors != 2 {
            return Err(
                "a pattern needs `^` at its start, `$` at its end and no anchor between: providers disagree on what \
             other patterns match, and llama.cpp refuses them\n\
             help: write `^(…)$`, with `.*` where any text may stand"
                    .into(),
            );
        }
        let mut explicit = written.clone();
        survey.edits.sort_by_key(|(span, _)| span.start);
        for (span, replacement) in survey.edits.iter().rev() {
            explicit.replace_range(span.start.offset..span.end.offset, replacement);
        }
        Ok(Pattern { written, explicit, features: survey.features, rust_only: survey.rust_only })
    }
}

fn is_anchored(ast: &Ast) -> bool {
    let Ast::Concat(concat) = ast else { return false };
    let is = |part: Option<&Ast>, kind| matches!(part, Some(Ast::Assertion(assertion)) if assertion.kind == kind);
    let mut parts = concat.asts.iter().filter(|part| !matches!(part, Ast::Flags(_)));
    is(parts.next(), AssertionKind::StartLine) && is(parts.next_back(), AssertionKind::EndLine)
}

#[derive(Default)]
struct Survey {
    edits: Vec<(ast::Span, String)>,
    features: Vec<Feature>,
    rust_only: Option<&'static str>,
    anchors: usize,
}

impl Survey {
    fn uses(&mut self, feature: Feature) {
        if !self.features.contains(&feature) {
            self.features.push(feature);
        }
    }

    fn literal(&mut self, literal: &ast::Literal, is_in_class: bool) {
        let needs_escape = if is_in_class { r"[]\" } else { r".*+?()[]{}|^$\" };
        let spelling = match literal.c {
            plain if needs_escape.contains(plain) => format!(r"\{plain}"),
            _ if literal.kind == LiteralKind::Verbatim => return,
            '\n' => r"\n".into(),
            '\r' => r"\r".into(),
            '\t' => r"\t".into(),
            // Bare, these could form a range or a set operation, or be ignored under the flag `x`.
            special
                if special.is_ascii_control()
                    || " #".contains(special)
                    || (is_in_class && "-^&~".contains(special)) =>
            {
                format!(r"\x{:02X}", special as u32)
            }
            plain => plain.into(),
        };
        self.edits.push((literal.span, spelling));
    }
}

fn members(kind: &ClassPerlKind, is_negated: bool) -> &'static str {
    match (kind, is_negated) {
        (ClassPerlKind::Digit, false) => "0-9",
        (ClassPerlKind::Word, false) => "0-9A-Za-z_",
        (ClassPerlKind::Space, false) => r" \x09-\x0D",
        (ClassPerlKind::Digit, true) => "\\x00-/:-\u{10FFFF}",
        (ClassPerlKind::Word, true) => "\\x00-/:-@\\x5B-\\x5E`{-\u{10FFFF}",
        (ClassPerlKind::Space, true) => "\\x00-\\x08\\x0E-\\x1F!-\u{10FFFF}",
    }
}

impl ast::Visitor for Survey {
    type Output = Self;
    type Err = std::convert::Infallible;

    fn finish(self) -> Result<Self, Self::Err> {
        Ok(self)
    }

    fn visit_pre(&mut self, ast: &Ast) -> Result<(), Self::Err> {
        match ast {
            Ast::Literal(literal) => {
                if literal.c == '"' {
                    self.uses(feature::PATTERN_QUOTE);
                }
                self.literal(literal, false);
            }
            Ast::ClassPerl(class) => {
                let caret = if class.negated { "^" } else { "" };
                self.edits.push((class.span, format!("[{caret}{}]", members(&class.kind, false))));
            }
            Ast::ClassUnicode(_) => self.uses(feature::UNICODE_CLASS),
            Ast::ClassBracketed(class) if matches!(class.kind, ClassSet::BinaryOp(_)) => {
                self.rust_only = Some("set operations")
            }
            Ast::Assertion(assertion) => match assertion.kind {
                AssertionKind::WordBoundary | AssertionKind::NotWordBoundary => self.uses(feature::WORD_BOUNDARY),
                AssertionKind::StartLine | AssertionKind::EndLine => self.anchors += 1,
                _ => self.rust_only = Some("such assertions"),
            },
            Ast::Repetition(repetition) => {
                if let RepetitionKind::Range(
                    RepetitionRange::Exactly(256..)
                    | RepetitionRange::AtLeast(256..)
                    | RepetitionRange::Bounded(_, 256..),
                ) = repetition.op.kind
                {
                    self.uses(feature::LARGE_REPEAT);
                }
            }
            Ast::Flags(_) => self.rust_only = Some("inline flags"),
            Ast::Group(group) => match &group.kind {
                GroupKind::NonCapturing(flags) if !flags.items.is_empty() => self.rust_only = Some("inline flags"),
                // Nothing reads the capture, and engines spell its name differently.
                GroupKind::CaptureName { .. } => {
                    self.edits.push((group.span.with_end(group.ast.span().start), "(".into()))
                }
                _ => {}
            },
            _ => {}
        }
        Ok(())
    }

    fn visit_class_set_item_pre(&mut self, item: &ClassSetItem) -> Result<(), Self::Err> {
        match item {
            ClassSetItem::Literal(literal) => self.literal(literal, true),
            ClassSetItem::Range(range) => {
                [&range.start, &range.end].into_iter().for_each(|end| self.literal(end, true))
            }
            ClassSetItem::Perl(class) => self.edits.push((class.span, members(&class.kind, class.negated).into())),
            ClassSetItem::Unicode(_) => self.uses(feature::UNICODE_CLASS),
            ClassSetItem::Ascii(_) => self.rust_only = Some("classes such as `[:alpha:]`"),
            ClassSetItem::Bracketed(_) => self.rust_only = Some("nested classes"),
            ClassSetItem::Empty(_) | ClassSetItem::Union(_) => {}
        }
        Ok(())
    }
}
