//! Takes a reply from its first byte to a verdict, for any type.

use super::error::{DecodeError, DecodeErrorKind as Kind};
use super::parser::{Parser, Stop};
use super::plan::Root;
use super::surroundings::{Found, Surroundings};
use super::tree::Cursor;
use super::{DecodeOptions, Repair, RepairKind};
use crate::schema::Shape;

pub(super) struct Engine {
    root: &'static Root,
    parser: Parser,
    surroundings: Surroundings,
    phase: Phase,
    /// The slot of the first object.
    answer: Option<usize>,
    /// The first object in canonical form, once there is a second to compare it with.
    canonical_answer: Option<String>,
    /// Why the reply fails, and from which byte that was plain. A closing think tag can still
    /// show that it was only a draft.
    failure: Option<(DecodeError, usize)>,
    restarts: usize,
}

enum Phase {
    Around,
    InAnswer,
    /// In a later object, which has this slot.
    InRepeat(usize),
    /// A limit was passed, and nothing more is read.
    Refused(DecodeError),
}

impl Engine {
    pub fn new(shape: &'static Shape, options: DecodeOptions, bytes: usize) -> Self {
        let root = Root::of(shape);
        let missing = root.choice_names.iter().find_map(|name| options.choices.list(name).err());
        Self {
            root,
            parser: Parser::new(options, bytes),
            surroundings: Surroundings::default(),
            phase: missing.map_or(Phase::Around, |error| {
                Phase::Refused(DecodeError::new(Kind::MissingChoices, error.to_string()))
            }),
            answer: None,
            canonical_answer: None,
            failure: None,
            restarts: 0,
        }
    }

    /// Whether a reply of `len` bytes may be read.
    #[inline]
    pub fn admit(&mut self, len: usize) -> Result<(), DecodeError> {
        if len > self.parser.options.max_bytes || matches!(self.phase, Phase::Refused(_)) {
            let most = self.parser.options.max_bytes;
            return Err(
                self.refuse(Kind::TooLarge, || format!("the reply is longer than {most} bytes, the limit `max_bytes`"))
            );
        }
        Ok(())
    }

    /// Like [`Self::advance`], where `piece` is all that is new in `reply`.
    #[inline(always)]
    pub fn advance_by(&mut self, reply: &str, piece: &str) -> Result<(), DecodeError> {
        if matches!(self.phase, Phase::InAnswer) && self.parser.lengthen_string(piece, reply.len()) {
            return Ok(());
        }
        self.advance(reply)
    }

    /// Reads what is new in `reply`, which must begin with the text of the last call.
    #[inline]
    pub fn advance(&mut self, reply: &str) -> Result<(), DecodeError> {
        let stop = match self.phase {
            Phase::InAnswer | Phase::InRepeat(_) => match self.parser.run(reply) {
                Stop::Starved => return Ok(()),
                stop => Some(stop),
            },
            _ => None,
        };
        self.advance_from(reply, stop)
    }

    fn advance_from(&mut self, reply: &str, mut stop: Option<Stop>) -> Result<(), DecodeError> {
        loop {
            match stop.take() {
                Some(Stop::Starved) => return Ok(()),
                Some(stop) => self.leave_object(reply, stop)?,
                None => {}
            }
            match self.surroundings.next(reply, self.parser.options.max_whitespace) {
                Some(found) => self.note(found)?,
                None => return Ok(()),
            }
            if !matches!(self.phase, Phase::Around) {
                stop = Some(self.parser.run(reply));
            }
        }
    }

    fn note(&mut self, found: Found) -> Result<(), DecodeError> {
        let (at, repairs) = (self.surroundings.at, self.parser.options.repairs);
        match found {
            Found::EndlessWhitespace => return Err(self.refuse_for(Stop::EndlessWhitespace)),
            Found::EndOfDraft if repairs => {
                self.restarts += usize::from(self.answer.is_some());
                self.parser = Parser::new(self.parser.options.clone(), 0);
                (self.answer, self.canonical_answer, self.failure) = (None, None, None);
                self.parser.repairs.record(RepairKind::ThinkBlock, String::new);
            }
            _ if self.failure.is_some() => {}
            Found::Answer(start) if self.answer.is_none() => {
                self.answer = Some(self.parser.begin(self.root.plan, start));
                self.phase = Phase::InAnswer;
            }
            // Against a faulty first object there is nothing to compare, and its violations say more.
            Found::Answer(_) if repairs && self.parser.faults > 0 => self.failure = Some((self.wrong_answer(), at)),
            Found::Answer(start) if repairs => self.phase = Phase::InRepeat(self.parser.begin(self.root.plan, start)),
            Found::Extra(kind) if repairs => self.parser.repairs.record(kind, String::new),
            Found::ListItem => {
                self.fail(Kind::OtherSchema, "the reply is a list, where the schema asks for an object", at)
            }
            Found::BrokenJson => self.fail_syntax(at - 1),
            Found::Answer(_) | Found::Extra(_) | Found::EndOfDraft => {
                self.fail(Kind::NotJson, "the reply has text outside a JSON object, and repairs are off", at);
            }
        }
        Ok(())
    }

