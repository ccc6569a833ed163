//! Reads the messages of a chat reply.

use std::borrow::Cow;

use super::envelope::{Choice, Chunk, Envelope, MOST_UNKNOWN_FIELDS, ToolCall, Turn};
use super::usage::read_usage;
use crate::api::joiner::SurrogateJoiner;
use crate::api::json::{Lazy, read_object};
use crate::api::protocol::ReplyReader;
use crate::api::sink::Sink;
use crate::call::piece::Piece;

#[derive(Default)]
pub(crate) struct ChatReply {
    template: Option<Template>,
    /// The JSON of the latest ID and model, which every event repeats.
    id: String,
    model: String,
    /// The ID of the latest tool call, and its number. Some servers give every call the index 0, or none.
    latest_call: (Option<String>, usize),
    /// The highest index of a call that came with a name.
    last_named: Option<usize>,
    content: SurrogateJoiner,
    arguments: SurrogateJoiner,
    /// The content of the deltas so far.
    streamed: String,
    /// What each unknown field of the delta, the message and the choice last held.
    unknown: [[String; MOST_UNKNOWN_FIELDS]; 3],
}

/// All of an event but its content. In a stream, most events differ in nothing else, and comparing
/// bytes is several times cheaper than parsing them again.
#[derive(Default)]
struct Template {
    before: String,
    after: String,
}

impl ReplyReader for ChatReply {
    fn read(&mut self, json: &str, sink: &mut Sink<'_>) -> bool {
        // The fast path: an event that differs from the last one only in its content is not parsed.
        let content = self
            .template
            .as_ref()
            .and_then(|template| template.content(json));
        if let Some(text) = content.filter(|_| self.content.is_between_characters()) {
            self.put_more(&text, sink);
            return true;
        }
        let Some(envelope) = read_object::<Envelope<'_>>(json) else {
            return false;
        };
        // The template's buffers are used again, since some servers change a field in every event.
        self.template = Template::of(&envelope, json, self.template.take().unwrap_or_default());

        // Every event repeats the ID and the model, so they are passed on only when they change.
        if has_changed(&mut self.id, envelope.id) {
            envelope.id.text().inspect(|id| sink.put(Piece::Id(id)));
        }
        if has_changed(&mut self.model, envelope.model) {
            envelope
                .model
                .text()
                .inspect(|model| sink.put(Piece::Model(model)));
        }
        envelope
            .provider
            .text()
            .inspect(|provider| sink.provider(provider));
        read_usage(envelope.usage.or(|| envelope.x_groq.field("usage")), sink);
        // A gateway's own error may be a bare `{"message": ..}` or `{"detail": ..}`.
        let is_flat_error = envelope.choices.is_none()
            && !(envelope.message.is_blank() && envelope.detail.is_blank());
        if !envelope.error.is_empty_or_zero() || is_flat_error {
            sink.error(json);
        }
        if let Some(choice) = envelope.choices.as_ref().and_then(|first| first.0.as_ref()) {
            self.read_choice(choice, sink);
        }
        true
    }
}

impl ChatReply {
    fn read_choice(&mut self, choice: &Choice<'_>, sink: &mut Sink<'_>) {
        if let Some(error) = choice
            .error
            .json()
            .filter(|_| !choice.error.is_empty_or_zero())
        {
            sink.error(error);
        }
        // Some servers send both: an empty delta beside a whole reply, or the message so far beside each delta.
        let has_answer = |turn: &Turn<'_>| !(turn.content.is_blank() && turn.tool_calls.is_blank());
        let message = choice
            .message
            .as_ref()
            .filter(|_| !choice.delta.as_ref().is_some_and(has_answer));
        choice
            .delta
            .iter()
            .for_each(|delta| self.read_turn(delta, false, sink));
        message
            .iter()
            .for_each(|message| self.read_turn(message, true, sink));
        self.read_unknown_fields(choice, sink);
        for reason in [choice.finish_reason, choice.native_finish_reason] {
            // SGLang has given an object, and some servers spell out that there is no reason yet.
            let word = reason.text().or_else(|| reason.field("type").text());
            word.filter(|word| !matches!(&**word, "null" | "none" | "None"))
                .inspect(|word| sink.finish(word));
        }
        // A reply that was not streamed is whole, even if it has no finish reason.
        if choice.delta.is_none() && message.is_some() {
            sink.put(Piece::EndMark);
        }
    }

