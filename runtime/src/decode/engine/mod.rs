//! Takes a reply from its first byte to a verdict, for any type.
//!
//! This file passes the text back and forth between `Surroundings`, which reads what is outside a
//! JSON value, and `Parser`, which reads what is inside one. `limits` stops a reply that runs on,
//! and `verdict` judges one that has ended.

mod limits;
mod verdict;

use super::error::{DecodeError, DecodeErrorKind};
use super::parser::{Parser, Stop};
use super::plan::{self, Plan, Root};
use super::spans::SourceSpan;
use super::surroundings::{Found, ScanOptions, Surroundings};
use super::{Cursor, DecodeOptions, Repair, RepairKind};
use crate::schema::{Class, Handle};

const REPAIRS_ARE_OFF: &str = "the reply has text outside a JSON object, and repairs are off";

pub(super) struct Engine {
    root: &'static Root,
    parser: Parser,
    surroundings: Surroundings,
    phase: Phase,
    /// The first value that stands on its own.
    answer: Option<Outermost>,
    /// Why the reply fails. This is not final, because a later `</think>` can show that all before
    /// it was only a draft.
    failure: Option<DecodeError>,
    /// The byte at which `max_prose` is next applied. Checkpoints depend only on the text, so a
    /// reply is given up at the same byte, for the same reason, however it is split.
    checkpoint: usize,
    /// How many answers have turned out to be drafts.
    restarts: usize,
    /// Where the values lie in the source. It is empty until the reply has ended.
    pub spans: Vec<SourceSpan>,
    /// Keeps alive the plans that the fields above refer to.
    _handle: Handle,
}

/// An outermost value in the parser's tree.
#[derive(Clone, Copy)]
struct Outermost {
    slot: usize,
    /// Where it begins in the reply.
    #[cfg_attr(
        not(feature = "__client"),
        expect(dead_code, reason = "only a call asks for rows again")
    )]
    start: usize,
    /// The value is the root's list, without `{"value": ..}` around it.
    is_bare_list: bool,
}

/// Where in the reply the engine is.
enum Phase {
    /// Before, between or after values, where `Surroundings` reads.
    OutsideValue,
    /// Inside the first value.
    InAnswer,
    /// Inside a later value, which is only allowed if it equals the answer.
    InRepeat(Outermost),
    /// A limit was passed, and nothing more is read.
    Refused(DecodeError),
}

impl Engine {
    /// `bytes` is the length of the reply, or zero if that is not known yet.
    #[inline(always)]
    pub fn new(handle: Handle, options: DecodeOptions, bytes: usize) -> Self {
        let root = Root::of(&handle);
        // Missing choices or a missing source are reported by the first call that reads.
        let phase = root
            .check(&options)
            .map_or_else(Phase::Refused, |()| Phase::OutsideValue);
        Self {
            root,
            checkpoint: options.max_prose,
            parser: Parser::new(options, bytes),
            surroundings: Surroundings::default(),
            phase,
            answer: None,
            failure: None,
            restarts: 0,
            spans: Vec::new(),
            _handle: handle,
        }
    }

    /// Like [`Self::advance`], where `piece` is all that is new in `reply`.
    #[inline(always)]
    pub fn advance_by(&mut self, reply: &str, piece: &str) -> Result<(), DecodeError> {
        // Most pieces of a stream fall inside a string. One that crosses a checkpoint must take the
        // long way, so that the limit is applied.
        if matches!(self.phase, Phase::InAnswer)
            && reply.len() <= self.checkpoint
            && self.parser.lengthen_string(piece, reply.len())
        {
            return Ok(());
        }
        self.advance(reply)
    }

    /// Reads what is new in `reply`, which must begin with the text of the last call.
    ///
    /// An error is the verdict, whatever text might follow.
    #[inline]
    pub fn advance(&mut self, reply: &str) -> Result<(), DecodeError> {
        if reply.len() > self.checkpoint {
            self.pass_checkpoints(reply)?;
        }
        self.read(reply, false)
    }

