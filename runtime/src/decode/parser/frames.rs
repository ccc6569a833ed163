//! The stack of objects and lists that are open.
//!
//! The innermost one is `Parser::top`, and the others are in `Parser::parents`. In the middle of
//! `{"rows":[{"n":`, `top` is the row, and `parents` holds `Outside`, the root object and the list.

use super::{Next, Parser, SCRATCH, State, Stop};
use crate::decode::RepairKind;
use crate::decode::plan::{self, Plan, SKIPPED};
use crate::decode::tree::{Node, Status};

/// An open object or list.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub kind: FrameKind,
    pub plan: &'static Plan,
    /// The slot that holds the object or list itself.
    pub slot: u32,
    /// The slot of the first field or item. A probe has no slots, and keeps here the place in the
    /// text just past its `{`, to which it will go back.
    pub first: u32,
    /// How many fields or items have begun.
    pub count: u32,
    /// The index of the field that is being read, or `NO_FIELD`. A list keeps here the place of its
    /// `[` in the text. A probe sets it to zero while it reads the tag.
    pub current: u32,
    /// The parser's count of faults when the frame opened. If that has grown, the value is faulty.
    pub faults_before: usize,
    /// How many nodes were finished when the frame opened. All later ones are inside it.
    pub finished_before: u32,
}

pub(super) const NO_FIELD: u32 = u32::MAX;

#[derive(Clone, Copy)]
#[repr(u8)]
pub(super) enum FrameKind {
    /// Outside the outermost value.
    Outside,
    Object(&'static plan::Object),
    List(&'static plan::List),
    /// An `Option` that is written as `[]` or `[item]`, with the plan of the item.
    OptionalAsList(&'static Plan),
    /// An object that is not wanted, and is read only to find its end.
    SkippedObject,
    SkippedList,
    /// An object that is read ahead to learn its variant, and then read again.
    Probe(&'static plan::Union),
    /// An object whose one key holds the real one, as in `{"result":{"n":1}}`.
    Wrapper,
}

impl Parser {
    pub(super) const OUTSIDE: Frame = Frame {
        kind: FrameKind::Outside,
        plan: &SKIPPED,
        slot: SCRATCH,
        first: 0,
        count: 0,
        current: NO_FIELD,
        faults_before: 0,
        finished_before: 0,
    };

    /// Opens a frame for the value that is being read.
    #[inline(always)]
    pub(super) fn push(
        &mut self,
        kind: FrameKind,
        plan: &'static Plan,
        first: u32,
    ) -> Result<(), Stop> {
        if self.parents.len() >= self.options.max_depth {
            return Err(Stop::TooDeep);
        }
        self.parents.push(self.top);
        self.top = Frame {
            kind,
            plan,
            slot: self.slot,
            first,
            count: 0,
            current: NO_FIELD,
            faults_before: self.faults,
            finished_before: self.tree.finished.len() as u32,
        };
        Ok(())
    }

    #[inline(always)]
    pub(super) fn pop(&mut self) -> Frame {
        std::mem::replace(&mut self.top, self.parents.pop().unwrap_or(Self::OUTSIDE))
    }

    /// Handles a closing bracket where a key or an item could have come.
    #[inline(always)]
    pub(super) fn close_early(&mut self, text: &str, at: &mut usize, is_first: bool) -> Next {
        // `[]` is only empty, but `[1,]` needs a repair.
        if is_first || self.repair_here(RepairKind::TrailingComma) {
            self.close(text, at)
        } else {
            Err(Stop::Syntax)
        }
    }

    #[inline(always)]
    pub(super) fn close(&mut self, text: &str, at: &mut usize) -> Next {
        *at += 1;
        match self.top.kind {
            FrameKind::Object(object) => self.close_object(text, object),
            FrameKind::List(list) => self.close_list(text, list, *at),
            // The probe has found neither a tag nor a deciding key. It may still send the parser
            // back.
            FrameKind::Probe(union) => {
                let (next, resume_at) = self.close_probe(union, *at);
                *at = resume_at;
                return next;
            }
            FrameKind::OptionalAsList(_) => self.close_optional(text),
            FrameKind::Wrapper => {
                // Slots were added for the fields before the object turned out to be a wrapper. The
                // real object has had slots of its own.
                let unused_fields = self.pop().first;
                self.tree.slots.truncate(unused_fields as usize);
            }
            // A skipped object or list has nothing to store.
            _ => drop(self.pop()),
        }
        Ok(State::AfterValue)
    }

    /// Finishes the object or list of `frame`, which has been popped.
    #[inline(always)]
    pub(super) fn finish(&mut self, text: &str, frame: &Frame, node: impl Fn(Status) -> Node) {
        // Only a value with no fault inside it is shown to hooks, since serde could not build
        // another.
        if self.faults == frame.faults_before {
            self.keep(text, frame.plan, frame.slot, node(Status::Valid));
        } else {
            self.set(frame.slot, node(Status::Faulty));
        }
    }
}
