//! What the pieces of one attempt amount to.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::failure::{Blame, Failure};
use super::kind::ErrorKind;
use super::piece::Piece;
use super::report::Usage;
use super::row_retry::RowRetry;
use super::setup::Setup;
use crate::decode::{DecodeError, DecodeErrorKind, UntypedDecoder};
use crate::schema::printable;

/// Reasoning is not kept, so this limit only ends a loop that comes too fast for any timeout.
const MOST_REASONING_BYTES: usize = 16 << 20;
const MOST_NAME_CHARACTERS: usize = 120;

pub(super) struct Transcript {
    pub decoder: UntypedDecoder,
    /// It is set for as long as the decoder holds corrections, and not a value of the caller's type.
    pub row_retry: Option<Arc<RowRetry>>,
    /// The corrections as they came, once the decoder holds the mended reply.
    pub corrections: Option<String>,
    pub status: Option<u16>,
    pub id: Option<String>,
    pub model: Option<String>,
    pub provider: Option<String>,
    pub usage: Option<Usage>,
    pub cost: Option<f64>,
    pub finish_reason: Option<String>,
    pub has_end_mark: bool,
    pub parsed_files: Vec<String>,
    /// The answer has begun.
    pub has_content: bool,
    /// A reason to stop reading, from the server or from the decoder.
    pub failure: Option<Failure>,
    bad_finish: Option<Failure>,
    error_body: String,
    refusal: String,
    reasoning_bytes: usize,
    /// Set if a tool's call carries the answer.
    calls: Option<Calls>,
    /// How many more bytes may be kept outside the decoder.
    bytes_left: usize,
}

/// The calls of the one tool that the model was given.
#[derive(Default)]
struct Calls {
    tool: String,
    /// The index of the call that is decoded as it arrives.
    first: Option<usize>,
    /// The first call's latest piece was `{}`, with which some servers open or close every call.
    has_placeholder: bool,
    later: BTreeMap<usize, String>,
    /// Text outside any call, which is the answer only if no call comes.
    text_outside_calls: String,
}

impl Transcript {
    pub fn new(setup: &Setup, row_retry: Option<Arc<RowRetry>>) -> Self {
        let output = row_retry
            .as_ref()
            .map_or(&setup.output, |row_retry| &row_retry.schema);
        Self {
            decoder: UntypedDecoder::new(&output.handle, &setup.decoding),
            row_retry,
            corrections: None,
            status: None,
            id: None,
            model: None,
            provider: None,
            usage: None,
            cost: None,
            finish_reason: None,
            has_end_mark: false,
            parsed_files: Vec::new(),
            has_content: false,
            failure: None,
            bad_finish: None,
            error_body: String::new(),
            refusal: String::new(),
            reasoning_bytes: 0,
            calls: setup.tool.clone().map(|tool| Calls {
                tool,
                ..Calls::default()
            }),
            bytes_left: setup.decoding.max_bytes,
        }
    }