    /// Unknown fields are output if they change. Otherwise they are labels, which keep-alives carry too.
    fn read_unknown_fields(&mut self, choice: &Choice<'_>, sink: &mut Sink<'_>) {
        let [delta, message] =
            [&choice.delta, &choice.message].map(|turn| turn.as_ref().map(|turn| &turn.unknown));
        for (unknown, latest) in [delta, message, Some(&choice.unknown)]
            .into_iter()
            .zip(&mut self.unknown)
        {
            let Some(unknown) = unknown else { continue };
            for (other, latest) in unknown
                .0
                .iter()
                .take_while(|other| other.json().is_some())
                .zip(latest)
            {
                if has_changed(latest, *other) {
                    sink.put(Piece::OtherOutput(latest));
                }
            }
        }
    }

    fn read_turn(&mut self, turn: &Turn<'_>, is_whole: bool, sink: &mut Sink<'_>) {
        // OpenRouter sends the same reasoning as text and as details, so the details come last.
        match turn.reasoning.text() {
            Some(text) => sink.put(Piece::Reasoning(&text)),
            // The reasoning is an object here, and not a string.
            None if !turn.reasoning.is_empty_or_zero() => read_reasoning(turn.reasoning, sink),
            None => drop(
                turn.reasoning_details
                    .each_item(|detail| read_reasoning(detail, sink)),
            ),
        }
        turn.refusal
            .text()
            .inspect(|text| sink.put(Piece::Refusal(text)));
        turn.annotations.each_item(|annotation| {
            let is_file = annotation.field("type").text().as_deref() == Some("file");
            annotation.json().inspect(|json| {
                sink.put(if is_file {
                    Piece::ParsedFile(json)
                } else {
                    Piece::OtherOutput(json)
                })
            });
        });

        let mut is_read = self.read_content(turn.content, is_whole, sink);
        let mut position = 0;
        let is_list = turn.tool_calls.each_item(|call| {
            is_read &= call
                .parse()
                .is_some_and(|call| self.read_call(call, position, sink));
            position += 1;
        });
        is_read &= is_list || turn.tool_calls.is_blank();
        // The older form counts only without `tool_calls`, or one call could be read twice.
        if let Some(function) = turn.function_call.parse().filter(|_| position == 0) {
            is_read &= self.read_call(
                ToolCall {
                    function: Some(function),
                    ..ToolCall::default()
                },
                0,
                sink,
            );
        }
        if !is_read {
            sink.fail_on_unreadable_content();
        }
    }

    /// `false` if it cannot be read.
    fn read_content(&mut self, content: Lazy<'_>, is_whole: bool, sink: &mut Sink<'_>) -> bool {
        // Servers write each of these for "no content".
        if matches!(content.json(), None | Some("\"\"" | "{}")) {
            return true;
        }
        if let Some(text) = self.content.text(content) {
            if is_whole {
                self.put_whole(&text, sink)
            } else {
                self.put_more(&text, sink)
            }
            return true;
        }
        let mut is_read = true;
        content.each_item(|chunk| is_read &= self.read_chunk(chunk, sink)) && is_read
    }

    fn put_more(&mut self, text: &str, sink: &mut Sink<'_>) {
        self.streamed += text;
        sink.put(Piece::Text(text));
    }

    /// A stream's last event may hold the whole message once more.
    fn put_whole(&mut self, text: &str, sink: &mut Sink<'_>) {
        match text.strip_prefix(&self.streamed) {
            _ if self.streamed.is_empty() => sink.put(Piece::Text(text)),
            // After the deltas `{"a"` and `:1`, the message `{"a":1}` adds only the brace.
            Some(rest) => self.put_more(rest, sink),
            // The server has only taken off what stood before the answer.
            None if self.streamed.ends_with(text) => {}
            // The decoder takes a second object only if it says the same.
            None => sink.put(Piece::Text(text)),
        }
    }

