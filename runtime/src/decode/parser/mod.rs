//! A resumable JSON parser that validates as it fills a tree.
//!
//! It is given the whole text so far, and remembers its place. When the text runs out in the middle
//! of something, the parser keeps only what it would have found in a longer text too. So a reply
//! gives the same result however it is split.
//!
//! `states` has the main loop, `frames` the open objects and lists, and `slots` the places that
//! values go to. `plain` has the shortcuts that read most of a good reply. A value that breaks the
//! schema does not stop the parser: `findings` records it, so that the model can be told of all at
//! once.

mod duplicates;
mod escapes;
mod findings;
mod frames;
mod hooks;
mod lists;
mod numbers;
mod objects;
mod omissions;
mod plain;
mod scan;
mod slots;
mod states;
mod strings;
mod swallowed;
mod texts;
mod ties;
mod unions;

use std::ops::Range;

use frames::{Frame, FrameKind, NO_FIELD};
pub(super) use lists::FaultyList;
pub(super) use omissions::Omission;
use omissions::{Omissions, SuspectStrings};
use slots::SCRATCH;
use states::{Next, State};

use super::plan::{self, Plan, SKIPPED};
use super::repair::Repairs;
use super::tree::{Node, Tree};
use super::{Cursor, DecodeOptions, Violation};

/// Why parsing paused or ended.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stop {
    /// More text is needed.
    NeedsText,
    /// The outermost value is complete.
    Closed,
    Syntax,
    TooDeep,
    EndlessWhitespace,
}

pub(super) struct Parser {
    pub options: DecodeOptions,
    pub tree: Tree,
    pub repairs: Repairs,
    pub violations: Vec<Violation>,
    /// How many violations there are, including those past `max_violations`, which are not
    /// described.
    pub faults: usize,
    pub faulty_lists: Vec<FaultyList>,
    pub unknown_keys: UnknownKeys,
    pub omissions: Omissions,
    suspects: SuspectStrings,
    /// The next byte to read.
    pub at: usize,
    state: State,
    /// The plan and the slot of the value that comes next.
    plan: &'static Plan,
    slot: u32,
    /// The innermost open object or list.
    top: Frame,
    parents: Vec<Frame>,
    /// Where the current string's content, or the current number, begins.
    token_start: usize,
    /// Where the current string begins among the copied text, once it has to be rewritten.
    copy_start: Option<usize>,
    /// The current string has an escape that may have been meant as a backslash.
    has_doubtful_escape: bool,
    blanks: Blanks,
    /// How many strings deep the text is: 1 while the content of `"{\"n\":1}"` is read as JSON.
    /// Such text is not the reply, so no span may point into it.
    embedding: u8,
    /// A probe is looking ahead for an object's variant: see `unions`.
    is_probing: bool,
    /// The variants that a probe has not ruled out.
    candidates: Vec<(&'static Plan, &'static plan::Object)>,
    duplicates: Option<Box<duplicates::Duplicates>>,
    /// How many values serde has copied or read again for untagged enums.
    repeats: usize,
    /// An unknown key such as `result`, until its value shows whether it only wraps the object.
    wrapper_key: Option<String>,
    /// Where the last value was found in the source. The next one is likely to follow it.
    last_found: Range<usize>,
}

/// The last run of whitespace that reached the end of the text. The next piece may continue it.
#[derive(Clone, Copy)]
struct Blanks {
    end: usize,
    len: usize,
}

impl Blanks {
    const NONE: Self = Self { end: 0, len: 0 };
}

/// The unknown keys of the outermost object.
#[derive(Clone, Copy, Default)]
pub(super) struct UnknownKeys {
    pub count: usize,
    /// One of them is a keyword of JSON Schema.
    pub echo_schema: bool,
}

impl Parser {
    /// `bytes` is the length of the text, if that is known.
    #[inline(always)]
    pub fn new(options: DecodeOptions, bytes: usize) -> Self {
        // Enough for most replies, so that the tree is not moved as it grows.
        let finished = Vec::with_capacity((bytes.min(1 << 20) / 8).max(32));
        Self {
            options,
            tree: Tree {
                slots: Vec::with_capacity(32),
                finished,
                ..Tree::default()
            },
            repairs: Repairs::default(),
            violations: Vec::new(),
            faults: 0,
            faulty_lists: Vec::new(),
            unknown_keys: UnknownKeys::default(),
            omissions: Omissions::default(),
            suspects: SuspectStrings::default(),
            at: 0,
            state: State::Value,
            plan: &SKIPPED,
            slot: SCRATCH,
            top: Self::OUTSIDE,
            parents: Vec::with_capacity(8),
            token_start: 0,
            copy_start: None,
            has_doubtful_escape: false,
            blanks: Blanks::NONE,
            embedding: 0,
            is_probing: false,
            candidates: Vec::new(),
            duplicates: None,
            repeats: 0,
            wrapper_key: None,
            last_found: 0..0,
        }
    }

    /// Prepares to read a value at `at`, and gives the slot that it will have.
    pub fn begin(&mut self, plan: &'static Plan, at: usize) -> usize {
        // The first slot is reserved for values that are not kept.
        let slot = self.tree.slots.len().max(SCRATCH as usize + 1);
        self.tree.slots.resize(slot + 1, Node::Missing);
        self.tree.is_recursive |= plan.is_recursive;
        self.expect_next(plan, slot as u32);
        self.at = at;
        self.state = State::Value;
        slot
    }

    /// The value in `slot`, or a missing value for `None`.
    #[inline]
    pub fn cursor<'a>(&'a self, reply: &'a str, slot: Option<usize>) -> Cursor<'a> {
        Cursor::new(
            &self.tree,
            reply,
            slot.map_or(Node::Missing, |slot| self.tree.slots[slot]),
        )
    }

    /// Frees the value in `slot`, which must be the last one that was begun.
    pub fn discard(&mut self, slot: usize) {
        self.tree.slots.truncate(slot);
    }

    /// How many fields of the object in `slot` have a value, and how many it has.
    pub fn known_keys(&self, slot: usize) -> (usize, usize) {
        let object = self.cursor("", Some(slot));
        match object.node {
            Node::Object { .. } => (
                object
                    .fields()
                    .filter(|(_, value)| value.is_started())
                    .count(),
                object.fields().count(),
            ),
            // What is not an object counts as one that lacks its only field.
            _ => (0, 1),
        }
    }

    /// The string that has just closed, if no comma or bracket has yet shown that it was meant to end.
    #[cfg(feature = "__client")]
    pub fn last_string(&self) -> Option<super::tree::Span> {
        match self.tree.slots.get(self.slot as usize) {
            Some(&Node::Text(span, _)) if self.state == State::AfterValue => Some(span),
            _ => None,
        }
    }
}
