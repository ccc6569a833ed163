//! Lists, and `Option`s that travel as lists.

use std::ops::Range;

use super::findings::path;
use super::{Frame, FrameKind, Next, Parser, State};
use crate::decode::Cursor;
use crate::decode::plan::{Breach, Expect, List};
use crate::decode::tree::{Node, Status};
use crate::schema::Class;

/// The shortest list whose faulty rows are asked for alone. A shorter one is asked for again as a
/// whole.
const FEWEST_ROWS: u32 = 8;

/// A long list with faults in its items.
#[cfg_attr(
    not(feature = "__client"),
    expect(dead_code, reason = "only a call asks for rows again")
)]
pub(in crate::decode) struct FaultyList {
    pub plan: &'static List,
    pub node: Node,
    pub path: String,
    /// Its JSON in the reply.
    pub text: Range<usize>,
    pub faults: usize,
}

impl Parser {
    /// `start` is the place of the bracket.
    #[inline(always)]
    pub(super) fn open_list(&mut self, start: usize) -> Next {
        let plan = self.plan_for(Class::LIST);
        match &plan.expects {
            Expect::List(list) => {
                // Items get their slots one by one, so this only learns where the first will be.
                let first = self.tree.add_slots(0);
                self.push(FrameKind::List(list), plan, first)?;
                self.top.current = start as u32;
                self.set(self.slot, open_list(list, first, 0));
            }
            Expect::OptionalAsList(item) => self.push(FrameKind::OptionalAsList(item), plan, 0)?,
            _ => {
                self.mismatch("a list", "");
                self.push(FrameKind::SkippedList, plan, 0)?;
            }
        }
        Ok(State::FirstItem)
    }

    #[inline(always)]
    pub(super) fn item(&mut self, text: &str, at: &mut usize, is_first: bool) -> Next {
        if self.peek(text, at)? == b']' {
            return self.close_early(text, at, is_first);
        }
        match self.top.kind {
            FrameKind::List(list) if !self.has_max_violations() => {
                self.plan = list.item.get();
                self.slot = self.tree.add_slots(1);
                self.top.count += 1;
                // The list's node is kept up to date, so that a partial value sees the new item.
                self.set(
                    self.top.slot,
                    open_list(list, self.top.first, self.top.count),
                );
            }
            // The item stands in the list's own slot, so that serde sees a plain `Option`.
            FrameKind::OptionalAsList(item) if is_first => {
                self.top.count = 1;
                self.expect_next(item, self.top.slot);
            }
            // A second item is reported once, and the rest of the list is skipped.
            FrameKind::OptionalAsList(_) => {
                self.breach(&Breach::new("a list of at most one item", "more"));
                self.top.kind = FrameKind::SkippedList;
                self.skip_next();
            }
            FrameKind::List(_) => {
                // No more violations are described, so items are no longer kept. Counting a fault
                // keeps the list from passing as valid without them.
                self.faults += 1;
                self.skip_next();
            }
            _ => self.skip_next(),
        }
        Ok(State::Value)
    }

    #[inline(always)]
    pub(super) fn close_list(&mut self, text: &str, list: &'static List, end: usize) {
        let frame = self.pop();
        let (first, long_list) = self.tree.finish_items(frame.first);
        let node = |status| Node::List {
            first,
            len: frame.count,
            status,
            traits: list.traits,
            long_list,
        };
        // This comes before the list's own checks, so that it counts only the faults in the items.
        if self.faults > frame.faults_before {
            self.note_faulty_list(list, &frame, node(Status::Faulty), end);
        }
        if let Some(breach) = list.checks.breach(frame.count as usize) {
            self.breach(&breach);
        }
        if list.checks.is_unique {
            self.check_unique(text, list, node(Status::Valid));
        }
        self.finish(text, &frame, node);
    }

    #[cold]
    fn note_faulty_list(&mut self, plan: &'static List, frame: &Frame, node: Node, end: usize) {
        // Rows are cut out of the reply by their place, which JSON inside a string does not have.
        // And after `max_violations`, items go unread, so not all faulty rows are known.
        if frame.count >= FEWEST_ROWS && self.embedding == 0 && !self.has_max_violations() {
            let (path, faults) = (
                path(&self.parents, &self.top),
                self.faults - frame.faults_before,
            );
            self.faulty_lists.push(FaultyList {
                plan,
                node,
                path,
                text: frame.current as usize..end,
                faults,
            });
        }
    }

    #[inline(never)]
    fn check_unique(&mut self, text: &str, list: &List, node: Node) {
        if self
            .duplicates
            .get_or_insert_default()
            .any_in(Cursor::new(&self.tree, text, node), list.item.get())
        {
            self.breach(&Breach::new("no item twice", "a duplicate"));
        }
    }

    pub(super) fn close_optional(&mut self, text: &str) {
        let frame = self.pop();
        // An item has already been stored in the list's own slot. Only `[]` is left to store.
        if frame.count == 0 {
            self.keep_null(text, frame.plan, frame.slot);
        }
    }
}

#[inline(always)]
fn open_list(list: &List, first: u32, len: u32) -> Node {
    Node::List {
        first,
        len,
        status: Status::Open,
        traits: list.traits,
        long_list: 0,
    }
}