    /// `is_whole` says that no more text will come.
    #[inline]
    fn read(&mut self, reply: &str, is_whole: bool) -> Result<(), DecodeError> {
        let stop = match self.phase {
            Phase::InAnswer | Phase::InRepeat(_) => match self.parser.run(reply) {
                Stop::NeedsText => return Ok(()),
                stop => Some(stop),
            },
            _ => None,
        };
        self.read_from(reply, stop, is_whole)
    }

    /// Lets the scanner and the parser take turns until the text runs out. `stop` is why the parser
    /// has just stopped, if it was running.
    fn read_from(
        &mut self,
        reply: &str,
        mut stop: Option<Stop>,
        is_whole: bool,
    ) -> Result<(), DecodeError> {
        if self.surroundings.begins_with_object(reply) {
            self.answer = Some(Outermost {
                slot: self.parser.begin(self.root.plan, 0),
                start: 0,
                is_bare_list: false,
            });
            self.phase = Phase::InAnswer;
            stop = Some(self.parser.run(reply));
        }
        loop {
            match stop.take() {
                Some(Stop::NeedsText) => return Ok(()),
                Some(stop) => self.leave_value(reply, stop)?,
                None => {}
            }
            // A reply that ends with its closing brace leaves nothing to scan.
            if self.surroundings.has_read(reply) {
                return Ok(());
            }
            let scan = ScanOptions {
                max_whitespace: self.parser.options.max_whitespace,
                takes_list: self.bare_list_plan().is_some(),
                has_failed: self.failure.is_some(),
                is_whole,
            };
            match self.surroundings.next(reply, scan) {
                Some(found) => self.act_on(reply, found)?,
                None => return Ok(()),
            }
            // A value has begun, so it is the parser's turn.
            if !matches!(self.phase, Phase::OutsideValue) {
                stop = Some(self.parser.run(reply));
            }
        }
    }

