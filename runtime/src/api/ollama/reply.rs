//! Reads the messages of a reply from `/api/chat`.

use serde::Deserialize;

use super::compatible_api::CompatibleApi;
use super::fit::{CheckedReply, Sent};
use crate::api::chat::reply::ChatReply;
use crate::api::error_context::Revise;
use crate::api::json::{Lazy, read_object};
use crate::api::protocol::ReplyReader;
use crate::api::rounding;
use crate::api::sink::Sink;
use crate::call::adaptation::Adaptations;
use crate::call::failure::Failure;
use crate::call::kind::ErrorKind;
use crate::call::piece::Piece;
use crate::call::report::Usage;

pub(super) struct OllamaReply {
    token_cap: Option<u64>,
    /// How many tool calls have come. Each comes whole.
    calls: usize,
    /// Reads what is not in Ollama's form: errors, and chat completions from a gateway that has only those.
    other: CheckedReply,
    back_to_v1: Adaptations,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Envelope<'a> {
    model: Lazy<'a>,
    message: Lazy<'a>,
    done: Lazy<'a>,
    done_reason: Lazy<'a>,
    prompt_eval_count: Lazy<'a>,
    eval_count: Lazy<'a>,
    error: Lazy<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Turn<'a> {
    content: Lazy<'a>,
    thinking: Lazy<'a>,
    tool_calls: Lazy<'a>,
}

impl ReplyReader for OllamaReply {
    fn read(&mut self, json: &str, sink: &mut Sink<'_>) -> bool {
        let Some(envelope) = read_object::<Envelope<'_>>(json) else {
            return false;
        };
        let turn = envelope.message.parse::<Turn<'_>>();
        // Every message of Ollama's own has one of the two.
        if turn.is_none() && envelope.done.json().is_none() {
            return self.other.read(json, sink);
        }
        envelope
            .model
            .text()
            .inspect(|model| sink.put(Piece::Model(model)));
        if !envelope.error.is_blank() {
            sink.error(json);
        }
        if !turn.map_or(envelope.message.is_blank(), |turn| {
            self.read_turn(&turn, sink)
        }) {
            sink.fail_on_unreadable_content();
        }
        if envelope.done.parse() == Some(true) {
            self.read_ending(&envelope, sink);
        }
        true
    }

    fn revise(&self) -> Revise {
        if self.back_to_v1 == Adaptations::NONE {
            advise
        } else {
            advise_or_go_back
        }
    }
}

/// Says how the context is raised, since it is far shorter by default than the model allows.
fn advise(failure: &mut Failure, _: u16, _: bool) {
    if failure.kind == ErrorKind::ContextTooLong {
        failure.cause = "the prompt does not fit Ollama's context, which `extra_field(\"num_ctx\", tokens)` or the \
                         server's OLLAMA_CONTEXT_LENGTH raises"
            .into();
    }
}

/// The same request has been answered on `/v1`, so these can only mean that a proxy hides `/api/chat`.
fn advise_or_go_back(failure: &mut Failure, status: u16, is_json: bool) {
    advise(failure, status, is_json);
    // A 200 that is not JSON is the page that a web app gives for any path.
    if matches!(status, 300..=399 | 401 | 403..=405 | 410 | 501) || (status == 200 && !is_json) {
        failure.adaptation = super::fit::BACK_TO_V1;
    }
}

impl OllamaReply {
    pub fn new(token_cap: Option<u64>, sent: Sent, back_to_v1: Adaptations) -> Self {
        let other = CheckedReply {
            reply: Box::new(ChatReply::default()),
            compatible_api: CompatibleApi::Chat,
            sent,
            back_to_v1,
        };
        Self {
            token_cap,
            calls: 0,
            other,
            back_to_v1,
        }
    }

    /// `false` if a part of it cannot be read.
    fn read_turn(&mut self, turn: &Turn<'_>, sink: &mut Sink<'_>) -> bool {
        if let Some(text) = turn.thinking.text() {
            sink.put(Piece::Reasoning(&text));
        }
        let mut is_read = true;
        match turn.content.text() {
            Some(text) => sink.put(Piece::Text(&text)),
            None => is_read = turn.content.is_blank(),
        }
        turn.tool_calls.each_item(|call| {
            let function = call.field("function");
            let name = function.field("name").text();
            let arguments = function.field("arguments");
            let Some(arguments) = arguments.text().or(arguments.json().map(Into::into)) else {
                is_read = false;
                return;
            };
            // Ollama has parsed the arguments and written them anew, with every number as a float.
            rounding::check("Ollama", &arguments, sink);
            sink.put(Piece::ToolCall {
                index: self.calls,
                name: name.as_deref(),
                arguments: &arguments,
            });
            self.calls += 1;
        });
        is_read
    }

    fn read_ending(&self, envelope: &Envelope<'_>, sink: &mut Sink<'_>) {
        let prompt = envelope.prompt_eval_count.parse();
        let completion = envelope.eval_count.parse();
        // Ollama leaves out a count of zero.
        let prompt_tokens = prompt.unwrap_or(0);
        let completion_tokens = completion.unwrap_or(0);
        if prompt.or(completion).is_some() {
            sink.put(Piece::Usage(Usage {
                prompt_tokens,
                completion_tokens,
                ..Usage::default()
            }));
        }
        match envelope.done_reason.text().as_deref() {
            // A full context has the same word as the cap, and another remedy.
            Some(word @ "length") if self.token_cap.is_none_or(|cap| completion_tokens < cap) => {
                let cause = "Ollama's context, which `extra_field(\"num_ctx\", tokens)` raises, left no room, so the \
                             reply was cut off";
                sink.put(Piece::Finish {
                    word,
                    failure: Some(Failure::new(ErrorKind::TokenLimit, cause)),
                });
            }
            Some(word) => sink.finish(word),
            // Ollama gives no reason if the generation ended abnormally, so the reply counts as cut off.
            None => return,
        }
        sink.put(Piece::EndMark);
    }
}
