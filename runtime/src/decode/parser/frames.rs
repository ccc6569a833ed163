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
    pub slot: u32,
    /// The slot of the first field or item; for a probe, where the object begins in the text.
    pub first: u32,
    /// Fields or items so far.
    pub count: u32,
    /// The field being read, or `NO_FIELD`; for a list, where it begins in the text.
    pub current: u32,
    pub faults_before: usize,
    /// Where the finished nodes begin that are inside it.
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
    OptionalAsList(&'static Plan),
    SkippedObject,
    SkippedList,
    /// An object that is read ahead to learn its variant, and then read again.
    Probe(&'static plan::Union),
    /// An object whose one key holds the real one.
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
            FrameKind::Probe(union) => {
                let (next, resume_at) = self.close_probe(union, *at);
                *at = resume_at;
                return next;
            }
            FrameKind::OptionalAsList(_) => self.close_optional(text),
            FrameKind::Wrapper => {
                let unused_fields = self.pop().first;
                self.tree.slots.truncate(unused_fields as usize);
            }
            _ => drop(self.pop()),
        }
        Ok(State::AfterValue)
    }

    /// Finishes the object or list of `frame`, which has been popped.
    #[inline(always)]
    pub(super) fn finish(&mut self, text: &str, frame: &Frame, node: impl Fn(Status) -> Node) {
        if self.faults == frame.faults_before {
            self.keep(text, frame.plan, frame.slot, node(Status::Valid));
        } else {
            self.set(frame.slot, node(Status::Faulty));
        }
    }
}