    /// The plan of the root, if it is a list that may come as `["a"]` in place of
    /// `{"value":["a"]}`.
    fn bare_list_plan(&self) -> Option<&'static Plan> {
        let root = (self.root.is_carried && self.parser.options.repairs)
            .then(|| self.root.value_plan())?;
        // For an optional list, a bare `["a"]` is the inner list and not the `Option`'s own.
        let plan = if let plan::Expect::OptionalAsList(inner) = root.expects {
            inner
        } else {
            root
        };
        // A list of numbers cannot be told from a footnote, such as `[1]`.
        matches!(&plan.expects, plan::Expect::List(list) if !list.item.get().takes().meets(Class::NUMBER)).then_some(plan)
    }

    /// Acts on what the scanner has found. The order of the arms matters.
    fn act_on(&mut self, reply: &str, found: Found) -> Result<(), DecodeError> {
        let repairs = self.parser.options.repairs;
        match found {
            Found::EndlessWhitespace => return Err(self.refuse_for(Stop::EndlessWhitespace)),
            // In `Maybe {"n":1}? No.</think>{"n":2}`, the prompt had opened the reasoning. The mark
            // cancels both the first object and any failure.
            Found::EndOfDraft if repairs => self.drop_draft(),
            // Nothing else can save a reply that has failed, and its first reason is kept.
            _ if self.failure.is_some() => {}
            Found::Misplaced(objection) => self.failure = Some(objection.into()),
            Found::Value { at, is_list } if self.answer.is_none() => {
                self.surroundings
                    .record_before(reply, &mut self.parser.repairs);
                self.answer = Some(self.begin(at, is_list));
                self.phase = Phase::InAnswer;
            }
            // What is left is reasoning or a second value, and skipping either is a repair.
            _ if !repairs => self.fail(DecodeErrorKind::NotJson, REPAIRS_ARE_OFF),
            // A second value cannot be compared with a faulty answer, and the answer's violations
            // tell the model more than "two different objects" would.
            Found::Value { .. } if self.parser.faults > 0 => {
                self.failure = Some(self.wrong_answer())
            }
            // Models often say the answer twice, as in `{"n":1}` and then
            // `So the answer is {"n":1}.`
            Found::Value { at, is_list } => self.phase = Phase::InRepeat(self.begin(at, is_list)),
            Found::Reasoning | Found::EndOfDraft => {
                self.parser.repairs.record_once(RepairKind::ThinkBlock)
            }
        }
        Ok(())
    }

    /// Points the parser at the value that begins at `at`.
    fn begin(&mut self, at: usize, is_list: bool) -> Outermost {
        let list_plan = self.bare_list_plan().filter(|_| is_list);
        if list_plan.is_some() {
            self.parser.repairs.record_once(RepairKind::BareList);
        }
        Outermost {
            slot: self.parser.begin(list_plan.unwrap_or(self.root.plan), at),
            start: at,
            is_bare_list: list_plan.is_some(),
        }
    }

    /// Forgets all that has been read, which has turned out to be reasoning.
    fn drop_draft(&mut self) {
        // A new parser also drops the draft's violations and repairs.
        if self.answer.take().is_some() {
            self.restarts += 1;
            self.parser = Parser::new(self.parser.options.clone(), 0);
        }
        self.failure = None;
        self.parser.repairs.record_once(RepairKind::ThinkBlock);
    }

    /// Hands the text back to the scanner, now that a value has closed or gone wrong.
    fn leave_value(&mut self, reply: &str, stop: Stop) -> Result<(), DecodeError> {
        let at = self.parser.at;
        match (
            stop,
            std::mem::replace(&mut self.phase, Phase::OutsideValue),
        ) {
            (Stop::Closed, Phase::InAnswer) => {}
            // The scanner goes on after a syntax error, since `{value: x}` may be part of a draft.
            (Stop::Syntax, Phase::InAnswer) => {
                self.fail(
                    DecodeErrorKind::NotJson,
                    &format!("the reply is not valid JSON: it goes wrong at byte {at}"),
                );
            }
            (Stop::Closed, Phase::InRepeat(repeat)) if self.repeats_answer(reply, repeat) => {
                self.parser.discard(repeat.slot);
                self.parser
                    .repairs
                    .record(RepairKind::RepeatedObject, String::new);
            }
            // The second value differs from the answer or is broken. Either may be the one that was
            // meant, so neither is returned.
            (Stop::Closed | Stop::Syntax, _) => self.fail(
                DecodeErrorKind::Conflicting,
                "the reply holds two different objects",
            ),
            // The parser has met `max_depth` or `max_whitespace`.
            _ => return Err(self.refuse_for(stop)),
        }
        self.surroundings.resume(at);
        Ok(())
    }

    fn repeats_answer(&self, reply: &str, repeat: Outermost) -> bool {
        // The answer had no faults when the repeat began, so any fault is the repeat's.
        self.parser.faults == 0
            && self
                .cursor(reply)
                .is_same_as(self.root_in(reply, Some(repeat)))
    }

    fn fail(&mut self, kind: DecodeErrorKind, summary: &str) {
        self.failure = Some(DecodeError::new(kind, summary));
    }

    /// The parser, if it has found faults in the answer.
    #[cfg(feature = "__client")]
    pub fn faulty_parser(&self) -> Option<&Parser> {
        (self.parser.faults > 0).then_some(&self.parser)
    }

    /// Where the answer begins in the reply.
    #[cfg(feature = "__client")]
    pub fn answer_start(&self) -> Option<usize> {
        self.answer.map(|answer| answer.start)
    }

    /// The answer so far.
    #[inline(always)]
    pub fn cursor<'a>(&'a self, reply: &'a str) -> Cursor<'a> {
        self.root_in(reply, self.answer)
    }

    /// The user's value inside an outermost one. For a root that is not a struct, that is what
    /// stands under the key of `{"value": ..}`.
    #[inline(always)]
    fn root_in<'a>(&'a self, reply: &'a str, value: Option<Outermost>) -> Cursor<'a> {
        let outermost = self.parser.cursor(reply, value.map(|value| value.slot));
        let is_carried = self.root.is_carried && !value.is_some_and(|value| value.is_bare_list);
        if is_carried {
            outermost.member(0)
        } else {
            outermost
        }
    }

    pub fn repairs(&self) -> &[Repair] {
        &self.parser.repairs.0
    }

    pub fn restarts(&self) -> usize {
        self.restarts
    }
}
