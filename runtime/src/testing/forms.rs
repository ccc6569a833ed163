//! The JSON of Anthropic's, Gemini's and Ollama's replies.

use serde_json::{Value, json};

use super::vendors::{ARGUMENTS, ERROR_MESSAGE, Form, Said, Stop};

pub(super) struct Anthropic;
pub(super) struct Gemini;
pub(super) struct Ollama;

impl Form for Anthropic {
    const KEEP_ALIVE: &'static str = "event: ping\ndata: {\"type\": \"ping\"}\n\n";
    const STREAMS_ARGUMENTS: bool = true;

    fn frame(event: &Value) -> String {
        format!(
            "event: {}\ndata: {event}\n\n",
            event["type"].as_str().unwrap_or_default()
        )
    }

    fn whole(said: &Said<'_>, stop: Stop<'_>) -> Value {
        let reasoning = (!said.reasoning.is_empty()).then(|| Self::thinking_block(said.reasoning));
        let answer =
            (!said.text.is_empty()).then(|| Self::answer_block(said, said.text, ARGUMENTS.into()));
        Self::message(
            said,
            reasoning.into_iter().chain(answer).collect(),
            Some(stop),
        )
    }

    fn start(said: &Said<'_>) -> Vec<Value> {
        let mut events = vec![
            json!({"type": "message_start", "message": Self::message(said, Vec::new(), None)}),
        ];
        if !said.reasoning.is_empty() {
            events.push(json!({"type": "content_block_start", "index": 0, "content_block": Self::thinking_block("")}));
        }
        events
    }

    fn reasoning(_: &Said<'_>, piece: &str) -> Value {
        json!({"type": "content_block_delta", "index": 0, "delta": {"type": "thinking_delta", "thinking": piece}})
    }

    fn start_answer(said: &Said<'_>) -> Vec<Value> {
        let (index, block) = (
            Self::answer_index(said),
            Self::answer_block(said, "", json!({})),
        );
        let end_of_reasoning =
            (index > 0).then(|| json!({"type": "content_block_stop", "index": 0}));
        end_of_reasoning
            .into_iter()
            .chain([json!({"type": "content_block_start", "index": index, "content_block": block})])
            .collect()
    }

    fn answer(said: &Said<'_>, piece: &str) -> Value {
        let delta = match said.tool {
            Some(_) => json!({"type": "input_json_delta", "partial_json": piece}),
            None => json!({"type": "text_delta", "text": piece}),
        };
        json!({"type": "content_block_delta", "index": Self::answer_index(said), "delta": delta})
    }

    fn end(said: &Said<'_>, stop: Stop<'_>) -> Vec<Value> {
        let message = Self::message(said, Vec::new(), Some(stop));
        vec![
            json!({"type": "content_block_stop", "index": Self::answer_index(said)}),
            json!({"type": "message_delta", "delta": {"stop_reason": message["stop_reason"]}, "usage": message["usage"]}),
            json!({"type": "message_stop"}),
        ]
    }

    fn error(code: u16) -> Value {
        let class = match code {
            401 => "authentication_error",
            402 => "billing_error",
            413 => "request_too_large",
            429 => "rate_limit_error",
            529 => "overloaded_error",
            400..500 => "invalid_request_error",
            _ => "api_error",
        };
        json!({"type": "error", "error": {"type": class, "message": ERROR_MESSAGE}})
    }
}

impl Anthropic {
    fn message(said: &Said<'_>, content: Vec<Value>, stop: Option<Stop<'_>>) -> Value {
        let reason = stop.map(|stop| match stop {
            Stop::Done if said.tool.is_some() => "tool_use",
            Stop::Done => "end_turn",
            Stop::TokenLimit => "max_tokens",
            Stop::Declined => "refusal",
            Stop::Named(word) => word,
        });
        let mut usage = json!({"input_tokens": said.prompt_tokens, "cache_read_input_tokens": 0, "output_tokens": 0});
        if stop.is_some() {
            usage["output_tokens"] = (said.reasoning_tokens + said.text_tokens).into();
            usage["output_tokens_details"] = json!({"thinking_tokens": said.reasoning_tokens});
        }
        json!({
            "id": said.id, "type": "message", "role": "assistant", "model": said.model, "content": content,
            "stop_reason": reason, "stop_sequence": null, "usage": usage,
        })
    }

    fn thinking_block(text: &str) -> Value {
        json!({"type": "thinking", "thinking": text, "signature": ""})
    }

    fn answer_block(said: &Said<'_>, text: &str, input: Value) -> Value {
        match said.tool {
            Some(name) => {
                json!({"type": "tool_use", "id": "toolu_1", "name": name, "input": input})
            }
            None => json!({"type": "text", "text": text}),
        }
    }

