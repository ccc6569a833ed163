//! Takes a reply from its first byte to a verdict, for any type.

use super::error::{DecodeError, DecodeErrorKind};
use super::parser::{Parser, Stop};
use super::plan::{self, Plan, Root};
use super::repair::Repairs;
use super::spans::{Placement, SourceSpan};
use super::surroundings::{Found, Objection, ScanOptions, Surroundings};
use super::{Cursor, DecodeOptions, Repair, RepairKind, Violation};
use crate::schema::{Class, Handle};

/// How far apart the checkpoints are, once a reply is longer than `max_prose`.
const CHECKPOINT_STEP: usize = 16 << 10;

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

    /// Whether a reply of `len` bytes may be read.
    #[inline]
    pub fn admit(&mut self, len: usize) -> Result<(), DecodeError> {
        if len > self.parser.options.max_bytes || matches!(self.phase, Phase::Refused(_)) {
            let most = self.parser.options.max_bytes;
            return Err(self.refuse(DecodeErrorKind::TooLarge, || {
                format!("the reply is longer than {most} bytes, the limit `max_bytes`")
            }));
        }
        Ok(())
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

    #[cold]
    fn pass_checkpoints(&mut self, reply: &str) -> Result<(), DecodeError> {
        let most = self.parser.options.max_prose;
        while reply.len() > self.checkpoint {
            self.read(&reply[..reply.floor_char_boundary(self.checkpoint)], false)?;
            let draft_limit = self.surroundings.reasoning_end().saturating_add(most);
            if self.checkpoint < draft_limit {
                self.checkpoint = draft_limit;
            } else if let Some(error) = self.reason_to_give_up() {
                self.phase = Phase::Refused(error.clone());
                return Err(error);
            } else {
                self.checkpoint += CHECKPOINT_STEP;
            }
        }
        Ok(())
    }

    /// Why the reply fails, now that it has run on too long to be waited for as a draft.
    fn reason_to_give_up(&self) -> Option<DecodeError> {
        let most = self.parser.options.max_prose;
        let (kind, cause, violations) = match &self.failure {
            Some(failure) => (failure.kind(), failure.to_string(), Vec::new()),
            None if self.follows_other_schema() => (
                DecodeErrorKind::OtherSchema,
                "the reply follows another schema".into(),
                self.parser.violations.clone(),
            ),
            None if self.surroundings.prose_len() >= most.max(1) => (
                DecodeErrorKind::NotJson,
                "the reply has too much text outside an object".into(),
                Vec::new(),
            ),
            // Wrong values are read to the end, so that the model can be told of them all.
            None => return None,
        };
        let summary =
            format!("{cause}, and it runs on for more than {most} bytes, the limit `max_prose`");
        Some(DecodeError::new(kind, summary).with(violations))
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

    #[cold]
    fn refuse(&mut self, kind: DecodeErrorKind, summary: impl FnOnce() -> String) -> DecodeError {
        if let Phase::Refused(earlier) = &self.phase {
            return earlier.clone();
        }
        let error = DecodeError::new(kind, summary());
        self.phase = Phase::Refused(error.clone());
        error
    }

    fn refuse_for(&mut self, stop: Stop) -> DecodeError {
        let DecodeOptions {
            max_depth,
            max_whitespace,
            ..
        } = self.parser.options;
        match stop {
            Stop::TooDeep => self.refuse(DecodeErrorKind::TooDeep, || {
                format!("the reply nests deeper than {max_depth} levels, the limit `max_depth`")
            }),
            _ => self.refuse(DecodeErrorKind::EndlessWhitespace, || {
                format!(
                    "the reply has more than {max_whitespace} bytes of whitespace in a row, the limit `max_whitespace`"
                )
            }),
        }
    }

    /// Gives the verdict on a reply that has been read to its end.
    pub fn finish(&mut self, reply: &str) -> Result<(), DecodeError> {
        if let Phase::Refused(error) = &self.phase {
            return Err(error.clone());
        }
        let is_closed = matches!(self.phase, Phase::OutsideValue)
            && self.failure.is_none()
            && self.parser.faults == 0;
        let is_plain = is_closed
            && self.surroundings.is_bare(reply)
            && (self.parser.options.repairs || self.repairs().is_empty());
        let verdict = if is_plain { Ok(()) } else { self.judge(reply) };
        if self.root.needs_source {
            self.place_spans(reply);
        }
        verdict
    }

    /// Decides where each value lies in the source, now that all its neighbours are known.
    #[inline(never)]
    fn place_spans(&mut self, reply: &str) {
        let DecodeOptions {
            source: Some(source),
            source_offset,
            ..
        } = &self.parser.options
        else {
            return;
        };
        let placement = Placement::of(
            self.root.value_plan(),
            self.cursor(reply),
            source,
            *source_offset,
        );
        self.spans = placement.settle(&mut self.parser.tree);
    }

    /// The verdict on any reply but a valid object with nothing around it.
    fn judge(&mut self, reply: &str) -> Result<(), DecodeError> {
        // What looked like the start of a mark, such as a last `<thi`, is now known to be prose.
        self.read(reply, true)?;
        let is_unfinished =
            !matches!(self.phase, Phase::OutsideValue) || self.surroundings.is_reasoning();
        let (kind, summary) = match (&self.failure, self.answer) {
            (_, None) if serde_json::from_str::<serde::de::IgnoredAny>(reply).is_ok() => (
                DecodeErrorKind::OtherSchema,
                "the reply is a bare list or scalar, where the schema asks for an object",
            ),
            (Some(error), _) => return Err(error.clone()),
            _ if is_unfinished && self.follows_other_schema() => return Err(self.wrong_answer()),
            _ if is_unfinished => (
                DecodeErrorKind::CutOff,
                "the reply is cut off: it ends before its object is complete",
            ),
            (_, Some(_)) => return self.judge_answer(reply),
            _ if self.surroundings.has_prose(reply) => (
                DecodeErrorKind::NotJson,
                "the reply is not JSON: it holds no object",
            ),
            _ => (DecodeErrorKind::Empty, "the reply is empty"),
        };
        Err(DecodeError::new(kind, summary))
    }

    /// The verdict on a complete answer, in the light of the text around it.
    fn judge_answer(&mut self, reply: &str) -> Result<(), DecodeError> {
        let mut repairs = std::mem::take(&mut self.parser.repairs);
        let verdict = self.judge_after(reply, &mut repairs);
        self.parser.repairs = repairs;
        // An object that an unescaped quote has ended early lacks fields, but that is not the cause.
        verdict?;
        if !self.parser.options.repairs && !self.repairs().is_empty() {
            return Err(DecodeError::new(DecodeErrorKind::NotJson, REPAIRS_ARE_OFF));
        }
        if self.parser.faults > 0 {
            return Err(self.wrong_answer());
        }
        if let Some(omission) = self
            .surroundings
            .lost_key(reply, self.parser.omissions.all())
        {
            let message = "expected a value or null, found that it is missing while the text around the object speaks of it";
            return Err(DecodeError::wrong_values(vec![Violation::new(
                omission.path.clone(),
                message,
            )]));
        }
        Ok(())
    }

    fn judge_after(&self, reply: &str, repairs: &mut Repairs) -> Result<(), Objection> {
        self.surroundings.judge_after(
            reply,
            self.parser
                .cursor(reply, self.answer.map(|answer| answer.slot)),
            repairs,
        )
    }

    /// The JSON of what can be trusted in a reply that has failed or was cut off.
    #[cfg(feature = "__client")]
    pub fn finished_parts(&self, reply: &str) -> Option<String> {
        // After a syntax error, any string before it may have been ended by a quote that was not escaped.
        if self.failure.is_some() || matches!(self.phase, Phase::InRepeat(_)) {
            return None;
        }
        let answer = self.cursor(reply);
        let is_open =
            matches!(self.phase, Phase::InAnswer) || answer.status() == super::tree::Status::Open;
        // Reasoning that was left open may have been about to take the answer back.
        if !is_open
            && (self.surroundings.is_reasoning()
                || self.judge_after(reply, &mut Repairs::default()).is_err())
        {
            return None;
        }
        let doubtful = self.parser.last_string().filter(|_| is_open);
        Some(super::written::Written::finished(answer, doubtful)?.json())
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

    fn wrong_answer(&self) -> DecodeError {
        let (known, fields) = self.known_keys();
        let unknown_keys = self.parser.unknown_keys;
        let is_incomplete = known < fields;
        let violations = self.parser.violations.clone();
        if is_incomplete && (known == 0 || unknown_keys.count > known)
            || unknown_keys.echo_schema && (is_incomplete || unknown_keys.count > 1)
        {
            DecodeError::new(
                DecodeErrorKind::OtherSchema,
                "the reply follows another schema",
            )
            .with(violations)
        } else {
            DecodeError::wrong_values(violations)
        }
    }

    /// How many fields of the outermost object have a value, and how many it has.
    fn known_keys(&self) -> (usize, usize) {
        match self.answer {
            Some(Outermost {
                is_bare_list: true, ..
            }) => (1, 1),
            Some(Outermost { slot, .. }) => self.parser.known_keys(slot),
            None => (0, 1),
        }
    }

    /// Whether the object has plainly followed another schema.
    fn follows_other_schema(&self) -> bool {
        let unknown_keys = self.parser.unknown_keys;
        unknown_keys.count > 0 && (unknown_keys.echo_schema || self.known_keys().0 == 0)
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

impl From<Objection> for DecodeError {
    fn from(objection: Objection) -> Self {
        Self::new(objection.kind, objection.summary)
    }
}
