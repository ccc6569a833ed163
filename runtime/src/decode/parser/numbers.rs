//! Reads a number that the shortcuts have left: one that came in pieces, is long, or is not valid.

use super::{Next, Parser, State, Stop, plain};
use crate::decode::RepairKind;
use crate::decode::exact::Exact;
use crate::decode::plan::{Breach, Expect, Number, Tie};
use crate::decode::tree::Node;
use crate::schema::Class;

impl Parser {
    #[inline(always)]
    pub(super) fn rest_of_number(&mut self, text: &str, at: &mut usize) -> Next {
        while plain::continues_number(*text.as_bytes().get(*at).ok_or(Stop::NeedsText)?) {
            *at += 1;
        }
        self.finish_number(text, *at)
    }

    #[inline(never)]
    fn finish_number(&mut self, text: &str, end: usize) -> Next {
        let plan = self.plan_for(Class::NUMBER);
        let slot = &mut self.tree.slots[self.slot as usize];
        // A number that came in pieces is usually plain, now that it is whole.
        if let Expect::Number(checks) = &plan.expects
            && plain::number(text.as_bytes(), self.token_start, checks, slot).is_some()
        {
            self.check(text, plan, self.slot);
        } else {
            let digits = &text[self.token_start..end];
            let number = Exact::from_json(digits).ok_or(Stop::Syntax)?;
            let is_cut = self
                .options
                .long_numbers
                .as_ref()
                .is_some_and(|source| source.may_be_cut(digits));
            if is_cut && !matches!(plan.expects, Expect::Skipped) {
                self.breach(&Breach::new(
                    "all the digits of the number",
                    "just 16, where some servers' grammars stop. A `String` or `Decimal` field has no such limit",
                ));
                self.reject(digits);
            } else {
                self.any_number(text, digits, &number);
            }
        }
        Ok(State::AfterValue)
    }

    /// Checks and stores a number of any size. `digits` is how the reply writes it.
    pub(super) fn any_number(&mut self, text: &str, digits: &str, number: &Exact) {
        let plan = self.plan_for(Class::NUMBER);
        match &plan.expects {
            Expect::Number(checks) => match checks.read(digits, number) {
                // The source is searched for the digits as they were written, which a float may
                // round.
                Ok(Number::Node(node @ (Node::F32(_) | Node::F64(_)))) if plan.tie != Tie::None => {
                    let written = self.tree.copy(digits);
                    self.keep(
                        text,
                        plan,
                        self.slot,
                        Node::Digits {
                            written,
                            is_single: matches!(node, Node::F32(_)),
                        },
                    );
                }
                Ok(Number::Node(node)) => self.keep(text, plan, self.slot, node),
                Ok(Number::Wide(digits)) => {
                    let digits = self.tree.copy(&digits);
                    self.keep(text, plan, self.slot, Node::Wide(digits));
                }
                Err(breaches) => {
                    breaches.iter().for_each(|breach| self.breach(breach));
                    self.reject(digits);
                }
            },
            // A decimal travels as `"12.50"`. If it comes as `12.50`, its digits are taken as that
            // text, and never pass through a float.
            Expect::Text(checks)
                if checks.parsed.is_some_and(|parsed| parsed.is_decimal)
                    && self.repair(RepairKind::Unquoted) =>
            {
                let digits = self.tree.copy(digits);
                self.checked_text(text, plan, checks, digits);
            }
            _ => self.mismatch("a number", digits),
        }
    }
}
