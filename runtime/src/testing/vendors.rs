//! Writes a reply out as Anthropic, Gemini or Ollama would. Each has a form; the order of events is common.

use std::time::Duration;

use serde_json::{Value, json};

use super::body::{Origin, Tail};
use super::reply::{Ending, ErrorPlace};
use super::{Received, Reply};

/// Stands for a tool's arguments, which are put in as text so that their order and their digits stay.
pub(super) const ARGUMENTS: &str = "\0arguments\0";
pub(super) const ERROR_MESSAGE: &str = "Provider returned error";

/// What the model says in one reply, and what that counts as.
pub(super) struct ModelOutput<'a> {
    pub id: &'a str,
    pub model: &'a str,
    pub reasoning: &'a str,
    pub text: &'a str,
    /// Set if `text` is the arguments of a call to this tool.
    pub tool: Option<&'a str>,
    pub prompt_tokens: usize,
    pub reasoning_tokens: usize,
    pub text_tokens: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Stop<'a> {
    Done,
    TokenLimit,
    Declined,
    /// The script gives the vendor's own word.
    Named(&'a str),
}

/// One vendor's JSON.
pub(super) trait VendorFormat {
    const STREAM_TYPE: &'static str = "text/event-stream";
    const KEEP_ALIVE: &'static str = "\n";
    /// Whether a tool's arguments come as pieces of text, and not as one object.
    const STREAMS_ARGUMENTS: bool = false;

    /// An event as it is in a stream.
    fn frame(event: &Value) -> String;
    fn whole(output: &ModelOutput<'_>, stop: Stop<'_>) -> Value;
    /// What comes before any reasoning.
    fn start(_: &ModelOutput<'_>) -> Vec<Value> {
        Vec::new()
    }
    fn reasoning(output: &ModelOutput<'_>, piece: &str) -> Value;
    /// What comes between the reasoning and the answer.
    fn start_answer(_: &ModelOutput<'_>) -> Vec<Value> {
        Vec::new()
    }
    fn answer(output: &ModelOutput<'_>, piece: &str) -> Value;
    fn end(output: &ModelOutput<'_>, stop: Stop<'_>) -> Vec<Value>;
    fn error(code: u16) -> Value;
}

/// The content type, and the body's pieces with what follows them.
pub(super) fn write<F: VendorFormat>(
    reply: &Reply,
    request: &Received,
    origin: &Origin<'_>,
) -> (&'static str, (Vec<String>, Tail)) {
    let streams = request.streams() && !reply.never_streams;
    let is_object = reply.text.trim_start().starts_with('{')
        && serde_json::from_str::<serde::de::IgnoredAny>(&reply.text).is_ok();
    // Where arguments come as an object, anything else can only be said as text.
    let can_be_call = is_object || (streams && F::STREAMS_ARGUMENTS && !reply.text.is_empty());
    let is_call =
        can_be_call && !reply.never_calls_tool && !matches!(reply.ending, Ending::Refusal);
    let output = ModelOutput {
        id: origin.id,
        model: origin.model,
        reasoning: &reply.reasoning,
        text: &reply.text,
        tool: request.tool().filter(|_| is_call),
        prompt_tokens: request.text.len().div_ceil(4),
        reasoning_tokens: reply.reasoning.len().div_ceil(4),
        text_tokens: reply.text.len().div_ceil(4),
    };
    let (mut pieces, tail) = if streams {
        stream::<F>(reply, &output)
    } else {
        whole::<F>(reply, &output)
    };
    if output.tool.is_some() {
        // In valid JSON, a line break is only ever whitespace, and in a stream it would end the event.
        let mark = json!(ARGUMENTS).to_string();
        let arguments = reply.text.replace(['\r', '\n'], " ");
        pieces
            .iter_mut()
            .for_each(|piece| *piece = piece.replace(&mark, &arguments));
    }
    (
        if streams {
            F::STREAM_TYPE
        } else {
            "application/json"
        },
        (pieces, tail),
    )
}

fn whole<F: VendorFormat>(reply: &Reply, output: &ModelOutput<'_>) -> (Vec<String>, Tail) {
    let body = match &reply.ending {
        Ending::Hang | Ending::Whitespace => {
            return (
                Vec::new(),
                Tail::Repeat("\n".into(), Duration::from_millis(10)),
            );
        }
        Ending::Disconnect => return (Vec::new(), Tail::Disconnect),
        Ending::Silence | Ending::Http { .. } => return (Vec::new(), Tail::End),
        Ending::ErrorInside(code, _) => F::error(*code),
        ending => F::whole(output, Stop::of(ending)),
    };
    (vec![body.to_string()], Tail::End)
}

fn stream<F: VendorFormat>(reply: &Reply, output: &ModelOutput<'_>) -> (Vec<String>, Tail) {
    let mut events = F::start(output);
    events.extend(
        reply
            .split(output.reasoning)
            .iter()
            .map(|piece| F::reasoning(output, piece)),
    );
    events.extend(F::start_answer(output));
    // Gemini and Ollama send a tool's call only once it is whole.
    let is_one_piece = output.tool.is_some() && !F::STREAMS_ARGUMENTS;
    let pieces = if is_one_piece {
        vec![output.text.to_owned()]
    } else {
        reply.split(output.text)
    };
    events.extend(pieces.iter().map(|piece| F::answer(output, piece)));

    let mut tail = Tail::End;
    match &reply.ending {
        Ending::Hang => tail = Tail::Repeat(F::KEEP_ALIVE.into(), Duration::from_millis(10)),
        Ending::Whitespace => {
            let output = ModelOutput {
                tool: output.tool.filter(|_| F::STREAMS_ARGUMENTS),
                ..*output
            };
            tail = Tail::Repeat(
                F::frame(&F::answer(&output, &"\n".repeat(64))),
                Duration::ZERO,
            );
        }
        Ending::Disconnect => tail = Tail::Disconnect,
        Ending::Silence | Ending::Http { .. } => {}
        Ending::ErrorInside(code, place) => {
            // The last event of a normal finish would end the stream, so the error takes its place.
            if *place == ErrorPlace::WithUsage {
                events.extend(F::end(output, Stop::Done));
                events.pop();
            }
            events.push(F::error(*code));
        }
        ending => events.extend(F::end(output, Stop::of(ending))),
    }
    (events.iter().map(F::frame).collect(), tail)
}

impl<'a> Stop<'a> {
    fn of(ending: &'a Ending) -> Self {
        let Ending::Finish(reason, native) = ending else {
            return if matches!(ending, Ending::Refusal) {
                Self::Declined
            } else {
                Self::Done
            };
        };
        match (&**reason, &**native) {
            ("stop" | "tool_calls", "stop" | "tool_calls") => Self::Done,
            ("length", _) => Self::TokenLimit,
            ("content_filter", _) => Self::Declined,
            ("stop" | "tool_calls", word) | (word, "stop") => Self::Named(word),
            // The provider's word may be unknown to the client, and must not hide the failure.
            ("error", _) => Self::Named("error"),
            (_, word) => Self::Named(word),
        }
    }
}
