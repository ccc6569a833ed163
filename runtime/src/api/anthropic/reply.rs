//! Reads a whole message, or the events of a streamed one.
//!
//! An event is told by its fields rather than its type, which some servers give only as the event's name.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::api::finish;
use crate::api::joiner::SurrogateJoiner;
use crate::api::json::{Lazy, read_object};
use crate::api::protocol::ReplyReader;
use crate::api::sink::Sink;
use crate::call::piece::Piece;
use crate::call::report::Usage;

/// A real reply has a handful of blocks open at most. This bounds the memory.
const MOST_OPEN_BLOCKS: usize = 256;

#[derive(Default)]
pub(super) struct AnthropicReply {
    /// The blocks other than text that have begun and not ended, by their index.
    open: BTreeMap<usize, Open>,
    has_answer: bool,
    text: SurrogateJoiner,
    arguments: SurrogateJoiner,
    counts: Counts,
}

enum Open {
    /// The input with which a call began. It is a placeholder if any more comes.
    Call { input: Option<String> },
    /// Such as reasoning, or a call of one of the server's own tools.
    Other,
}

/// Each event has only some of these, and each count includes those before it.
#[derive(Default)]
struct Counts {
    uncached: u64,
    written_to_cache: u64,
    read_from_cache: u64,
    output: u64,
    reasoning: u64,
}

/// An event, or a message.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Envelope<'a> {
    r#type: Lazy<'a>,
    index: Lazy<'a>,
    delta: Lazy<'a>,
    content_block: Lazy<'a>,
    message: Lazy<'a>,
    id: Lazy<'a>,
    model: Lazy<'a>,
    content: Lazy<'a>,
    stop_reason: Lazy<'a>,
    stop_details: Lazy<'a>,
    usage: Lazy<'a>,
    error: Lazy<'a>,
    detail: Lazy<'a>,
}

/// A block of content, or a change to a block or to the message.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Block<'a> {
    r#type: Lazy<'a>,
    text: Lazy<'a>,
    thinking: Lazy<'a>,
    name: Lazy<'a>,
    input: Lazy<'a>,
    partial_json: Lazy<'a>,
    stop_reason: Lazy<'a>,
    stop_details: Lazy<'a>,
}

impl ReplyReader for AnthropicReply {
    fn read(&mut self, json: &str, sink: &mut Sink<'_>) -> bool {
        let Some(event) = read_object::<Envelope<'_>>(json) else {
            return false;
        };
        let event_type = event.r#type.text();
        let index = event.index.parse().unwrap_or(0);
        // A gateway's own error may be a bare `message` or `detail`.
        let is_flat_error =
            event_type.is_none() && (event.message.text().is_some() || !event.detail.is_blank());
        if event_type.as_deref() == Some("error")
            || !event.error.is_empty_or_zero()
            || is_flat_error
        {
            sink.error(json);
            return true;
        }
        self.read_usage(event.usage, sink);

        let mut is_read = true;
        // The four branches are a delta, the start of a block, `message_start`, and a whole message
        // that was not streamed.
        if event.delta.json().is_some() {
            is_read = self.read_delta(index, event.delta, sink);
        } else if event.content_block.json().is_some() {
            is_read = self.begin_block(index, event.content_block, sink);
        } else if let Some(message) = event.message.parse::<Envelope<'_>>() {
            self.read_usage(message.usage, sink);
            match event_type.as_deref() {
                // Some servers repeat the whole message at the end.
                Some("message_stop") => {}
                // A gateway has begun again. The two halves would make a reply that no model wrote.
                _ if self.has_answer => is_read = false,
                _ => is_read = self.read_message(&message, sink),
            }
        } else if event.content.json().is_some() || event.stop_reason.json().is_some() {
            is_read = self.read_message(&event, sink);
            sink.put(Piece::EndMark);
        }
        if !is_read {
            sink.fail_on_unreadable_content();
        }
        match event_type.as_deref() {
            Some("content_block_stop") => self.end_block(index, sink),
            Some("message_stop") => {
                self.end_blocks(sink);
                sink.put(Piece::EndMark);
            }
            _ => {}
        }
        true
    }
}

/// The methods that give a `bool` give `false` for content that cannot be read.
impl AnthropicReply {
    fn read_message(&mut self, message: &Envelope<'_>, sink: &mut Sink<'_>) -> bool {
        message.id.text().inspect(|id| sink.put(Piece::Id(id)));
        message
            .model
            .text()
            .inspect(|model| sink.put(Piece::Model(model)));
        let mut is_read = true;
        let mut index = 0;
        let is_list = message.content.each_item(|block| {
            is_read &= self.begin_block(index, block, sink);
            self.end_block(index, sink);
            index += 1;
        });
        // The content may be a plain string in place of a list of blocks.
        is_read &= is_list || self.read_text(message.content, sink);
        self.read_stop(message.stop_reason, message.stop_details, sink);
        is_read
    }