    /// `position` is its place among the calls of this message. `false` if its arguments cannot be read.
    fn read_call(&mut self, call: ToolCall<'_>, position: usize, sink: &mut Sink<'_>) -> bool {
        let Some(function) = call.function else {
            return true;
        };
        let name = function.name.text();
        let id = call.id.text();
        // A new ID with a name begins a new call. Without a name, it is a server that makes one up each time.
        let (latest_id, latest_number) = &mut self.latest_call;
        if let Some(id) = id.filter(|id| name.is_some() && Some(&**id) != latest_id.as_deref()) {
            *latest_number += usize::from(latest_id.is_some());
            *latest_id = Some(id.into_owned());
        }
        // Without an index, the place in the list tells calls apart, or else the count of IDs does.
        let index = call.index.parse().unwrap_or(if position > 0 {
            position
        } else {
            *latest_number
        });
        if name.is_some() {
            self.last_named = self.last_named.max(Some(index));
        }
        // A call begins with its name, so a higher index without one only counts the pieces.
        let index = self.last_named.map_or(index, |last| index.min(last));
        let arguments = match function.arguments.json() {
            None => Cow::Borrowed(""),
            // llama.cpp and Ollama have sent the object itself.
            Some(json) if json.starts_with('{') => Cow::Borrowed(json),
            Some(_) => match self.arguments.text(function.arguments) {
                Some(text) => text,
                None => return false,
            },
        };
        sink.put(Piece::ToolCall {
            index,
            name: name.as_deref(),
            arguments: &arguments,
        });
        true
    }

    /// Reads an item of a list that stands for content. `false` if it may be text that cannot be read.
    fn read_chunk(&mut self, json: Lazy<'_>, sink: &mut Sink<'_>) -> bool {
        let Some(chunk) = json.parse::<Chunk<'_>>() else {
            return false;
        };
        match chunk.r#type.text().as_deref() {
            Some("text" | "output_text") | None => match self.content.text(chunk.text) {
                Some(text) => self.put_more(&text, sink),
                None => return false,
            },
            Some("refusal") => drop(
                chunk
                    .refusal
                    .text()
                    .inspect(|text| sink.put(Piece::Refusal(text))),
            ),
            // Mistral's reasoning is a list of chunks inside this one.
            Some(_)
                if chunk
                    .thinking
                    .each_item(|inner| read_reasoning(inner, sink)) => {}
            // A chunk of any other type is progress, and never a part of the answer.
            Some(_) => read_reasoning(json, sink),
        }
        true
    }
}

/// Whether `field` is there and differs from `latest`, which it then replaces.
fn has_changed(latest: &mut String, field: Lazy<'_>) -> bool {
    field
        .json()
        .filter(|json| json != latest)
        .map(|json| json.clone_into(latest))
        .is_some()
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

impl Template {
    /// `None` unless the content of `envelope`, which was read from `json`, is all that it brings.
    fn of(envelope: &Envelope<'_>, json: &str, mut spare: Self) -> Option<Self> {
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
        let of_turn = [
            turn.refusal,
            turn.reasoning,
            turn.reasoning_details,
            turn.annotations,
            turn.tool_calls,
            turn.function_call,
        ];
        let content = turn.content.json().filter(|_| {
            of_event
                .iter()
                .chain(&of_turn)
                .all(|field| field.is_blank())
        })?;
        // `content` is a slice of `json`, so their addresses give its place.
        let start = content.as_ptr().addr() - json.as_ptr().addr();
        json[..start].clone_into(&mut spare.before);
        json[start + content.len()..].clone_into(&mut spare.after);
        Some(spare)
    }

    /// The content of `json`, if that is one string and all else is as in the template.
    fn content<'a>(&self, json: &'a str) -> Option<Cow<'a, str>> {
        let string = json.strip_prefix(&self.before)?.strip_suffix(&self.after)?;
        let text = string.strip_prefix('"')?.strip_suffix('"')?;
        // Most tokens have no escapes, and so need no parser.
        if text
            .bytes()
            .all(|byte| byte >= b' ' && byte != b'"' && byte != b'\\')
        {
            return Some(Cow::Borrowed(text));
        }
        serde_json::from_str(string).ok().map(Cow::Owned)
    }
}
