//! Decides whether a reply that has ended is valid and, if it is not, which error describes it best.

use super::{Engine, Outermost, Phase, REPAIRS_ARE_OFF};
use crate::decode::repair::Repairs;
use crate::decode::spans::Placement;
use crate::decode::surroundings::Objection;
use crate::decode::{DecodeError, DecodeErrorKind, DecodeOptions, Violation};

impl Engine {
    /// Gives the verdict on a reply that has been read to its end.
    pub fn finish(&mut self, reply: &str) -> Result<(), DecodeError> {
        if let Phase::Refused(error) = &self.phase {
            return Err(error.clone());
        }
        let is_closed = matches!(self.phase, Phase::OutsideValue)
            && self.failure.is_none()
            && self.parser.faults == 0;
        // Most replies are one valid object and nothing else, which leaves nothing to judge. A
        // byte-order mark leaves no prose, but is a repair.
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
            // `42` and `[{"n":1}]` are valid JSON, so "not JSON" would mislead the model.
            (_, None) if serde_json::from_str::<serde::de::IgnoredAny>(reply).is_ok() => (
                DecodeErrorKind::OtherSchema,
                "the reply is a bare list or scalar, where the schema asks for an object",
            ),
            (Some(error), _) => return Err(error.clone()),
            // `{"essay":"Once upon` is cut off, but more tokens would not have helped.
            _ if is_unfinished && self.follows_other_schema() => return Err(self.wrong_answer()),
            // Reasoning that is still open counts even after a whole object, as in
            // `{"n":1}<think>Or`, because it may have led to another answer.
            _ if is_unfinished => (
                DecodeErrorKind::CutOff,
                "the reply is cut off: it ends before its object is complete",
            ),
            (_, Some(_)) => return self.judge_answer(reply),
            _ if self.surroundings.has_prose(reply) => (
                DecodeErrorKind::NotJson,
                "the reply is not JSON: it holds no object",
            ),
            // There was only whitespace, reasoning or an end-of-turn token.
            _ => (DecodeErrorKind::Empty, "the reply is empty"),
        };
        Err(DecodeError::new(kind, summary))
    }

    /// The verdict on a complete answer, in the light of the text around it.
    fn judge_answer(&mut self, reply: &str) -> Result<(), DecodeError> {
        // The repairs are moved out so that they can be added to while the parser's tree is
        // borrowed.
        let mut repairs = std::mem::take(&mut self.parser.repairs);
        let verdict = self.judge_after(reply, &mut repairs);
        self.parser.repairs = repairs;
        // The text after the object is judged before the object's own faults. In
        // `{"tracking":"a 5"} pipe","eta":1}`, `eta` is missing, but the cause is the unescaped
        // quote.
        verdict?;
        if !self.parser.options.repairs && !self.repairs().is_empty() {
            return Err(DecodeError::new(DecodeErrorKind::NotJson, REPAIRS_ARE_OFF));
        }
        if self.parser.faults > 0 {
            return Err(self.wrong_answer());
        }
        // A key that is left out normally means `None`. It does not if `{"tracking":"A"}` is
        // followed by "The ETA is three days."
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
        // A limit may have stopped the parser inside the answer, and then only the tree shows that
        // the answer is open.
        let is_open = matches!(self.phase, Phase::InAnswer)
            || answer.status() == crate::decode::tree::Status::Open;
        // Reasoning that was left open may have been about to take the answer back.
        if !is_open
            && (self.surroundings.is_reasoning()
                || self.judge_after(reply, &mut Repairs::default()).is_err())
        {
            return None;
        }
        // In a reply that is cut off after `{"size":"a 5"`, the last quote may be an inch mark.
        let doubtful = self.parser.last_string().filter(|_| is_open);
        Some(crate::decode::written::Written::finished(answer, doubtful)?.json())
    }

    /// The error for an answer with faults. It tells wrong values from an object of another schema.
    pub(super) fn wrong_answer(&self) -> DecodeError {
        let (known, fields) = self.known_keys();
        let unknown_keys = self.parser.unknown_keys;
        let is_incomplete = known < fields;
        let violations = self.parser.violations.clone();
        // The object is of another schema if it lacks fields and has none of ours, or has more
        // unknown keys than known ones. So is an echo of the schema, as in
        // `{"type":"object","properties":{..}}`, unless it has every field and just one extra key.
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
            // A bare list stands for the one field of `{"value": ..}`.
            Some(Outermost {
                is_bare_list: true, ..
            }) => (1, 1),
            Some(Outermost { slot, .. }) => self.parser.known_keys(slot),
            None => (0, 1),
        }
    }

    /// Whether an object that is still open can already be seen to follow another schema: it echoes
    /// the schema itself, or it has only unknown keys.
    pub(super) fn follows_other_schema(&self) -> bool {
        let unknown_keys = self.parser.unknown_keys;
        unknown_keys.count > 0 && (unknown_keys.echo_schema || self.known_keys().0 == 0)
    }
}

impl From<Objection> for DecodeError {
    fn from(objection: Objection) -> Self {
        Self::new(objection.kind, objection.summary)
    }
}