    fn answer_index(said: &Said<'_>) -> usize {
        usize::from(!said.reasoning.is_empty())
    }
}

impl Form for Gemini {
    fn frame(event: &Value) -> String {
        // An error ends the stream as bare JSON over several lines.
        if event["error"].is_null() {
            format!("data: {event}\r\n\r\n")
        } else {
            format!("{event:#}\n")
        }
    }

    fn whole(said: &Said<'_>, stop: Stop<'_>) -> Value {
        let reasoning =
            (!said.reasoning.is_empty()).then(|| json!({"text": said.reasoning, "thought": true}));
        Self::last(
            said,
            reasoning
                .into_iter()
                .chain([Self::part(said, said.text)])
                .collect(),
            stop,
        )
    }

    fn reasoning(said: &Said<'_>, piece: &str) -> Value {
        Self::response(said, vec![json!({"text": piece, "thought": true})])
    }

    fn answer(said: &Said<'_>, piece: &str) -> Value {
        Self::response(said, vec![Self::part(said, piece)])
    }

    fn end(said: &Said<'_>, stop: Stop<'_>) -> Vec<Value> {
        vec![Self::last(said, vec![json!({"text": ""})], stop)]
    }

    fn error(code: u16) -> Value {
        json!({"error": {"code": code, "message": ERROR_MESSAGE}})
    }
}

impl Gemini {
    fn response(said: &Said<'_>, parts: Vec<Value>) -> Value {
        let candidate = json!({"content": {"role": "model", "parts": parts}, "index": 0});
        json!({"candidates": [candidate], "modelVersion": said.model, "responseId": said.id})
    }

    fn last(said: &Said<'_>, parts: Vec<Value>, stop: Stop<'_>) -> Value {
        let mut response = Self::response(said, parts);
        response["candidates"][0]["finishReason"] = json!(match stop {
            Stop::Done => "STOP",
            Stop::TokenLimit => "MAX_TOKENS",
            Stop::Declined => "SAFETY",
            Stop::Named(word) => word,
        });
        response["usageMetadata"] = json!({
            "promptTokenCount": said.prompt_tokens,
            "candidatesTokenCount": said.text_tokens,
            "thoughtsTokenCount": said.reasoning_tokens,
            "totalTokenCount": said.prompt_tokens + said.text_tokens + said.reasoning_tokens,
        });
        response
    }

    fn part(said: &Said<'_>, text: &str) -> Value {
        said.tool.map_or_else(
            || json!({"text": text}),
            |name| json!({"functionCall": {"name": name, "args": ARGUMENTS}}),
        )
    }
}

impl Form for Ollama {
    const STREAM_TYPE: &'static str = "application/x-ndjson";

    fn frame(event: &Value) -> String {
        format!("{event}\n")
    }

    fn whole(said: &Said<'_>, stop: Stop<'_>) -> Value {
        let mut line = Self::answer(said, said.text);
        line["message"]["thinking"] = said.reasoning.into();
        Self::finished(said, line, stop)
    }

    fn reasoning(said: &Said<'_>, piece: &str) -> Value {
        let mut line = Self::line(said, "");
        line["message"]["thinking"] = piece.into();
        line
    }

    fn answer(said: &Said<'_>, piece: &str) -> Value {
        let Some(name) = said.tool else {
            return Self::line(said, piece);
        };
        let mut line = Self::line(said, "");
        line["message"]["tool_calls"] =
            json!([{"function": {"name": name, "arguments": ARGUMENTS}}]);
        line
    }

    fn end(said: &Said<'_>, stop: Stop<'_>) -> Vec<Value> {
        vec![Self::finished(said, Self::line(said, ""), stop)]
    }

    /// Ollama's errors have no code, so the words of the status stand for it.
    fn error(code: u16) -> Value {
        let status = reqwest::StatusCode::from_u16(code).ok();
        json!({"error": status.and_then(|status| status.canonical_reason()).unwrap_or(ERROR_MESSAGE)})
    }
}

impl Ollama {
    fn line(said: &Said<'_>, content: &str) -> Value {
        json!({"model": said.model, "message": {"role": "assistant", "content": content}, "done": false})
    }

    fn finished(said: &Said<'_>, mut line: Value, stop: Stop<'_>) -> Value {
        line["done"] = true.into();
        line["done_reason"] = json!(match stop {
            Stop::Done => "stop",
            Stop::TokenLimit => "length",
            // Ollama has no word for this. The script must still fail, even if its text is a valid answer.
            Stop::Declined => "refusal",
            Stop::Named(word) => word,
        });
        line["prompt_eval_count"] = said.prompt_tokens.into();
        line["eval_count"] = (said.reasoning_tokens + said.text_tokens).into();
        line
    }
}
