//! A resumable JSON parser that validates as it fills a tree.
//!
//! It is given the whole text so far and remembers its place. A step either completes or changes
//! nothing that a repeat would not, so any split of a reply gives the same result.

mod duplicates;
mod escapes;
mod findings;
mod lists;
mod numbers;
mod objects;
mod omissions;
mod plain;
mod scan;
mod strings;
mod swallowed;
mod texts;
mod ties;
mod unions;

use std::convert::Infallible;
use std::ops::Range;

pub(super) use lists::FaultyList;
pub(super) use omissions::Omission;
use omissions::{Omissions, SuspectStrings};

use super::plan::{self, Expect, Plan, SKIPPED};
use super::repair::{RepairKind, Repairs};
use super::tree::{Node, Span, Status, Tree, append};
use super::{Cursor, DecodeOptions, Violation};
use crate::schema::Class;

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

type Next = Result<State, Stop>;

/// What comes next.
#[derive(Clone, Copy, PartialEq)]
enum State {
    Value,
    FirstKey,
    Key,
    Colon,
    FirstItem,
    Item,
    AfterValue,
    InKey,
    InString,
    InNumber,
    /// The value under a key that may only wrap the object.
    Wrapped,
}

/// An open object or list.
#[derive(Clone, Copy)]
struct Frame {
    kind: FrameKind,
    plan: &'static Plan,
    slot: u32,
    /// The slot of the first field or item; for a probe, where the object begins in the text.
    first: u32,
    /// Fields or items so far.
    count: u32,
    /// The field being read, or `NO_FIELD`; for a list, where it begins in the text.
    current: u32,
    faults_before: usize,
    /// Where the finished nodes begin that are inside it.
    finished_before: u32,
}

const NO_FIELD: u32 = u32::MAX;

#[derive(Clone, Copy)]
#[repr(u8)]
enum FrameKind {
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

/// A slot for values that are not kept.
const SCRATCH: u32 = 0;

pub(super) struct Parser {
    pub options: DecodeOptions,
    pub tree: Tree,
    pub repairs: Repairs,
    pub violations: Vec<Violation>,
    /// All violations, also those past the cap.
    pub faults: usize,
    pub faulty_lists: Vec<FaultyList>,
    pub unknown_keys: UnknownKeys,
    pub omissions: Omissions,
    suspects: SuspectStrings,
    pub at: usize,
    state: State,
    /// The plan and the slot of the value that comes next.
    plan: &'static Plan,
    slot: u32,
    top: Frame,
    parents: Vec<Frame>,
    /// Where the current string's content, or the current number, begins.
    token_start: usize,
    /// Where the current string begins among the copied text, once it has to be rewritten.
    copy_start: Option<usize>,
    /// The current string has an escape that may have been meant as a backslash.
    has_doubtful_escape: bool,
    blanks: Blanks,
    /// How many strings deep the text is. Such text is not the reply, so nothing may point into it.
    embedding: u8,
    is_probing: bool,
    /// The variants that a probe has not ruled out.
    candidates: Vec<(&'static Plan, &'static plan::Object)>,
    duplicates: Option<Box<duplicates::Duplicates>>,
    /// How many values serde has copied or read again for untagged enums.
    repeats: usize,
    /// The key that may be a wrapper.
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
    pub first_at: usize,
    /// One of them is a keyword of JSON Schema.
    pub echo_schema: bool,
}

impl Parser {
    const OUTSIDE: Frame = Frame {
        kind: FrameKind::Outside,
        plan: &SKIPPED,
        slot: SCRATCH,
        first: 0,
        count: 0,
        current: NO_FIELD,
        faults_before: 0,
        finished_before: 0,
    };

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
        let slot = self.tree.slots.len().max(SCRATCH as usize + 1);
        self.tree.slots.resize(slot + 1, Node::Missing);
        self.tree.is_recursive |= plan.is_recursive;
        self.expect_next(plan, slot as u32);
        self.at = at;
        self.state = State::Value;
        slot
    }

