//! Takes a reply from its first byte to a verdict, for any type.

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
    /// Why the reply fails. A closing mark of reasoning can still show that this was only a draft.
    failure: Option<DecodeError>,
    /// The byte at which `max_prose` is next applied. Checkpoints depend only on the text, so a
    /// reply is given up at the same byte, for the same reason, however it is split.
    checkpoint: usize,
    restarts: usize,
    /// Empty until the reply has ended.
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
    /// It is the root's list, without `{"value": ..}` around it.
    is_bare_list: bool,
}

enum Phase {
    OutsideValue,
    InAnswer,
    InRepeat(Outermost),
    /// A limit was passed, and nothing more is read.
    Refused(DecodeError),
}

impl Engine {
    #[inline(always)]
    pub fn new(handle: Handle, options: DecodeOptions, bytes: usize) -> Self {
        let root = Root::of(&handle);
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

    /// `stop` is why the parser has just stopped, if it was running.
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
            if !matches!(self.phase, Phase::OutsideValue) {
                stop = Some(self.parser.run(reply));
            }
        }
    }

    /// The plan of the root, if it is a list that may come without its carrier.
    fn bare_list_plan(&self) -> Option<&'static Plan> {
        let root = (self.root.is_carried && self.parser.options.repairs)
            .then(|| self.root.value_plan())?;
        let plan = if let plan::Expect::OptionalAsList(inner) = root.expects {
            inner
        } else {
            root
        };
        // A list of numbers cannot be told from a footnote, such as `[1]`.
        matches!(&plan.expects, plan::Expect::List(list) if !list.item.get().takes().meets(Class::NUMBER)).then_some(plan)
    }

    fn act_on(&mut self, reply: &str, found: Found) -> Result<(), DecodeError> {
        let repairs = self.parser.options.repairs;
        match found {
            Found::EndlessWhitespace => return Err(self.refuse_for(Stop::EndlessWhitespace)),
            Found::EndOfDraft if repairs => self.drop_draft(),
            _ if self.failure.is_some() => {}
            Found::Misplaced(objection) => self.failure = Some(objection.into()),
            Found::Value { at, is_list } if self.answer.is_none() => {
                self.surroundings
                    .record_before(reply, &mut self.parser.repairs);
                self.answer = Some(self.begin(at, is_list));
                self.phase = Phase::InAnswer;
            }
            _ if !repairs => self.fail(DecodeErrorKind::NotJson, REPAIRS_ARE_OFF),
            // Against a faulty first object there is nothing to compare, and its violations say more.
            Found::Value { .. } if self.parser.faults > 0 => {
                self.failure = Some(self.wrong_answer())
            }
            Found::Value { at, is_list } => self.phase = Phase::InRepeat(self.begin(at, is_list)),
            Found::Reasoning | Found::EndOfDraft => {
                self.parser.repairs.record_once(RepairKind::ThinkBlock)
            }
        }
        Ok(())
    }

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

    fn drop_draft(&mut self) {
        if self.answer.take().is_some() {
            self.restarts += 1;
            self.parser = Parser::new(self.parser.options.clone(), 0);
        }
        self.failure = None;
        self.parser.repairs.record_once(RepairKind::ThinkBlock);
    }

    fn leave_value(&mut self, reply: &str, stop: Stop) -> Result<(), DecodeError> {
        let at = self.parser.at;
        match (
            stop,
            std::mem::replace(&mut self.phase, Phase::OutsideValue),
        ) {
            (Stop::Closed, Phase::InAnswer) => {}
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
            (Stop::Closed | Stop::Syntax, _) => self.fail(
                DecodeErrorKind::Conflicting,
                "the reply holds two different objects",
            ),
            _ => return Err(self.refuse_for(stop)),
        }
        self.surroundings.resume(at);
        Ok(())
    }

    fn repeats_answer(&self, reply: &str, repeat: Outermost) -> bool {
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

    #[inline(always)]
    pub fn cursor<'a>(&'a self, reply: &'a str) -> Cursor<'a> {
        self.root_in(reply, self.answer)
    }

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
