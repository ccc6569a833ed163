//! The JSON of Anthropic's, Gemini's and Ollama's replies.

use serde_json::{Value, json};

use super::vendors::{ARGUMENTS, ERROR_MESSAGE, ModelOutput, Stop, VendorFormat};

pub(super) struct Anthropic;
pub(super) struct Gemini;
pub(super) struct Ollama;

impl VendorFormat for Anthropic {
    const KEEP_ALIVE: &'static str = "event: ping\ndata: {\"type\": \"ping\"}\n\n";
    const STREAMS_ARGUMENTS: bool = true;

    fn frame(event: &Value) -> String {
        format!(
            "event: {}\ndata: {event}\n\n",
            event["type"].as_str().unwrap_or_default()
        )
    }

    fn whole(output: &ModelOutput<'_>, stop: Stop<'_>) -> Value {
        let reasoning =
            (!output.reasoning.is_empty()).then(|| Self::thinking_block(output.reasoning));
        let answer = (!output.text.is_empty())
            .then(|| Self::answer_block(output, output.text, ARGUMENTS.into()));
        Self::message(
            output,
            reasoning.into_iter().chain(answer).collect(),
            Some(stop),
        )
    }

    fn start(output: &ModelOutput<'_>) -> Vec<Value> {
        let mut events = vec![
            json!({"type": "message_start", "message": Self::message(output, Vec::new(), None)}),
        ];
        if !output.reasoning.is_empty() {
            events.push(json!({"type": "content_block_start", "index": 0, "content_block": Self::thinking_block("")}));
        }
        events
    }

    fn reasoning(_: &ModelOutput<'_>, piece: &str) -> Value {
        json!({"type": "content_block_delta", "index": 0, "delta": {"type": "thinking_delta", "thinking": piece}})
    }

    fn start_answer(output: &ModelOutput<'_>) -> Vec<Value> {
        let index = Self::answer_index(output);
        let block = Self::answer_block(output, "", json!({}));
        let end_of_reasoning =
            (index > 0).then(|| json!({"type": "content_block_stop", "index": 0}));
        end_of_reasoning
            .into_iter()
            .chain([json!({"type": "content_block_start", "index": index, "content_block": block})])
            .collect()
    }

    fn answer(output: &ModelOutput<'_>, piece: &str) -> Value {
        let delta = match output.tool {
            Some(_) => json!({"type": "input_json_delta", "partial_json": piece}),
            None => json!({"type": "text_delta", "text": piece}),
        };
        json!({"type": "content_block_delta", "index": Self::answer_index(output), "delta": delta})
    }