    pub fn absorb(&mut self, piece: Piece<'_>) {
        // A router may change providers until the first token, so until then the latest name counts.
        let has_content = self.has_content;
        let name = |known: &mut Option<String>, name: &str| {
            if known
                .as_deref()
                .is_none_or(|known| !has_content && known != name)
            {
                *known = Some(printable(name, MOST_NAME_CHARACTERS));
            }
        };
        match piece {
            Piece::Text(text) => match &mut self.calls {
                None => self.decode(text),
                // In tool mode, text is held back until it is known whether a call comes.
                Some(calls) => {
                    calls.text_outside_calls += text;
                    self.count_kept_bytes(text.len());
                }
            },
            Piece::Status(status) => self.status = Some(status),
            Piece::Id(id) => name(&mut self.id, id),
            Piece::Model(model) => name(&mut self.model, model),
            Piece::Provider(provider) => name(&mut self.provider, provider),
            Piece::ToolCall {
                index,
                name,
                arguments,
            } => self.absorb_call(index, name, arguments),
            Piece::Reasoning(text) | Piece::OtherOutput(text) => {
                self.reasoning_bytes += text.len();
                if self.reasoning_bytes > MOST_REASONING_BYTES {
                    self.fail(Failure::new(
                        ErrorKind::ReplyTooLarge,
                        "the reasoning is longer than 16 MiB",
                    ));
                }
            }
            Piece::Refusal(text) => {
                self.refusal += text;
                self.count_kept_bytes(text.len());
            }
            Piece::ParsedFile(json) => {
                self.parsed_files.push(json.to_owned());
                // The overhead counts too, so that endless tiny files also reach the limit.
                self.count_kept_bytes(json.len() + size_of::<String>());
            }
            Piece::Usage(usage) => self.usage = Some(usage),
            Piece::Cost(cost) => self.cost = Some(cost),
            Piece::Finish { word, failure } => {
                self.finish_reason
                    .get_or_insert_with(|| printable(word, 40));
                // Of a router's vague `error` and its provider's `MAX_TOKENS`, the second says more.
                self.bad_finish
                    .take_if(|known| known.blame != Blame::Request && failure.is_some());
                self.bad_finish = self.bad_finish.take().or(failure);
            }
            Piece::EndMark => self.has_end_mark = true,
            Piece::Failed { failure, body } => {
                // The first failure is the one that is reported, so its body is the one to keep.
                if self.failure.is_none() {
                    body.clone_into(&mut self.error_body);
                }
                self.fail(failure);
            }
        }
    }

    fn absorb_call(&mut self, index: usize, name: Option<&str>, arguments: &str) {
        let Some(calls) = &mut self.calls else { return };
        // Some servers put a namespace before the name, as in `functions.Invoice`.
        if name.is_some_and(|name| name.rsplit(['.', ':']).next() != Some(&calls.tool)) {
            return self.fail(Failure::new(
                ErrorKind::SchemaIgnored,
                "the model called a tool that it was not given",
            ));
        }
        let is_first = *calls.first.get_or_insert(index) == index;
        if arguments.is_empty() {
            return;
        }
        // Pieces of several calls may be interleaved, so later calls wait until the end.
        if !is_first {
            *calls.later.entry(index).or_default() += arguments;
            self.count_kept_bytes(arguments.len() + size_of::<String>());
            return;
        }
        // Some servers send `{}`, then `{"a":1}`, then `{}`. A `{}` is therefore held back until
        // the next piece shows whether it belongs to the answer, as in `{"a":`, `{}`, `}`.
        let is_placeholder = if self.has_content {
            arguments == "{}"
        } else {
            is_empty_object(arguments)
        };
        // In the middle of the arguments, it was an empty object of the answer after all.
        if std::mem::replace(&mut calls.has_placeholder, is_placeholder) && self.has_content {
            self.decode("{}");
        }
        if !is_placeholder {
            self.decode(arguments);
        }
    }

    fn decode(&mut self, text: &str) {
        match self.decoder.push(text) {
            Ok(()) => self.has_content = self.has_content || !text.trim_start().is_empty(),
            Err(error) => self.fail(Failure::of_reply(error)),
        }
    }

    /// Counts bytes that are kept outside the decoder against the limit on a reply.
    fn count_kept_bytes(&mut self, bytes: usize) {
        match self.bytes_left.checked_sub(bytes) {
            Some(bytes_left) => self.bytes_left = bytes_left,
            None => self.fail(Failure::new(
                ErrorKind::ReplyTooLarge,
                "the reply is longer than `max_bytes`",
            )),
        }
    }

    fn fail(&mut self, failure: Failure) {
        self.failure.get_or_insert(failure);
    }

    /// The model's text, if it has said anything.
    pub fn reply(&self) -> Option<&str> {
        let text_outside_calls = self
            .calls
            .as_ref()
            .map_or("", |calls| &calls.text_outside_calls);
        [
            self.corrections.as_deref().unwrap_or(self.decoder.reply()),
            &self.refusal,
            text_outside_calls,
        ]
        .into_iter()
        .find(|text| !text.is_empty())
    }

    pub fn error_body(&self) -> &str {
        &self.error_body
    }

