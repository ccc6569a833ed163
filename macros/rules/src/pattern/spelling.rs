//! Writes a pattern out again, in the spelling that every engine reads alike.
//!
//! llama.cpp silently drops the whole grammar on `\d`, `\w`, `\s` and on needless escapes such as
//! `\-`, and Rust's `\d` takes every script's digits. So these become explicit.

use regex_syntax::ast::{
    Ast, ClassBracketed, ClassPerlKind, ClassSet, ClassSetItem, GroupKind, Literal, LiteralKind,
    Repetition, RepetitionKind, RepetitionRange, Span,
};

/// `ast` was parsed from `written`.
pub fn of(ast: &Ast, written: &str) -> String {
    Speller { written }.part(ast)
}

struct Speller<'a> {
    written: &'a str,
}

impl Speller<'_> {
    fn source(&self, span: &Span) -> &str {
        &self.written[span.start.offset..span.end.offset]
    }

    fn part(&self, ast: &Ast) -> String {
        match ast {
            Ast::Literal(literal) => character(literal, false),
            Ast::ClassPerl(class) => {
                format!(
                    "[{}{}]",
                    if class.negated { "^" } else { "" },
                    members(&class.kind, false)
                )
            }
            Ast::ClassBracketed(class) => self.class(class),
            Ast::Repetition(repetition) => self.repeated(&repetition.ast) + &quantifier(repetition),
            Ast::Group(group) => {
                let opening = match &group.kind {
                    GroupKind::NonCapturing(flags) => format!("(?{}:", self.source(&flags.span)),
                    // Nothing reads a capture, and engines spell its name differently.
                    _ => "(".into(),
                };
                format!("{opening}{})", self.part(&group.ast))
            }
            Ast::Alternation(parts) => parts
                .asts
                .iter()
                .map(|part| self.part(part))
                .collect::<Vec<_>>()
                .join("|"),
            Ast::Concat(parts) => parts.asts.iter().map(|part| self.part(part)).collect(),
            Ast::Empty(_) => String::new(),
            Ast::Flags(_) | Ast::Dot(_) | Ast::Assertion(_) | Ast::ClassUnicode(_) => {
                self.source(ast.span()).into()
            }
        }
    }

    /// What stands before a quantifier, in a form to which every engine binds it.
    fn repeated(&self, ast: &Ast) -> String {
        let plain = self.part(ast);
        match ast {
            // llama.cpp would repeat only the last byte of `é+`.
            Ast::Literal(literal) if !literal.c.is_ascii() => format!("({plain})"),
            // It would read `Mr\.?` as `(Mr\.)?`.
            Ast::Literal(literal) if plain.starts_with('\\') => {
                format!(
                    "[{}]",
                    character(
                        &Literal {
                            kind: LiteralKind::Meta,
                            ..(**literal).clone()
                        },
                        true
                    )
                )
            }
            // JavaScript has no `a{2}{3}`.
            Ast::Repetition(_) => format!("({plain})"),
            _ => plain,
        }
    }

    fn class(&self, class: &ClassBracketed) -> String {
        format!(
            "[{}{}]",
            if class.negated { "^" } else { "" },
            self.set(&class.kind)
        )
    }

    fn set(&self, set: &ClassSet) -> String {
        match set {
            ClassSet::Item(item) => self.item(item),
            ClassSet::BinaryOp(operation) => {
                let operator = ["&&", "--", "~~"][operation.kind as usize];
                format!(
                    "{}{operator}{}",
                    self.set(&operation.lhs),
                    self.set(&operation.rhs)
                )
            }
        }
    }

    fn item(&self, item: &ClassSetItem) -> String {
        match item {
            // Rust reads `[--/]` as three characters, and the others as a range.
            ClassSetItem::Literal(hyphen @ Literal { c: '-', .. })
                if !self.is_at_edge(&hyphen.span) =>
            {
                r"\x2D".into()
            }
            ClassSetItem::Literal(literal) => character(literal, true),
            ClassSetItem::Range(range) => format!(
                "{}-{}",
                character(&range.start, true),
                character(&range.end, true)
            ),
            ClassSetItem::Perl(class) => members(&class.kind, class.negated).into(),
            ClassSetItem::Bracketed(class) => self.class(class),
            ClassSetItem::Union(union) => union.items.iter().map(|item| self.item(item)).collect(),
            ClassSetItem::Empty(_) => String::new(),
            ClassSetItem::Ascii(_) | ClassSetItem::Unicode(_) => self.source(item.span()).into(),
        }
    }

    /// Whether `span` is first or last in its class.
    fn is_at_edge(&self, span: &Span) -> bool {
        let before = &self.written[..span.start.offset];
        (before.ends_with('[') && !before.ends_with(r"\["))
            || self.written[span.end.offset..].starts_with(']')
    }
}

/// A lazy quantifier matches the same strings as a greedy one, and llama.cpp reads `a+?` as `a*`.
fn quantifier(repetition: &Repetition) -> String {
    match repetition.op.kind {
        RepetitionKind::ZeroOrOne => "?".into(),
        RepetitionKind::ZeroOrMore => "*".into(),
        RepetitionKind::OneOrMore => "+".into(),
        RepetitionKind::Range(RepetitionRange::Exactly(count)) => format!("{{{count}}}"),
        RepetitionKind::Range(RepetitionRange::AtLeast(least)) => format!("{{{least},}}"),
        RepetitionKind::Range(RepetitionRange::Bounded(least, most)) => {
            format!("{{{least},{most}}}")
        }
    }
}

fn character(literal: &Literal, is_in_class: bool) -> String {
    let needs_escape = if is_in_class {
        r"[]\"
    } else {
        r".*+?()[]{}|^$\"
    };
    match literal.c {
        plain if needs_escape.contains(plain) => format!(r"\{plain}"),
        '\n' => r"\n".into(),
        '\r' => r"\r".into(),
        '\t' => r"\t".into(),
        control if control.is_ascii_control() => format!(r"\x{:02X}", control as u32),
        plain if literal.kind == LiteralKind::Verbatim => plain.into(),
        // Bare, these could form a range or a set operation, or be ignored under the flag `x`.
        special if " #".contains(special) || (is_in_class && "-^&~".contains(special)) => {
            format!(r"\x{:02X}", special as u32)
        }
        plain => plain.into(),
    }
}

fn members(kind: &ClassPerlKind, is_negated: bool) -> &'static str {
    match (kind, is_negated) {
        (ClassPerlKind::Digit, false) => "0-9",
        (ClassPerlKind::Word, false) => "0-9A-Za-z_",
        (ClassPerlKind::Space, false) => r"\x20\x09-\x0D",
        // A negated class within brackets, as in `[\D_]`, has to be written as the ranges around
        // it.
        (ClassPerlKind::Digit, true) => "\\x00-/:-\u{10FFFF}",
        (ClassPerlKind::Word, true) => "\\x00-/:-@\\x5B-\\x5E`{-\u{10FFFF}",
        (ClassPerlKind::Space, true) => "\\x00-\\x08\\x0E-\\x1F!-\u{10FFFF}",
    }
}
