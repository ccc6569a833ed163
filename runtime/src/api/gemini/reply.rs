//! Reads a response of Gemini's. Each event of a stream has the form of a whole one.

use serde::Deserialize;

use crate::api::joiner::SurrogateJoiner;
use crate::api::json::{Lazy, read_object};
use crate::api::protocol::ReplyReader;
use crate::api::sink::Sink;
use crate::api::{errors, rounding};
use crate::call::failure::Failure;
use crate::call::piece::Piece;
use crate::call::report::Usage;

#[derive(Default)]
pub(super) struct GeminiReply {
    /// How many tool calls have come. Each comes whole.
    calls: usize,
    text: SurrogateJoiner,
}

/// A gateway that is built on Google's SDK may write the names as Python has them.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Envelope<'a> {
    candidates: Lazy<'a>,
    #[serde(alias = "prompt_feedback")]
    prompt_feedback: Lazy<'a>,
    #[serde(alias = "usage_metadata")]
    usage_metadata: Lazy<'a>,
    #[serde(alias = "model_version")]
    model_version: Lazy<'a>,
    #[serde(alias = "response_id")]
    response_id: Lazy<'a>,
    error: Lazy<'a>,
    message: Lazy<'a>,
    detail: Lazy<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Candidate<'a> {
    index: Lazy<'a>,
    content: Lazy<'a>,
    #[serde(alias = "finish_reason")]
    finish_reason: Lazy<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct ReplyPart<'a> {
    text: Lazy<'a>,
    thought: Lazy<'a>,
    #[serde(alias = "function_call")]
    function_call: Lazy<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Counts {
    #[serde(alias = "prompt_token_count")]
    prompt_token_count: Option<u64>,
    #[serde(alias = "tool_use_prompt_token_count")]
    tool_use_prompt_token_count: Option<u64>,
    #[serde(alias = "cached_content_token_count")]
    cached_content_token_count: Option<u64>,
    #[serde(alias = "candidates_token_count")]
    candidates_token_count: Option<u64>,
    #[serde(alias = "thoughts_token_count")]
    thoughts_token_count: Option<u64>,
}

impl ReplyReader for GeminiReply {
    fn read(&mut self, json: &str, sink: &mut Sink<'_>) -> bool {
        let Some(envelope) = read_object::<Envelope<'_>>(json) else {
            return false;
        };
        envelope
            .response_id
            .text()
            .inspect(|id| sink.put(Piece::Id(id)));
        envelope
            .model_version
            .text()
            .inspect(|model| sink.put(Piece::Model(model)));
        envelope
            .usage_metadata
            .parse()
            .and_then(Counts::usage)
            .inspect(|usage| sink.put(Piece::Usage(*usage)));
        let is_flat_error = envelope.candidates.is_blank()
            && !(envelope.message.is_blank() && envelope.detail.is_blank());
        if !envelope.error.is_empty_or_zero() || is_flat_error {
            sink.error(json);
        }
        read_feedback(&envelope, sink);

        let mut is_read = true;
        let mut has_first = false;
        let is_list =
            envelope
                .candidates
                .each_item(|candidate| match candidate.parse::<Candidate<'_>>() {
                    // Only the first candidate counts, and Gemini leaves out an index of 0.
                    Some(candidate)
                        if has_first
                            || candidate.index.parse().is_some_and(|index: u64| index > 0) => {}
                    Some(candidate) => {
                        has_first = true;
                        is_read &= self.read_candidate(&candidate, sink);
                    }
                    None => is_read = false,
                });
        if !is_read || !(is_list || envelope.candidates.is_blank()) {
            sink.fail_on_unreadable_content();
        }
        true
    }
}

/// The methods that give a `bool` give `false` for content that cannot be read.
impl GeminiReply {
    fn read_candidate(&mut self, candidate: &Candidate<'_>, sink: &mut Sink<'_>) -> bool {
        let parts = candidate.content.field("parts");
        let mut is_read = true;
        let is_list = parts.each_item(|part| is_read &= self.read_part(part, sink));
        // Some gateways spell out that there is no reason yet. `finishMessage` is left out, since it quotes the reply.
        if let Some(word) = candidate
            .finish_reason
            .text()
            .filter(|word| word != "FINISH_REASON_UNSPECIFIED")
        {
            sink.finish(&word);
        }
        is_read && (is_list || parts.is_blank()) && candidate.content.text().is_none()
    }

    fn read_part(&mut self, json: Lazy<'_>, sink: &mut Sink<'_>) -> bool {
        let Some(part) = json.parse::<ReplyPart<'_>>() else {
            return false;
        };
        let has_call = part.function_call.json().is_some();
        match part.text.json() {
            Some("\"\"") => {}
            // Reasoning comes in `text` too, and only this flag tells it from the answer.
            Some(_) if !part.thought.is_blank() => {
                part.text
                    .text()
                    .inspect(|text| sink.put(Piece::Reasoning(text)));
            }
            Some(_) => match self.text.text(part.text) {
                Some(text) => sink.put(Piece::Text(&text)),
                None => return false,
            },
            None if has_call => {}
            // Such as the signature of reasoning.
            None => sink.put(Piece::OtherOutput(json.json().unwrap_or_default())),
        }
        // A call inside the reasoning is a draft, and is passed over.
        !has_call || !part.thought.is_blank() || self.read_call(part.function_call, sink)
    }

    fn read_call(&mut self, call: Lazy<'_>, sink: &mut Sink<'_>) -> bool {
        // A call comes in pieces only if that is asked for. Its first piece would pass for one without arguments.
        if !call.field("willContinue").is_blank() || !call.field("partialArgs").is_blank() {
            return false;
        }
        let given = call.field("args");
        let arguments = given.text().unwrap_or(given.json().unwrap_or("{}").into());
        rounding::check("Gemini", &arguments, sink);
        sink.put(Piece::ToolCall {
            index: self.calls,
            name: call.field("name").text().as_deref(),
            arguments: &arguments,
        });
        self.calls += 1;
        true
    }
}

/// A prompt that is blocked gets a 200 with a reason and no candidates.
fn read_feedback(envelope: &Envelope<'_>, sink: &mut Sink<'_>) {
    let feedback = envelope.prompt_feedback;
    let Some(word) = feedback
        .field("blockReason")
        .or(|| feedback.field("block_reason"))
        .text()
    else {
        return;
    };
    // An unspecified reason beside real candidates is only a default that a gateway has written
    // out.
    if envelope.candidates.is_blank() || !word.ends_with("UNSPECIFIED") {
        let reason = feedback
            .field("blockReasonMessage")
            .text()
            .unwrap_or(word.clone())
            .into_owned();
        sink.put(Piece::Finish {
            word: &word,
            failure: Some(Failure {
                reason: Some(reason),
                ..errors::filtered()
            }),
        });
        sink.put(Piece::EndMark);
    }
}

impl Counts {
    /// `None` for an event that has no counts. Gemini leaves out a count of zero.
    fn usage(self) -> Option<Usage> {
        let sum = |first: Option<u64>, second: Option<u64>| {
            first.unwrap_or(0).saturating_add(second.unwrap_or(0))
        };
        let usage = Usage {
            prompt_tokens: sum(self.prompt_token_count, self.tool_use_prompt_token_count),
            completion_tokens: sum(self.candidates_token_count, self.thoughts_token_count),
            reasoning_tokens: self.thoughts_token_count.unwrap_or(0),
            cached_tokens: self.cached_content_token_count.unwrap_or(0),
        };
        (usage != Usage::default()).then_some(usage)
    }
}