    /// The verdict on an attempt that is over. `interruption` is why it ended before its body did.
    pub fn conclude(
        &mut self,
        interruption: Option<Failure>,
        setup: &Setup,
    ) -> Result<(), Failure> {
        // A refusal often comes with a plain `stop`, and outweighs whatever else was said.
        if !self.refusal.is_empty()
            && self
                .failure
                .as_ref()
                .is_none_or(|failure| failure.kind != ErrorKind::ReplyTooLarge)
        {
            return Err(Failure::new(
                ErrorKind::Refusal,
                "the model declined to answer",
            ));
        }
        // An error after a cut-off or a filter is only its consequence.
        if let Some(mut failure) = self
            .bad_finish
            .take_if(|failure| failure.blame == Blame::Request)
        {
            if failure.kind == ErrorKind::TokenLimit
                && self.reasoning_bytes > 0
                && !self.has_content
            {
                failure.cause += " while it was still reasoning";
            }
            return Err(failure);
        }
        if let Some(failure) = self.failure.take().or(self.bad_finish.take()) {
            return Err(failure);
        }
        // Once the server has said that the reply is over, an interruption loses only the usage.
        if self.finish_reason.is_none() && (setup.needs_finish_reason || !self.has_end_mark) {
            // Text without any sign of its end may be whole JSON and still lack the rest.
            let unmarked = self
                .reply()
                .map(|_| Failure::cut_off("no finish reason came"));
            interruption.or(unmarked).map_or(Ok(()), Err)?;
        }
        let verdict = self.finish();
        self.mend(verdict, setup).map_err(|error| match error.kind() {
            DecodeErrorKind::Empty if self.reasoning_bytes > 0 => Failure::new(
                ErrorKind::EmptyReply,
                "the reply has only reasoning, which may be a draft and is never taken as the answer",
            ),
            _ => Failure::of_reply(error),
        })
    }

    /// Puts corrections in their places, and gives the verdict on the whole value.
    fn mend(&mut self, verdict: Result<(), DecodeError>, setup: &Setup) -> Result<(), DecodeError> {
        let Some(row_retry) = &self.row_retry else {
            return verdict;
        };
        let mended = row_retry.rows.mended(&self.decoder, &verdict);
        // A model may give the whole answer again in spite of what it was asked, and that is as good.
        let reply = mended.as_deref().unwrap_or(self.decoder.reply());
        let (whole, verdict) =
            UntypedDecoder::of_whole(&setup.output.handle, reply, &setup.decoding);
        if let (None, Err(error)) = (&mended, &verdict)
            && error.kind() == DecodeErrorKind::OtherSchema
        {
            // The decoder's own words would be about the whole answer, which was not asked for.
            let summary = "the reply is neither corrections to the rows that were asked for, nor a whole answer";
            return Err(DecodeError::new(DecodeErrorKind::OtherSchema, summary));
        }
        self.corrections = Some(
            std::mem::replace(&mut self.decoder, whole)
                .reply()
                .to_owned(),
        );
        self.row_retry = None;
        verdict
    }

    fn finish(&mut self) -> Result<(), DecodeError> {
        let Some(calls) = &self.calls else {
            return self.decoder.finish();
        };
        // If no call came, the model has answered in text. If the only piece of its call was `{}`,
        // that was no placeholder but the whole answer.
        if calls.first.is_none() {
            self.decoder.push(&calls.text_outside_calls)?;
        } else if calls.has_placeholder && !self.has_content && calls.later.is_empty() {
            self.decoder.push("{}")?;
        }
        // The first call must be whole, or the next could be read as the rest of it.
        if self.has_content && !calls.later.is_empty() {
            self.decoder.finish()?;
        }
        // The decoder takes a second call only if it says the same.
        calls
            .later
            .values()
            .try_for_each(|arguments| self.decoder.push(arguments))?;
        self.decoder.finish()
    }
}

fn is_empty_object(json: &str) -> bool {
    json.trim()
        .strip_prefix('{')
        .is_some_and(|rest| rest.trim_start() == "}")
}
