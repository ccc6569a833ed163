//! Numbers.

use super::{Next, Parser, State, Stop};
use crate::decode::RepairKind;
use crate::decode::exact::Exact;
use crate::decode::plan::{Breach, Expect, Number, NumberChecks, Tie};
use crate::decode::tree::Node;
use crate::schema::Class;

impl Parser {
    #[inline(always)]
    pub(super) fn number(&mut self, text: &str, at: &mut usize) -> Next {
        if let Expect::Number(checks) = &self.plan.expects
            && let Some((node, end)) = short_number(text.as_bytes(), *at, checks)
        {
            *at = end;
            self.keep(text, self.plan, self.slot, node);
            return Ok(State::AfterValue);
        }
        self.token_start = *at;
        Ok(State::InNumber)
    }

    #[inline(always)]
    pub(super) fn rest_of_number(&mut self, text: &str, at: &mut usize) -> Next {
        while continues_number(*text.as_bytes().get(*at).ok_or(Stop::Starved)?) {
            *at += 1;
        }
        self.finish_number(text, *at)
    }

    #[inline(never)]
    fn finish_number(&mut self, text: &str, end: usize) -> Next {
        let plan = self.plan_for(Class::NUMBER);
        if let Expect::Number(checks) = &plan.expects
            && let Some((node, _)) = short_number(text.as_bytes(), self.token_start, checks)
        {
            self.keep(text, plan, self.slot, node);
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

    pub(super) fn any_number(&mut self, text: &str, digits: &str, number: &Exact) {
        let plan = self.plan_for(Class::NUMBER);
        match &plan.expects {
            Expect::Number(checks) => match checks.read(digits, number) {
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

#[inline(always)]
fn continues_number(byte: u8) -> bool {
    matches!(byte, b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-')
}

/// The number at `start` and its end, if it is complete, plainly valid, and short enough for a
/// float to hold its digits exactly. One division then rounds correctly.
#[inline(always)]
fn short_number(bytes: &[u8], start: usize, checks: &NumberChecks) -> Option<(Node, usize)> {
    const POWERS: [f64; 15] = [
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14,
    ];

    let is_negative = *bytes.get(start)? == b'-';
    let first = start + usize::from(is_negative);
    let (mut at, mut digits) = (first, 0i64);
    let mut read_digits = |at: &mut usize| loop {
        match *bytes.get(*at)? {
            byte @ b'0'..=b'9' => {
                digits = digits.wrapping_mul(10).wrapping_add(i64::from(byte - b'0'))
            }
            other => return Some(other),
        }
        *at += 1;
    };

    let mut next = read_digits(&mut at)?;
    if at == first || (at > first + 1 && bytes[first] == b'0') {
        return None;
    }
    let mut decimals = 0;
    if next == b'.' && checks.is_float {
        let point = at;
        at += 1;
        next = read_digits(&mut at)?;
        decimals = (at - point - 1 > 0).then_some(at - point - 1)?;
    }
    if at - first > 15 || continues_number(next) {
        return None;
    }

    if checks.is_float && (decimals > 0 || !checks.keeps_integers) {
        let magnitude = digits as f64 / POWERS.get(decimals)?;
        let value = if is_negative { -magnitude } else { magnitude };
        checks
            .sure_floats
            .contains(&value)
            .then_some((Node::F64(value), at))
    } else {
        let value = if is_negative { -digits } else { digits };
        let node = u64::try_from(value).map_or(Node::I64(value), Node::U64);
        checks.sure_integers.contains(&value).then_some((node, at))
    }
}