    fn begin_block(&mut self, index: usize, json: Lazy<'_>, sink: &mut Sink<'_>) -> bool {
        let Some(block) = json.parse::<Block<'_>>() else {
            return false;
        };
        self.end_block(index, sink);
        // A new block has ended any earlier one with its index. Text needs no state of its own.
        let open = match block.r#type.text().as_deref() {
            Some("text") | None => return self.read_text(block.text, sink),
            Some("tool_use") => {
                sink.put(Piece::ToolCall {
                    index,
                    name: block.name.text().as_deref(),
                    arguments: "",
                });
                Open::Call {
                    input: block
                        .input
                        .text()
                        .or(block.input.json().map(Into::into))
                        .map(Into::into),
                }
            }
            Some(_) => {
                self.read_other(&block, json, sink);
                Open::Other
            }
        };
        self.open.insert(index, open);
        self.open.len() <= MOST_OPEN_BLOCKS
    }

    fn read_delta(&mut self, index: usize, json: Lazy<'_>, sink: &mut Sink<'_>) -> bool {
        let Some(delta) = json.parse::<Block<'_>>() else {
            return false;
        };
        let is_outside_answer = matches!(self.open.get(&index), Some(Open::Other));
        match delta.r#type.text().as_deref() {
            _ if delta.stop_reason.json().is_some() => {
                self.read_stop(delta.stop_reason, delta.stop_details, sink)
            }
            // Some servers give every block the index 0, and begin only the first.
            Some("text_delta") => return self.read_text(delta.text, sink),
            Some("text") | None if !is_outside_answer && delta.text.json().is_some() => {
                return self.read_text(delta.text, sink);
            }
            _ if !is_outside_answer && delta.partial_json.json().is_some() => {
                return self.read_arguments(index, delta.partial_json, sink);
            }
            // Such as a change to the message that brings only its usage.
            None if delta.thinking.is_blank() => {}
            _ => self.read_other(&delta, json, sink),
        }
        true
    }

    fn read_text(&mut self, text: Lazy<'_>, sink: &mut Sink<'_>) -> bool {
        if matches!(text.json(), None | Some("\"\"")) {
            return true;
        }
        self.has_answer = true;
        self.text
            .text(text)
            .map(|text| sink.put(Piece::Text(&text)))
            .is_some()
    }

    fn read_arguments(&mut self, index: usize, more: Lazy<'_>, sink: &mut Sink<'_>) -> bool {
        let Some(arguments) = self.arguments.text(more) else {
            return false;
        };
        // Real arguments are coming, so the `input` with which the block began was a placeholder.
        if !arguments.is_empty() {
            self.has_answer = true;
            self.open
                .entry(index)
                .and_modify(|open| *open = Open::Call { input: None });
            sink.put(Piece::ToolCall {
                index,
                name: None,
                arguments: &arguments,
            });
        }
        true
    }

    /// Reasoning, its signature, and whatever else is no part of the answer.
    fn read_other(&self, block: &Block<'_>, json: Lazy<'_>, sink: &mut Sink<'_>) {
        match block.thinking.text() {
            Some(text) => sink.put(Piece::Reasoning(&text)),
            // An empty text is no progress.
            None if block.thinking.json().is_some() => {}
            None => sink.put(Piece::OtherOutput(json.json().unwrap_or_default())),
        }
    }

    /// If no arguments followed a call's start, the input with which it began is the whole call.
    fn end_block(&mut self, index: usize, sink: &mut Sink<'_>) {
        if let Some(Open::Call {
            input: Some(arguments),
        }) = self.open.remove(&index)
        {
            sink.put(Piece::ToolCall {
                index,
                name: None,
                arguments: &arguments,
            });
        }
    }

    fn end_blocks(&mut self, sink: &mut Sink<'_>) {
        while let Some(&index) = self.open.keys().next() {
            self.end_block(index, sink);
        }
    }

    fn read_stop(&mut self, reason: Lazy<'_>, details: Lazy<'_>, sink: &mut Sink<'_>) {
        let Some(word) = reason.text() else { return };
        self.end_blocks(sink);
        let explanation = details
            .field("explanation")
            .text()
            .or_else(|| details.field("category").text());
        sink.put(Piece::Finish {
            word: &word,
            failure: finish::explained(&word, explanation),
        });
    }

    fn read_usage(&mut self, usage: Lazy<'_>, sink: &mut Sink<'_>) {
        if usage.is_blank() {
            return;
        }
        let counts = &mut self.counts;
        for (count, given) in [
            (&mut counts.uncached, usage.field("input_tokens")),
            (
                &mut counts.written_to_cache,
                usage.field("cache_creation_input_tokens"),
            ),
            (
                &mut counts.read_from_cache,
                usage.field("cache_read_input_tokens"),
            ),
            (&mut counts.output, usage.field("output_tokens")),
            (
                &mut counts.reasoning,
                usage
                    .field("output_tokens_details")
                    .field("thinking_tokens"),
            ),
        ] {
            // Some servers write 0 for a count that they gave earlier.
            *count = given.parse().filter(|given| *given > 0).unwrap_or(*count);
        }
        // Anthropic's `input_tokens` leaves out the cached tokens, and our count includes them.
        sink.put(Piece::Usage(Usage {
            prompt_tokens: counts
                .uncached
                .saturating_add(counts.written_to_cache)
                .saturating_add(counts.read_from_cache),
            completion_tokens: counts.output,
            reasoning_tokens: counts.reasoning,
            cached_tokens: counts.read_from_cache,
        }));
    }
}