    /// The value that [`Self::begin`] gave `slot` to, or a missing value for `None`.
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
            _ => (0, 1),
        }
    }

    /// The string that has just closed, if no comma or bracket has yet shown that it was meant to end.
    #[cfg(feature = "__client")]
    pub fn last_string(&self) -> Option<Span> {
        match self.tree.slots.get(self.slot as usize) {
            Some(&Node::Text(span, _)) if self.state == State::AfterValue => Some(span),
            _ => None,
        }
    }

    /// Takes `piece`, which has just been added to the text, if it only lengthens a string.
    ///
    /// Most of a stream is such pieces, and this spares them the way through [`Self::run`].
    #[inline(always)]
    pub fn lengthen_string(&mut self, piece: &str, text_len: usize) -> bool {
        let is_within = matches!(self.state, State::InString | State::InKey)
            && self.at + piece.len() == text_len
            && scan::plain_text(piece.as_bytes(), 0) == piece.len();
        if is_within {
            self.at = text_len;
            if self.copy_start.is_some() {
                append(&mut self.tree.copied, piece);
            }
            if self.state == State::InString {
                self.show_string(text_len);
            }
        }
        is_within
    }

    /// Reads on as far as `text` goes.
    pub fn run(&mut self, text: &str) -> Stop {
        let (mut at, mut state) = (self.at, self.state);
        let Err(stop) = self.run_states(text, &mut at, &mut state);
        self.at = at;
        self.state = state;
        stop
    }

    /// The states stand in the order in which they follow each other, so that the common way is a
    /// straight line, where a `match` would jump through a table at each step.
    #[inline(always)]
    fn run_states(
        &mut self,
        text: &str,
        at: &mut usize,
        state: &mut State,
    ) -> Result<Infallible, Stop> {
        loop {
            if let State::Key | State::FirstKey = *state {
                *state = self.key(text, at, *state == State::FirstKey)?;
            } else if let State::Item | State::FirstItem = *state {
                *state = self.item(text, at, *state == State::FirstItem)?;
            }
            if *state == State::InKey {
                *state = self.rest_of_key(text, at)?;
            }
            if *state == State::Colon {
                *state = self.colon(text, at)?;
            }
            if *state == State::Wrapped {
                *state = self.wrapped(text, at)?;
            }
            if *state == State::Value {
                *state = self.value(text, at)?;
            }
            if *state == State::InString {
                *state = self.rest_of_string(text, at)?;
            } else if *state == State::InNumber {
                *state = self.rest_of_number(text, at)?;
            }
            while *state == State::AfterValue {
                *state = self.after_value(text, at)?;
            }
        }
    }

    /// Skips whitespace, and gives the byte at which it stops.
    #[inline(always)]
    fn peek(&mut self, text: &str, at: &mut usize) -> Result<u8, Stop> {
        match text.as_bytes().get(*at) {
            Some(&byte) if byte > b' ' => Ok(byte),
            Some(_) => {
                let end = scan::whitespace(text.as_bytes(), *at);
                let is_continued = self.blanks.end == *at;
                let run = end - *at + if is_continued { self.blanks.len } else { 0 };
                if run > self.options.max_whitespace {
                    return Err(Stop::EndlessWhitespace);
                }
                *at = end;
                text.as_bytes().get(end).copied().ok_or_else(|| {
                    self.blanks = Blanks { end, len: run };
                    Stop::NeedsText
                })
            }
            None => Err(Stop::NeedsText),
        }
    }

    /// The shortcuts for `text`. JSON that was inside a string has none, because its strings must be copied.
    #[inline(always)]
    fn plain<'a>(&self, text: &'a str) -> Option<plain::Text<'a>> {
        (self.embedding == 0).then_some(plain::Text {
            text,
            max_whitespace: self.options.max_whitespace,
        })
    }

    #[inline(always)]
    fn value(&mut self, text: &str, at: &mut usize) -> Next {
        let first = self.peek(text, at)?;
        if let Some(plain) = self.plain(text)
            && let slot = &mut self.tree.slots[self.slot as usize]
            && let Some(end) = plain.scalar(self.plan, first, *at, slot)
        {
            *at = end;
            self.check(text, self.plan, self.slot);
            return Ok(State::AfterValue);
        }
        // A string may hold the list as JSON text, so it is judged once it has been read.
        if let Expect::OptionalAsList(item) = self.plan.expects
            && !matches!(first, b'[' | b'"' | b'n')
            && self.repair(RepairKind::BareItem)
        {
            self.plan = item;
        }
        match first {
            b'"' => {
                *at += 1;
                self.plan = self.plan_for(Class::STRING);
                self.begin_string(*at);
                Ok(State::InString)
            }
            b'0'..=b'9' | b'-' => {
                self.token_start = *at;
                Ok(State::InNumber)
            }
            b'{' => {
                *at += 1;
                self.open_object(text, at)
            }
            b'[' => {
                *at += 1;
                self.open_list(*at - 1)
            }
            b'n' => {
                literal(text, at, b"null")?;
                self.null(text);
                Ok(State::AfterValue)
            }
            b't' => literal(text, at, b"true").map(|()| self.boolean(text, true)),
            b'f' => literal(text, at, b"false").map(|()| self.boolean(text, false)),
            _ => Err(Stop::Syntax),
        }
    }

    #[inline(always)]
    fn after_value(&mut self, text: &str, at: &mut usize) -> Next {
        let (closer, next) = match self.top.kind {
            FrameKind::Object(_) | FrameKind::SkippedObject | FrameKind::Wrapper => {
                (b'}', State::Key)
            }
            FrameKind::List(_) | FrameKind::OptionalAsList(_) | FrameKind::SkippedList => {
                (b']', State::Item)
            }
            FrameKind::Probe(union) if self.top.current != NO_FIELD => {
                let (next, resume_at) = self.after_tag(union, *at);
                *at = resume_at;
                return next;
            }
            FrameKind::Probe(_) => (b'}', State::Key),
            FrameKind::Outside => return Err(Stop::Closed),
        };
        match self.peek(text, at)? {
            b',' => {
                *at += 1;
                Ok(next)
            }
            byte if byte == closer => self.close(text, at),
            _ => Err(Stop::Syntax),
        }
    }

    /// Handles a closing bracket where a key or an item could have come.
    #[inline(always)]
    fn close_early(&mut self, text: &str, at: &mut usize, is_first: bool) -> Next {
        if is_first || self.repair_here(RepairKind::TrailingComma) {
            self.close(text, at)
        } else {
            Err(Stop::Syntax)
        }
    }

    #[inline(always)]
    fn close(&mut self, text: &str, at: &mut usize) -> Next {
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

    #[inline(always)]
    fn push(&mut self, kind: FrameKind, plan: &'static Plan, first: u32) -> Result<(), Stop> {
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
    fn pop(&mut self) -> Frame {
        std::mem::replace(&mut self.top, self.parents.pop().unwrap_or(Self::OUTSIDE))
    }

    /// The plan for a value of `class`: a branch, if a union is expected.
    #[inline(always)]
    fn plan_for(&self, class: Class) -> &'static Plan {
        match &self.plan.expects {
            Expect::Union(union) => union.branch_for(class).unwrap_or(self.plan),
            _ => self.plan,
        }
    }

    /// Says how the next value is to be read, and where it goes.
    #[inline(always)]
    fn expect_next(&mut self, plan: &'static Plan, slot: u32) {
        self.plan = plan;
        self.slot = slot;
    }

    #[inline(always)]
    fn skip_next(&mut self) {
        self.expect_next(&SKIPPED, SCRATCH);
    }

    #[inline(always)]
    fn set(&mut self, slot: u32, node: Node) {
        self.tree.slots[slot as usize] = node;
    }

    /// Keeps a value that meets its constraints, if it is in the source where it must be, and if its hooks agree.
    #[inline(always)]
    fn keep(&mut self, text: &str, plan: &Plan, slot: u32, node: Node) {
        self.set(slot, node);
        self.check(text, plan, slot);
    }

    /// Like [`Self::keep`], for a value that is in its slot already.
    #[inline(always)]
    fn check(&mut self, text: &str, plan: &Plan, slot: u32) {
        if plan.has_checks {
            self.run_checks(text, plan, slot);
        }
    }

    /// Finishes the object or list of `frame`, which has been popped.
    #[inline(always)]
    fn finish(&mut self, text: &str, frame: &Frame, node: impl Fn(Status) -> Node) {
        if self.faults == frame.faults_before {
            self.keep(text, frame.plan, frame.slot, node(Status::Valid));
        } else {
            self.set(frame.slot, node(Status::Faulty));
        }
    }

    #[inline(always)]
    fn null(&mut self, text: &str) {
        let plan = if self.plan.takes_null {
            self.plan
        } else {
            self.plan_for(Class::NULL)
        };
        if plan.takes_null
            || matches!(plan.expects, Expect::Null)
            || (plan.reads_null_as_no_item() && self.repair(RepairKind::BareItem))
        {
            self.keep_null(text, plan, self.slot);
        } else {
            self.mismatch("null", "null");
        }
    }

    #[inline(always)]
    fn keep_null(&mut self, text: &str, plan: &Plan, slot: u32) {
        self.set(slot, plan.null());
        if !plan.null_hooks.is_empty() {
            self.run_hooks(text, &plan.null_hooks, slot);
        }
    }

    #[inline(always)]
    fn boolean(&mut self, text: &str, value: bool) -> State {
        let plan = self.plan_for(Class::BOOLEAN);
        match plan.expects {
            Expect::Boolean => self.keep(text, plan, self.slot, Node::Boolean(value)),
            _ => self.mismatch("a boolean", if value { "true" } else { "false" }),
        }
        State::AfterValue
    }

    #[inline(always)]
    fn spanned<'a>(&'a self, text: &'a str, span: Span) -> &'a str {
        span.of(text, &self.tree.copied)
    }
}

#[inline(always)]
fn literal<const N: usize>(text: &str, at: &mut usize, word: &[u8; N]) -> Result<(), Stop> {
    let rest = &text.as_bytes()[*at..];
    match rest.first_chunk() {
        Some(start) if start == word => {
            *at += N;
            Ok(())
        }
        None if word.starts_with(rest) => Err(Stop::NeedsText),
        _ => Err(Stop::Syntax),
    }
}