    fn end(output: &ModelOutput<'_>, stop: Stop<'_>) -> Vec<Value> {
        let message = Self::message(output, Vec::new(), Some(stop));
        vec![
            json!({"type": "content_block_stop", "index": Self::answer_index(output)}),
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
    fn message(output: &ModelOutput<'_>, content: Vec<Value>, stop: Option<Stop<'_>>) -> Value {
        let reason = stop.map(|stop| match stop {
            Stop::Done if output.tool.is_some() => "tool_use",
            Stop::Done => "end_turn",
            Stop::TokenLimit => "max_tokens",
            Stop::Declined => "refusal",
            Stop::Named(word) => word,
        });
        let mut usage = json!({"input_tokens": output.prompt_tokens, "cache_read_input_tokens": 0, "output_tokens": 0});
        if stop.is_some() {
            usage["output_tokens"] = (output.reasoning_tokens + output.text_tokens).into();
            usage["output_tokens_details"] = json!({"thinking_tokens": output.reasoning_tokens});
        }
        json!({
            "id": output.id, "type": "message", "role": "assistant", "model": output.model, "content": content,
            "stop_reason": reason, "stop_sequence": null, "usage": usage,
        })
    }

    fn thinking_block(text: &str) -> Value {
        json!({"type": "thinking", "thinking": text, "signature": ""})
    }

    fn answer_block(output: &ModelOutput<'_>, text: &str, input: Value) -> Value {
        match output.tool {
            Some(name) => {
                json!({"type": "tool_use", "id": "toolu_1", "name": name, "input": input})
            }
            None => json!({"type": "text", "text": text}),
        }
    }

    fn answer_index(output: &ModelOutput<'_>) -> usize {
        usize::from(!output.reasoning.is_empty())
    }
}

impl VendorFormat for Gemini {
    fn frame(event: &Value) -> String {
        // An error ends the stream as bare JSON over several lines.
        if event["error"].is_null() {
            format!("data: {event}\r\n\r\n")
        } else {
            format!("{event:#}\n")
        }
    }

    fn whole(output: &ModelOutput<'_>, stop: Stop<'_>) -> Value {
        let reasoning = (!output.reasoning.is_empty())
            .then(|| json!({"text": output.reasoning, "thought": true}));
        Self::last(
            output,
            reasoning
                .into_iter()
                .chain([Self::part(output, output.text)])
                .collect(),
            stop,
        )
    }

    fn reasoning(output: &ModelOutput<'_>, piece: &str) -> Value {
        Self::response(output, vec![json!({"text": piece, "thought": true})])
    }

    fn answer(output: &ModelOutput<'_>, piece: &str) -> Value {
        Self::response(output, vec![Self::part(output, piece)])
    }

    fn end(output: &ModelOutput<'_>, stop: Stop<'_>) -> Vec<Value> {
        vec![Self::last(output, vec![json!({"text": ""})], stop)]
    }

    fn error(code: u16) -> Value {
        json!({"error": {"code": code, "message": ERROR_MESSAGE}})
    }
}

impl Gemini {
    fn response(output: &ModelOutput<'_>, parts: Vec<Value>) -> Value {
        let candidate = json!({"content": {"role": "model", "parts": parts}, "index": 0});
        json!({"candidates": [candidate], "modelVersion": output.model, "responseId": output.id})
    }

    fn last(output: &ModelOutput<'_>, parts: Vec<Value>, stop: Stop<'_>) -> Value {
        let mut response = Self::response(output, parts);
        response["candidates"][0]["finishReason"] = json!(match stop {
            Stop::Done => "STOP",
            Stop::TokenLimit => "MAX_TOKENS",
            Stop::Declined => "SAFETY",
            Stop::Named(word) => word,
        });
        response["usageMetadata"] = json!({
            "promptTokenCount": output.prompt_tokens,
            "candidatesTokenCount": output.text_tokens,
            "thoughtsTokenCount": output.reasoning_tokens,
            "totalTokenCount": output.prompt_tokens + output.text_tokens + output.reasoning_tokens,
        });
        response
    }

    fn part(output: &ModelOutput<'_>, text: &str) -> Value {
        output.tool.map_or_else(
            || json!({"text": text}),
            |name| json!({"functionCall": {"name": name, "args": ARGUMENTS}}),
        )
    }
}

impl VendorFormat for Ollama {
    const STREAM_TYPE: &'static str = "application/x-ndjson";

    fn frame(event: &Value) -> String {
        format!("{event}\n")
    }

    fn whole(output: &ModelOutput<'_>, stop: Stop<'_>) -> Value {
        let mut line = Self::answer(output, output.text);
        line["message"]["thinking"] = output.reasoning.into();
        Self::finished(output, line, stop)
    }

    fn reasoning(output: &ModelOutput<'_>, piece: &str) -> Value {
        let mut line = Self::line(output, "");
        line["message"]["thinking"] = piece.into();
        line
    }

    fn answer(output: &ModelOutput<'_>, piece: &str) -> Value {
        let Some(name) = output.tool else {
            return Self::line(output, piece);
        };
        let mut line = Self::line(output, "");
        line["message"]["tool_calls"] =
            json!([{"function": {"name": name, "arguments": ARGUMENTS}}]);
        line
    }

    fn end(output: &ModelOutput<'_>, stop: Stop<'_>) -> Vec<Value> {
        vec![Self::finished(output, Self::line(output, ""), stop)]
    }

    /// Ollama's errors have no code, so the words of the status stand for it.
    fn error(code: u16) -> Value {
        let status = reqwest::StatusCode::from_u16(code).ok();
        json!({"error": status.and_then(|status| status.canonical_reason()).unwrap_or(ERROR_MESSAGE)})
    }
}

impl Ollama {
    fn line(output: &ModelOutput<'_>, content: &str) -> Value {
        json!({"model": output.model, "message": {"role": "assistant", "content": content}, "done": false})
    }

    fn finished(output: &ModelOutput<'_>, mut line: Value, stop: Stop<'_>) -> Value {
        line["done"] = true.into();
        line["done_reason"] = json!(match stop {
            Stop::Done => "stop",
            Stop::TokenLimit => "length",
            // Ollama has no word for this. The script must still fail, even if its text is a valid answer.
            Stop::Declined => "refusal",
            Stop::Named(word) => word,
        });
        line["prompt_eval_count"] = output.prompt_tokens.into();
        line["eval_count"] = (output.reasoning_tokens + output.text_tokens).into();
        line
    }
}
