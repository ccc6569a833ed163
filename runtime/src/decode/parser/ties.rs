//! Looks for each `verbatim` value and each quote in the source, as soon as it is complete.

use super::Parser;
use super::findings::path;
use crate::decode::plan::{Plan, Tie};
use crate::decode::tied::{self, Leaf};
use crate::decode::{Cursor, Violation};
use crate::source::{Place, Sought};

impl Parser {
    /// Whether the value in `slot` is where its plan wants it. If it is not, that is recorded.
    pub(super) fn check_tie(&mut self, text: &str, plan: &Plan, slot: u32) -> bool {
        match plan.tie {
            // A value that must be in a quote is checked when its `Cited` closes, since the quote
            // may come after it.
            Tie::None | Tie::InQuote => true,
            Tie::InSource => self.check_in_source(text, plan, slot),
            Tie::Cited => self.cite(text, slot),
        }
    }

    fn check_in_source(&mut self, text: &str, plan: &Plan, slot: u32) -> bool {
        let leaf = Leaf::new(plan, self.cursor(text, Some(slot as usize)));
        // Replies mostly follow the order of the source, so the search begins at the last find.
        if let Some(place) = self.find(leaf.sought(), self.last_found.start) {
            self.last_found = place.span;
            return true;
        }
        let violation = leaf.violation(String::new(), "the source");
        self.fault(|parser| violation.within(path(&parser.parents, &parser.top)));
        false
    }

    /// Gives the `Cited` that has just closed a first span, and checks what must be in its quote.
    fn cite(&mut self, text: &str, slot: u32) -> bool {
        let cited = self.cursor(text, Some(slot as usize));
        let quote = Sought::Text(cited.member(0).text().unwrap_or_default());
        // A set would drop the second of two equal quotes if it got the same place.
        let from = self.tree.last_quote.map_or(0, |start| start + 1);
        let Some(place) = self.find(quote, from) else {
            return false;
        };
        let violations = self.outside_quote(cited, &place);
        self.tree.add_span(&place, self.options.source_offset);
        let is_valid = violations.is_empty();
        for violation in violations {
            self.fault(|parser| violation.within(path(&parser.parents, &parser.top)));
        }
        is_valid
    }

    /// A violation for each value that must be in `quote` and is not, with its path inside the `Cited`.
    fn outside_quote(&self, cited: Cursor<'_>, quote: &Place) -> Vec<Violation> {
        let mut violations = Vec::new();
        tied::each_in_quote(cited, &mut |leaf, path| {
            // The whole source is searched, because it shows how its numbers are written.
            let found = self
                .find(leaf.sought(), quote.span.start)
                .map(|place| place.span);
            let is_inside = found
                .is_some_and(|span| quote.span.start <= span.start && span.end <= quote.span.end);
            if !is_inside && violations.len() < self.options.max_violations {
                violations.push(leaf.violation(path.to_owned(), "its quote"));
            }
        });
        violations
    }

    /// Whether the string that is being read must be in the source, and the source has just these characters.
    /// That shows that the line break of `Exhibit C:\nthe terms` is real, and no forgotten backslash.
    pub(super) fn is_exact_copy(&self, content: &str) -> bool {
        let Some(source) = self
            .options
            .source
            .as_ref()
            .filter(|_| self.plan.tie != Tie::None)
        else {
            return false;
        };
        self.find(Sought::Text(content), 0)
            .is_some_and(|place| source.text().get(place.span) == Some(content))
    }

    fn find(&self, sought: Sought<'_>, from: usize) -> Option<Place> {
        if self.options.trusts_ties {
            return Some(Place {
                span: 0..0,
                is_choice: false,
            });
        }
        // Past this point the reply has failed, and each further search would only take time.
        self.options
            .source
            .as_ref()
            .filter(|_| !self.has_max_violations())?
            .find(sought, from)
    }
}
