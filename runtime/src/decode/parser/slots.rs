//! Says where the next value goes, and puts it there.
//!
//! A slot is an index into `Tree::slots`. An object gets one slot for each field when it opens, and a
//! list gets one for each item as that item begins. A slot holds `Node::Missing` until it is filled.

use super::{Parser, State};
use crate::decode::RepairKind;
use crate::decode::plan::{Expect, Plan, SKIPPED};
use crate::decode::tree::{Node, Span};
use crate::schema::Class;

/// A slot for values that are not kept.
pub(super) const SCRATCH: u32 = 0;

impl Parser {
    /// The plan for a value of `class`. If a union is expected, that is its branch for the class.
    #[inline(always)]
    pub(super) fn plan_for(&self, class: Class) -> &'static Plan {
        match &self.plan.expects {
            // Without such a branch the union's own plan stays, and the caller reports a mismatch.
            Expect::Union(union) => union.branch_for(class).unwrap_or(self.plan),
            _ => self.plan,
        }
    }

    /// Says how the next value is to be read, and where it goes.
    #[inline(always)]
    pub(super) fn expect_next(&mut self, plan: &'static Plan, slot: u32) {
        self.plan = plan;
        self.slot = slot;
    }

    /// Has the next value checked for its syntax only.
    #[inline(always)]
    pub(super) fn skip_next(&mut self) {
        self.expect_next(&SKIPPED, SCRATCH);
    }

    #[inline(always)]
    pub(super) fn set(&mut self, slot: u32, node: Node) {
        self.tree.slots[slot as usize] = node;
    }

    /// Stores a value that meets its constraints, and then runs its plan's further checks, which
    /// may still mark it as faulty.
    #[inline(always)]
    pub(super) fn keep(&mut self, text: &str, plan: &Plan, slot: u32, node: Node) {
        self.set(slot, node);
        self.check(text, plan, slot);
    }

    /// Like [`Self::keep`], for a value that is in its slot already.
    #[inline(always)]
    pub(super) fn check(&mut self, text: &str, plan: &Plan, slot: u32) {
        if plan.has_checks {
            self.run_checks(text, plan, slot);
        }
    }

    #[inline(always)]
    pub(super) fn null(&mut self, text: &str) {
        // For an optional enum that also has a null variant, null means `None`.
        let plan = if self.plan.takes_null {
            self.plan
        } else {
            self.plan_for(Class::NULL)
        };
        if plan.takes_null
            || matches!(plan.expects, Expect::Null)
            // The schema spells `None` as `[]`, and the model wrote `null`.
            || (plan.reads_null_as_no_item() && self.repair(RepairKind::BareItem))
        {
            self.keep_null(text, plan, self.slot);
        } else {
            self.mismatch("null", "null");
        }
    }

    #[inline(always)]
    pub(super) fn keep_null(&mut self, text: &str, plan: &Plan, slot: u32) {
        self.set(slot, plan.null());
        if !plan.null_hooks.is_empty() {
            self.run_hooks(text, &plan.null_hooks, slot);
        }
    }

    #[inline(always)]
    pub(super) fn boolean(&mut self, text: &str, value: bool) -> State {
        let plan = self.plan_for(Class::BOOLEAN);
        match plan.expects {
            Expect::Boolean => self.keep(text, plan, self.slot, Node::Boolean(value)),
            _ => self.mismatch("a boolean", if value { "true" } else { "false" }),
        }
        State::AfterValue
    }

    #[inline(always)]
    pub(super) fn spanned<'a>(&'a self, text: &'a str, span: Span) -> &'a str {
        span.of(text, &self.tree.copied)
    }
}
