//! Reads the messages of a chat reply.

use std::borrow::Cow;

use serde::Deserialize;

use super::envelope::{Choice, Chunk, Envelope, ToolCall, Turn};
use crate::api::json::Lazy;
use crate::api::protocol::Dialect;
use crate::api::sink::Sink;
use crate::call::failure::Failure;
use crate::call::kind::ErrorKind;
use crate::call::piece::Piece;
use crate::call::report::Usage;

#[derive(Default)]
pub(crate) struct ChatReply {
    template: Option<Template>,
    /// The ID of the latest tool call, and its number. Some servers give every call the index 0, or none.
    latest_call: (Option<String>, usize),
}

/// All of an event but its content. In a stream, most events differ in nothing else, and comparing
/// bytes is several times cheaper than parsing them again.
struct Template {
    before: String,
    after: String,
}

impl Dialect for ChatReply {
    fn read(&mut self, json: &str, sink: &mut Sink<'_>) -> bool {
        if let Some(content) = self.template.as_ref().and_then(|template| template.content(json)) {
            sink.put(Piece::Text(&content));
            return true;
        }
        // serde would also read a struct from a list.
        let Some(envelope) = serde_json::from_str::<Envelope<'_>>(json).ok().filter(|_| json.starts_with('{')) else {
            return false;
        };
        self.template = Template::of(&envelope, json);

        envelope.id.text().inspect(|id| sink.put(Piece::Id(id)));
        envelope.model.text().inspect(|model| sink.put(Piece::Model(model)));
        envelope.provider.text().inspect(|provider| sink.put(Piece::Provider(provider)));
        read_usage(envelope.usage.or(|| envelope.x_groq.field("usage")), sink);
        let is_flat_error = envelope.choices.is_none() && !(envelope.message.is_blank() && envelope.detail.is_blank());
        if !envelope.error.is_blank() || is_flat_error {
            sink.error(json);
        }
        if let Some(choice) = envelope.choices.and_then(|first| first.0) {
            self.read_choice(choice, sink);
        }
        true
    }
}

impl ChatReply {
    fn read_choice(&mut self, choice: Choice<'_>, sink: &mut Sink<'_>) {
        if let Some(error) = choice.error.json().filter(|_| !choice.error.is_blank()) {
            sink.error(error);
        }
        let is_whole = choice.delta.is_none() && choice.message.is_some();
        if let Some(turn) = choice.delta.or(choice.message) {
            self.read_turn(&turn, sink);
        }
        for reason in [choice.finish_reason, choice.native_finish_reason] {
            reason.text().inspect(|word| sink.finish(word));
        }
        if is_whole {
            sink.put(Piece::EndMark);
        }
    }

    fn read_turn(&mut self, turn: &Turn<'_>, sink: &mut Sink<'_>) {
        match turn.reasoning.text() {
            Some(text) => sink.put(Piece::Reasoning(&text)),
            None => drop(turn.reasoning_details.each_item(|detail| read_reasoning(detail, sink))),
        }
        turn.other.json().filter(|_| !turn.other.is_blank()).inspect(|json| sink.put(Piece::OtherOutput(json)));
        turn.refusal.text().inspect(|text| sink.put(Piece::Refusal(text)));
        turn.annotations.each_item(|annotation| {
            let is_file = annotation.field("type").text().as_deref() == Some("file");
            annotation.json().filter(|_| is_file).inspect(|json| sink.put(Piece::ParsedFile(json)));
        });

        let mut is_read = true;
        match turn.content.text() {
            Some(text) => sink.put(Piece::Text(&text)),
            None if turn.content.is_blank() => {}
            None => {
                let is_list = turn.content.each_item(|chunk| is_read &= read_chunk(chunk, sink));
                is_read &= is_list;
            }
        }
        let mut position = 0;
        turn.tool_calls.each_item(|call| {
            is_read &= call.parse().is_some_and(|call| self.read_call(call, position, sink));
            position += 1;
        });
        // To pass over a part that cannot be read would change the answer.
        if !is_read {
            sink.fail(Failure::new(ErrorKind::Garbled, "the reply's content is not text"));
        }
    }

    /// `position` is its place among the calls of this message. `false` if its arguments cannot be read.
    fn read_call(&mut self, call: ToolCall<'_>, position: usize, sink: &mut Sink<'_>) -> bool {
        let Some(function) = call.function else { return true };
        let (name, id) = (function.name.text(), call.id.text());
        // A new ID with a name begins a new call. Without a name, it is a server that makes one up each time.
        let (latest_id, latest_number) = &mut self.latest_call;
        if let Some(id) = id.filter(|id| name.is_some() && Some(&**id) != latest_id.as_deref()) {
            *latest_number += usize::from(latest_id.is_some());
            *latest_id = Some(id.into_owned());
        }
        let index = call.index.parse().unwrap_or(if position > 0 { position } else { *latest_number });
        let arguments = match (function.arguments.text(), function.arguments.json()) {
            (Some(text), _) => text,
            (None, None | Some("\"\"")) => Cow::Borrowed(""),
            // llama.cpp and Ollama have sent the object itself.
            (None, Some(json)) if json.starts_with('{') => Cow::Borrowed(json),
            (None, Some(_)) => return false,
        };
        sink.put(Piece::ToolCall { index, name: name.as_deref(), arguments: &arguments });
        true
    }
}

