//! The parser's main loop, and the states that every kind of value passes through.
//!
//! Each state has a function that reads from `at`, moves `at` on, and returns the next state. If the
//! text ends first, the function returns `Stop::NeedsText` and is called again with the next piece.

use std::convert::Infallible;

use super::{Blanks, FrameKind, NO_FIELD, Parser, Stop, plain, scan};
use crate::decode::RepairKind;
use crate::decode::plan::Expect;
use crate::decode::tree::append;
use crate::schema::Class;

/// The state to go on in, or why the parser stops.
pub(super) type Next = Result<State, Stop>;

/// What the parser expects next. `{"a":[1]}` goes through `Value`, `FirstKey`, `InKey`, `Colon`,
/// `Value`, `FirstItem`, `Value`, `InNumber` and `AfterValue`, unless a shortcut skips some.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum State {
    Value,
    /// A key, or the `}` of an empty object.
    FirstKey,
    /// A key after a comma. A `}` here means that the comma was a trailing one.
    Key,
    Colon,
    /// An item, or the `]` of an empty list.
    FirstItem,
    /// An item after a comma.
    Item,
    /// A comma or a closing bracket.
    AfterValue,
    InKey,
    InString,
    InNumber,
    /// The value under a key that may only wrap the object.
    Wrapped,
}

impl Parser {
    /// Takes `piece`, which has just been added to the text, if it only lengthens a string.
    ///
    /// Most of a stream is such pieces, and this spares them the way through [`Self::run`].
    #[inline(always)]
    pub fn lengthen_string(&mut self, piece: &str, text_len: usize) -> bool {
        let is_within = matches!(self.state, State::InString | State::InKey)
            // If the parser waits before half an escape, the piece continues that and is not plain
            // text.
            && self.at + piece.len() == text_len
            && scan::plain_text(piece.as_bytes(), 0) == piece.len();
        if is_within {
            self.at = text_len;
            // After its first escape, a string is built among the copied text.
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
        // As locals, these two can stay in registers throughout the loop.
        let (mut at, mut state) = (self.at, self.state);
        let Err(stop) = self.run_states(text, &mut at, &mut state);
        self.at = at;
        self.state = state;
        stop
    }

    /// Goes from state to state until one of them stops.
    ///
    /// The states are tested in the order in which they follow each other. That makes the common
    /// way a straight line, where a `match` would jump through a table each time.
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
            // Several brackets may close in a row, as in `]}]`.
            while *state == State::AfterValue {
                *state = self.after_value(text, at)?;
            }
        }
    }

    /// Skips whitespace, and gives the byte at which it stops.
    #[inline(always)]
    pub(super) fn peek(&mut self, text: &str, at: &mut usize) -> Result<u8, Stop> {
        match text.as_bytes().get(*at) {
            Some(&byte) if byte > b' ' => Ok(byte),
            Some(_) => {
                let end = scan::whitespace(text.as_bytes(), *at);
                // A run that is split over several pieces counts as one, or a stream of single
                // spaces would never reach the limit.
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
    pub(super) fn plain<'a>(&self, text: &'a str) -> Option<plain::Text<'a>> {
        (self.embedding == 0).then_some(plain::Text {
            text,
            max_whitespace: self.options.max_whitespace,
        })
    }

    /// Reads a scalar, or the start of any other value.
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
        // The schema spells this `Option` as `[5]`, and the model wrote `5`. A string may be the
        // whole list as JSON text, so it is judged once it has been read. `null` has its own arm
        // below.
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
                // A number is only complete when a byte that cannot belong to it has come: `12` may
                // yet become `123`.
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
            // The value was the tag that the probe was looking for.
            FrameKind::Probe(union) if self.top.current != NO_FIELD => {
                let (next, resume_at) = self.after_tag(union, *at);
                *at = resume_at;
                return next;
            }
            FrameKind::Probe(_) => (b'}', State::Key),
            // Nothing is open, so the value was the outermost one.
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
}

/// Reads `word`, such as `null`.
#[inline(always)]
fn literal<const N: usize>(text: &str, at: &mut usize, word: &[u8; N]) -> Result<(), Stop> {
    let bytes = text.as_bytes();
    match super::plain::past_word(bytes, *at, word) {
        Some(end) => {
            *at = end;
            Ok(())
        }
        // The text ends in something like `nu`. `at` stays, so the word is read again from its
        // start.
        None if word.starts_with(&bytes[*at..]) => Err(Stop::NeedsText),
        _ => Err(Stop::Syntax),
    }
}