    fn leave_object(&mut self, reply: &str, stop: Stop) -> Result<(), DecodeError> {
        let at = self.parser.at;
        match (stop, std::mem::replace(&mut self.phase, Phase::Around)) {
            (Stop::Closed, Phase::InAnswer) => {}
            (Stop::Syntax, Phase::InAnswer) => self.fail_syntax(at),
            (Stop::Closed, Phase::InRepeat(slot)) if self.repeats_answer(reply, slot) => {
                self.parser.discard(slot);
                self.parser.repairs.record(RepairKind::RepeatedObject, String::new);
            }
            (Stop::Closed | Stop::Syntax, _) => {
                self.fail(Kind::Conflicting, "the reply holds two different objects", at)
            }
            _ => return Err(self.refuse_for(stop)),
        }
        self.surroundings.resume(at);
        Ok(())
    }

    fn repeats_answer(&mut self, reply: &str, slot: usize) -> bool {
        let canonical = |slot: usize| self.parser.cursor(reply, Some(slot)).canonical();
        self.parser.faults == 0
            && self.answer.is_some_and(|answer| {
                *self.canonical_answer.get_or_insert_with(|| canonical(answer)) == canonical(slot)
            })
    }

    fn fail(&mut self, kind: Kind, summary: &str, at: usize) {
        self.failure = Some((DecodeError::new(kind, summary), at));
    }

    fn fail_syntax(&mut self, at: usize) {
        self.fail(Kind::NotJson, &format!("the reply is not valid JSON: it goes wrong at byte {at}"), at);
    }

    #[cold]
    fn refuse(&mut self, kind: Kind, summary: impl FnOnce() -> String) -> DecodeError {
        if let Phase::Refused(earlier) = &self.phase {
            return earlier.clone();
        }
        let error = DecodeError::new(kind, summary());
        self.phase = Phase::Refused(error.clone());
        error
    }

    fn refuse_for(&mut self, stop: Stop) -> DecodeError {
        let DecodeOptions { max_depth, max_whitespace, .. } = self.parser.options;
        match stop {
            Stop::TooDeep => self.refuse(Kind::TooDeep, || {
                format!("the reply nests deeper than {max_depth} levels, the limit `max_depth`")
            }),
            Stop::EndlessWhitespace => self.refuse(Kind::EndlessWhitespace, || {
                format!(
                    "the reply has more than {max_whitespace} bytes of whitespace in a row, the limit `max_whitespace`"
                )
            }),
            _ => self.refuse(Kind::TooLarge, || "the reply is too large: it has over four billion values".into()),
        }
    }

    /// Gives the verdict on a reply that has been read to its end.
    pub fn finish(&mut self, reply: &str) -> Result<(), DecodeError> {
        if let Phase::Refused(error) = &self.phase {
            return Err(error.clone());
        }
        if let Some(found) = self.surroundings.unfinished_tag() {
            self.note(found)?;
        }
        let is_unfinished =
            !matches!(self.phase, Phase::Around) || self.surroundings.is_thinking || self.surroundings.is_mid_opening();
        let (kind, summary) = match (&self.failure, self.answer) {
            (_, None) if serde_json::from_str::<serde::de::IgnoredAny>(reply).is_ok() => {
                (Kind::OtherSchema, "the reply is a bare list or scalar, where the schema asks for an object")
            }
            (Some((error, _)), _) => return Err(error.clone()),
            _ if is_unfinished && self.strayed_at().is_some() => return Err(self.wrong_answer()),
            _ if is_unfinished => (Kind::CutOff, "the reply is cut off: it ends before its object is complete"),
            (_, Some(_)) if self.parser.faults > 0 => return Err(self.wrong_answer()),
            (_, Some(_)) => return Ok(()),
            _ if self.surroundings.has_content => (Kind::NotJson, "the reply is not JSON: it holds no object"),
            _ => (Kind::Empty, "the reply is empty"),
        };
        Err(DecodeError::new(kind, summary))
    }

    fn wrong_answer(&self) -> DecodeError {
        let (known, fields) = self.known_keys();
        let strangers = self.parser.strangers;
        let is_incomplete = known < fields;
        let violations = self.parser.violations.clone();
        if is_incomplete && (known == 0 || strangers.count > known)
            || strangers.echo_schema && (is_incomplete || strangers.count > 1)
        {
            DecodeError::new(Kind::OtherSchema, "the reply follows another schema").with(violations)
        } else {
            DecodeError::wrong_values(violations)
        }
    }

    /// How many fields of the outermost object have a value, and how many it has.
    fn known_keys(&self) -> (usize, usize) {
        self.answer.map_or((0, 1), |slot| self.parser.known_keys(slot))
    }

    /// The byte from which the object has plainly followed another schema.
    fn strayed_at(&self) -> Option<usize> {
        let strangers = self.parser.strangers;
        (strangers.count > 0 && (strangers.echo_schema || self.known_keys().0 == 0)).then_some(strangers.first_at)
    }

    /// The byte from which it has been plain that asking for corrections would be of no use.
    #[cfg(feature = "client")]
    pub fn hopeless_since(&self) -> Option<usize> {
        self.strayed_at().or(self.failure.as_ref().map(|&(_, at)| at))
    }

    #[inline]
    pub fn cursor<'a>(&'a self, reply: &'a str) -> Cursor<'a> {
        let root = self.parser.cursor(reply, self.answer);
        if self.root.is_carried { root.member(0) } else { root }
    }

    pub fn repairs(&self) -> &[Repair] {
        &self.parser.repairs.0
    }

    pub fn restarts(&self) -> usize {
        self.restarts
    }
}