/// Reads an item of a list that stands for content. `false` if it may be text that cannot be read.
fn read_chunk(json: Lazy<'_>, sink: &mut Sink<'_>) -> bool {
    let Some(chunk) = json.parse::<Chunk<'_>>() else { return false };
    match chunk.r#type.text().as_deref() {
        Some("text" | "output_text") | None => match chunk.text.text() {
            Some(text) => sink.put(Piece::Text(&text)),
            None => return chunk.text.json() == Some("\"\""),
        },
        Some("refusal") => drop(chunk.refusal.text().inspect(|text| sink.put(Piece::Refusal(text)))),
        // Mistral's reasoning is a list of chunks inside this one.
        Some(_) if chunk.thinking.each_item(|inner| read_reasoning(inner, sink)) => {}
        Some(_) => read_reasoning(json, sink),
    }
    true
}

fn read_reasoning(json: Lazy<'_>, sink: &mut Sink<'_>) {
    let chunk = json.parse::<Chunk<'_>>().unwrap_or_default();
    let fields = [chunk.text, chunk.summary, chunk.thinking];
    match fields.into_iter().find_map(Lazy::text) {
        Some(text) => sink.put(Piece::Reasoning(&text)),
        // An empty text is a keep-alive, but a chunk with no text at all is encrypted reasoning.
        None if fields.iter().any(|field| field.json().is_some()) => {}
        None => sink.put(Piece::OtherOutput(json.json().unwrap_or_default())),
    }
}

fn read_usage(usage: Lazy<'_>, sink: &mut Sink<'_>) {
    #[derive(Default, Deserialize)]
    #[serde(default, bound(deserialize = "'de: 'a"))]
    struct Fields<'a> {
        prompt_tokens: Lazy<'a>,
        completion_tokens: Lazy<'a>,
        total_tokens: Lazy<'a>,
        prompt_tokens_details: Lazy<'a>,
        completion_tokens_details: Lazy<'a>,
        prompt_cache_hit_tokens: Lazy<'a>,
        cost: Lazy<'a>,
        cost_details: Lazy<'a>,
        is_byok: Lazy<'a>,
    }

    let Some(usage) = usage.parse::<Fields<'_>>() else { return };
    if let (Some(prompt_tokens), Some(completion_tokens)) =
        (usage.prompt_tokens.parse(), usage.completion_tokens.parse())
    {
        // xAI and Gemini count reasoning only in the total.
        let output = usage.total_tokens.parse().map_or(0, |total: u64| total.saturating_sub(prompt_tokens));
        let uncounted = output.saturating_sub(completion_tokens);
        let cached = usage.prompt_tokens_details.field("cached_tokens").or(|| usage.prompt_cache_hit_tokens);
        sink.put(Piece::Usage(Usage {
            prompt_tokens,
            completion_tokens: output.max(completion_tokens),
            reasoning_tokens: usage.completion_tokens_details.field("reasoning_tokens").parse().unwrap_or(uncounted),
            cached_tokens: cached.parse().unwrap_or(0),
        }));
    }
    // With the user's own key for a provider, that provider bills apart from OpenRouter's fee.
    let upstream = match usage.is_byok.parse() {
        Some(true) => usage.cost_details.field("upstream_inference_cost").parse(),
        _ => Some(0.0),
    };
    if let Some(cost @ 0.0..) = usage.cost.parse().zip(upstream).map(|(fee, upstream): (f64, f64)| fee + upstream) {
        sink.put(Piece::Cost(cost));
    }
}

impl Template {
    /// `None` unless the content of `envelope`, which was read from `json`, is all that it brings.
    fn of(envelope: &Envelope<'_>, json: &str) -> Option<Self> {
        let choice = envelope.choices.as_ref()?.0.as_ref()?;
        let turn = choice.delta.as_ref()?;
        let of_event = [
            envelope.usage,
            envelope.x_groq,
            envelope.error,
            choice.error,
            choice.finish_reason,
            choice.native_finish_reason,
        ];
        let of_turn =
            [turn.refusal, turn.reasoning, turn.reasoning_details, turn.annotations, turn.tool_calls, turn.other];
        let content = turn.content.json().filter(|_| of_event.iter().chain(&of_turn).all(|field| field.is_blank()))?;
        let start = content.as_ptr().addr() - json.as_ptr().addr();
        Some(Self { before: json[..start].to_owned(), after: json[start + content.len()..].to_owned() })
    }

    /// The content of `json`, if that is one string and all else is as in the template.
    fn content<'a>(&self, json: &'a str) -> Option<Cow<'a, str>> {
        Lazy::of(json.strip_prefix(&self.before)?.strip_suffix(&self.after)?).text()
    }
}
