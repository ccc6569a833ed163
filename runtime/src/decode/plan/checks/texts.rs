//! The constraints on a string.

use std::ops::{Range, RangeInclusive};

use super::bounds::Bounds;
use super::{Breach, count_breach, is_within};
use crate::decode::exact::Exact;
use crate::decode::plan::pattern::Pattern;
use crate::schema::{Accepts, Format, Parsed, Requirement};

pub(in crate::decode) struct TextChecks {
    pub parsed: Option<&'static Parsed>,
    pub respell: Option<fn(&str) -> String>,
    pub choices: Option<&'static str>,
    /// It is free text, which a partial value shows as it arrives.
    pub grows: bool,
    /// Lengths in bytes at which only the patterns are left to check.
    sure_lengths: RangeInclusive<usize>,
    lengths: RangeInclusive<usize>,
    patterns: Vec<Pattern>,
    formats: Vec<Format>,
    bounds: Bounds,
}

impl TextChecks {
    pub fn new(
        parsed: Option<&'static Parsed>,
        requirements: &[Requirement],
        is_opaque: bool,
    ) -> Self {
        let (mut least, mut most) = (0, usize::MAX);
        let (mut patterns, mut formats, mut choices) = (Vec::new(), Vec::new(), None);
        for requirement in requirements {
            match *requirement {
                Requirement::MinLength(length) => least = least.max(length),
                Requirement::MaxLength(length) => most = most.min(length),
                Requirement::Pattern(pattern) => patterns.push(Pattern::new(pattern)),
                Requirement::Format(format) => formats.push(format),
                Requirement::Choices(name) => choices = choices.or(Some(name)),
                _ => {}
            }
        }
        let grows = parsed.is_none() && choices.is_none() && formats.is_empty();
        // Limits count characters, and each takes one to four bytes. So 5 bytes surely hold 2
        // characters, and `most` bytes never hold more than `most`.
        let surely_enough = least.saturating_mul(4).saturating_sub(3);
        Self {
            parsed,
            // The user's own reader expects what the model wrote.
            respell: parsed
                .and_then(|parsed| parsed.respell)
                .filter(|_| !is_opaque),
            choices,
            grows,
            sure_lengths: if grows {
                surely_enough..=most
            } else {
                // The range is empty, because a format or a choice always needs a look.
                RangeInclusive::new(1, 0)
            },
            lengths: least..=most,
            patterns,
            formats,
            bounds: Bounds::new(requirements),
        }
    }

    /// Whether `text[content]` is valid and needs no change. `false` only means that [`Self::breaches`]
    /// has to look.
    #[inline(always)]
    pub fn is_sure(&self, text: &str, content: Range<usize>) -> bool {
        is_within(content.end - content.start, &self.sure_lengths)
            && (self.patterns.is_empty() || self.matches_patterns(&text[content]))
    }

    #[inline(never)]
    fn matches_patterns(&self, text: &str) -> bool {
        self.patterns.iter().all(|pattern| pattern.matches(text))
    }

    pub fn breaches(&self, text: &str) -> Vec<Breach> {
        let other = |expected: &str| Breach::new(expected, "another string");
        let mut breaches = Vec::new();
        if let Some(parsed) = self.parsed {
            // If it is not a date at all, say, its other faults are of no interest.
            if !(parsed.accepts)(text) {
                return vec![other(parsed.expected)];
            }
            if !self.bounds.0.is_empty()
                && let Some(number) = Exact::from_decimal(text)
            {
                breaches = self.bounds.breaches(&number, None);
            }
        }
        breaches.extend(count_breach(
            &self.lengths,
            text.chars().count(),
            "character",
        ));
        breaches.extend(
            self.formats
                .iter()
                .filter(|format| !format.accepts(text))
                .map(|format| other(format.expected())),
        );
        breaches.extend(
            self.patterns
                .iter()
                .filter(|pattern| !pattern.matches(text))
                .map(Pattern::breach),
        );
        breaches
    }
}
