//! Finds what a respelled pattern uses that a target may refuse.

use regex_syntax::ast::{
    AssertionKind, Ast, ClassSet, ClassSetItem, GroupKind, RepetitionKind, RepetitionRange,
};
use regex_syntax::hir::{Class, Hir, HirKind};
use regex_syntax::utf8::Utf8Sequences;

use crate::feature::{self, Feature, MOST_REPEATS};

#[derive(Default)]
pub struct Survey {
    pub features: Vec<Feature>,
    pub rust_only: Option<&'static str>,
    pub is_anchored: bool,
    anchors: usize,
}

impl Survey {
    pub fn of(ast: &Ast, meaning: &Hir) -> Self {
        let mut survey = Self::default();
        survey.syntax(ast);
        survey.characters(meaning);
        // `^a$b$` has anchors at both ends too, so the anchors are also counted.
        survey.is_anchored = survey.anchors == 2 && has_anchors_at_ends(ast);
        survey
    }

    fn uses(&mut self, feature: Feature) {
        if !self.features.contains(&feature) {
            self.features.push(feature);
        }
    }

    /// Gives the number of rules that llama.cpp makes of `ast` in the place where it stands.
    fn syntax(&mut self, ast: &Ast) -> usize {
        match ast {
            Ast::Concat(parts) => return parts.asts.iter().map(|part| self.syntax(part)).sum(),
            Ast::Alternation(parts) => {
                return parts.asts.iter().map(|part| self.syntax(part)).sum();
            }
            Ast::Group(group) => {
                if matches!(&group.kind, GroupKind::NonCapturing(flags) if !flags.items.is_empty())
                {
                    self.rust_only = Some("inline flags");
                }
                return 1 + self.syntax(&group.ast);
            }
            Ast::Repetition(repetition) => {
                let inner_rules = self.syntax(&repetition.ast);
                return self.repetition(&repetition.op.kind, inner_rules);
            }
            Ast::ClassUnicode(_) => self.uses(feature::UNICODE_CLASS),
            Ast::ClassBracketed(class) => match &class.kind {
                ClassSet::BinaryOp(_) => self.rust_only = Some("set operations"),
                ClassSet::Item(item) => self.class_item(item),
            },
            Ast::Assertion(assertion) => match assertion.kind {
                AssertionKind::WordBoundary | AssertionKind::NotWordBoundary => {
                    self.uses(feature::WORD_BOUNDARY)
                }
                AssertionKind::StartLine | AssertionKind::EndLine => self.anchors += 1,
                _ => self.rust_only = Some("such assertions"),
            },
            Ast::Flags(_) => self.rust_only = Some("inline flags"),
            Ast::Empty(_) | Ast::Literal(_) | Ast::Dot(_) | Ast::ClassPerl(_) => {}
        }
        0
    }

    fn repetition(&mut self, kind: &RepetitionKind, inner_rules: usize) -> usize {
        use RepetitionRange::{AtLeast, Bounded, Exactly};
        let RepetitionKind::Range(Exactly(count) | AtLeast(count) | Bounded(_, count)) = *kind
        else {
            // Under `?`, `*` or `+` the counts add up: `(a{1,900}b{1,900}c{1,900})?` drops the grammar.
            if inner_rules > MOST_REPEATS + MOST_REPEATS / 2 {
                self.uses(feature::HUGE_REPEAT);
            }
            return inner_rules + 1;
        };
        if count > 255 {
            self.uses(feature::LARGE_REPEAT);
        }
        if count as usize > MOST_REPEATS {
            self.uses(feature::HUGE_REPEAT);
        }
        // What a count repeats becomes a rule of its own, so nested counts do not multiply.
        (count as usize).min(MOST_REPEATS) + 1
    }

    fn class_item(&mut self, item: &ClassSetItem) {
        match item {
            ClassSetItem::Unicode(_) => self.uses(feature::UNICODE_CLASS),
            ClassSetItem::Ascii(_) => self.rust_only = Some("classes such as `[:alpha:]`"),
            ClassSetItem::Bracketed(_) => self.rust_only = Some("nested classes"),
            ClassSetItem::Union(union) => union.items.iter().for_each(|item| self.class_item(item)),
            _ => {}
        }
    }

    /// llama.cpp and xgrammar hold the JSON text to the pattern, and not the string that it spells.
    /// The two differ in the characters that JSON escapes, however the pattern comes to match them.
    fn characters(&mut self, meaning: &Hir) {
        let matches = |wanted: u8| match meaning.kind() {
            HirKind::Literal(literal) => literal.0.contains(&wanted),
            HirKind::Class(Class::Unicode(class)) => class
                .iter()
                .any(|range| (range.start()..=range.end()).contains(&wanted.into())),
            HirKind::Class(Class::Bytes(class)) => class
                .iter()
                .any(|range| (range.start()..=range.end()).contains(&wanted)),
            _ => false,
        };
        if matches(b'\\') || (0..b' ').any(matches) {
            self.uses(feature::PATTERN_ESCAPES);
        } else if matches(b'"') {
            self.uses(feature::PATTERN_QUOTE);
        }
        meaning
            .kind()
            .subs()
            .iter()
            .for_each(|part| self.characters(part));
    }
}

fn has_anchors_at_ends(ast: &Ast) -> bool {
    let Ast::Concat(concat) = ast else {
        return false;
    };
    let is = |part: Option<&Ast>, kind| matches!(part, Some(Ast::Assertion(assertion)) if assertion.kind == kind);
    let mut parts = concat
        .asts
        .iter()
        .filter(|part| !matches!(part, Ast::Flags(_)));
    is(parts.next(), AssertionKind::StartLine) && is(parts.next_back(), AssertionKind::EndLine)
}

/// Whether the decoder, which gives a compiled pattern 256 MiB, may be unable to run it.
pub fn is_too_large(meaning: &Hir) -> bool {
    const BYTES_PER_STATE: usize = 40;
    states(meaning) > (1 << 28) / BYTES_PER_STATE
}

/// An estimate from above. A count is compiled as that many copies.
fn states(meaning: &Hir) -> usize {
    let inner = meaning
        .kind()
        .subs()
        .iter()
        .map(states)
        .fold(2, usize::saturating_add);
    match meaning.kind() {
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Class(Class::Unicode(class)) => {
            let sequences = class
                .iter()
                .flat_map(|range| Utf8Sequences::new(range.start(), range.end()));
            sequences.map(|sequence| sequence.len()).sum()
        }
        HirKind::Repetition(repeat) => {
            inner.saturating_mul(repeat.max.unwrap_or(repeat.min).max(1) as usize)
        }
        _ => inner,
    }
}
