//! Writes a reply out as OpenRouter would: one body, or a stream of events.

use std::time::Duration;

use serde_json::{Value, json};

use super::body::{Origin, Tail};
use super::received::Received;
use super::reply::{Ending, ErrorPlace, Reply};

const BLANK_KEEP_ALIVE: &str = "\n         \n";
const COMMENT_KEEP_ALIVE: &str = ": OPENROUTER PROCESSING\n\n";

pub(super) struct ChatWriter<'a> {
    pub reply: &'a Reply,
    pub request: &'a Received,
    pub origin: &'a Origin<'a>,
    pub tool: Option<&'a str>,
}

impl ChatWriter<'_> {
    pub fn whole(&self) -> (Vec<String>, Tail) {
        let mut message = self.said(&self.reply.text, true);
        message["reasoning"] = Some(&self.reply.reasoning)
            .filter(|text| !text.is_empty())
            .cloned()
            .into();
        let body =
            |finish: Value| self.with_usage(self.envelope("message", message.clone(), finish));
        let start = BLANK_KEEP_ALIVE.repeat(1 + self.origin.serial % 3);
        let body = match &self.reply.ending {
            Ending::Hang | Ending::Whitespace => {
                return (
                    vec![start],
                    Tail::Repeat(BLANK_KEEP_ALIVE.into(), Duration::from_millis(10)),
                );
            }
            Ending::Disconnect => return (vec![start], Tail::Disconnect),
            Ending::Silence | Ending::Http { .. } => return (vec![start], Tail::End),
            Ending::NoChoices => self.without_choices(),
            Ending::ErrorInside(code, place) => self.error(*code, *place, body(Value::Null)),
            Ending::Finish(..) | Ending::Refusal => body(self.finish()),
        };
        (vec![start, body.to_string()], Tail::End)
    }

    pub fn stream(&self) -> (Vec<String>, Tail) {
        let event = |data: &Value| format!("data: {data}\n\n");
        let chunk = |delta: Value, finish: Value| self.envelope("delta", delta, finish);
        let blank = |finish: Value| chunk(json!({"role": "assistant", "content": ""}), finish);

        let mut pieces = vec![COMMENT_KEEP_ALIVE.to_owned()];
        for text in self.reply.split(&self.reply.reasoning) {
            let details =
                json!([{"type": "reasoning.text", "text": text, "index": 0, "format": null}]);
            pieces.push(event(&chunk(
                json!({"content": "", "reasoning": text, "reasoning_details": details}),
                Value::Null,
            )));
        }
        for (index, text) in self.reply.split(&self.reply.text).iter().enumerate() {
            pieces.push(event(&chunk(self.said(text, index == 0), Value::Null)));
        }

        let done = "data: [DONE]\n\n".to_owned();
        match &self.reply.ending {
            Ending::Hang => {
                return (
                    pieces,
                    Tail::Repeat(COMMENT_KEEP_ALIVE.into(), Duration::from_millis(10)),
                );
            }
            Ending::Whitespace => {
                return (
                    pieces,
                    Tail::Repeat(
                        event(&chunk(self.said(&"\n".repeat(64), false), Value::Null)),
                        Duration::ZERO,
                    ),
                );
            }
            Ending::Disconnect => return (pieces, Tail::Disconnect),
            Ending::Silence | Ending::Http { .. } => {}
            Ending::NoChoices => pieces.extend([event(&self.without_choices()), done]),
            Ending::ErrorInside(code, place) => {
                pieces.extend(
                    (*place == ErrorPlace::WithUsage)
                        .then(|| event(&blank(json!(["stop", "stop"])))),
                );
                pieces.push(event(&self.error(
                    *code,
                    *place,
                    self.with_usage(blank(Value::Null)),
                )));
                pieces.extend((*place != ErrorPlace::WithoutChoices).then_some(done));
            }
            Ending::Finish(..) | Ending::Refusal => {
                // A client has to find the usage in any of these three forms, so the fake takes
                // them in turn.
                let usage = match self.origin.serial % 3 {
                    0 => self.without_choices(),
                    1 => self.with_usage(blank(self.finish())),
                    _ => self.with_usage(blank(Value::Null)),
                };
                pieces.extend([event(&blank(self.finish())), event(&usage), done]);
            }
        }
        (pieces, Tail::End)
    }

    fn said(&self, text: &str, is_first: bool) -> Value {
        let mut turn = json!({"role": "assistant", "content": null});
        match self.tool {
            _ if matches!(self.reply.ending, Ending::Refusal) => turn["refusal"] = text.into(),
            Some(name) if is_first => {
                let function = json!({"name": name, "arguments": text});
                turn["tool_calls"] =
                    json!([{"index": 0, "id": "call_1", "type": "function", "function": function}]);
            }
            Some(_) => turn["tool_calls"] = json!([{"index": 0, "function": {"arguments": text}}]),
            None => turn["content"] = text.into(),
        }
        if let Some(annotations) = self.reply.annotations.as_ref().filter(|_| is_first) {
            turn["annotations"] = annotations.clone();
        }
        turn
    }

    /// The router's reason and the provider's.
    fn finish(&self) -> Value {
        match &self.reply.ending {
            Ending::Finish(reason, native) if reason == "stop" && self.tool.is_some() => {
                json!(["tool_calls", native])
            }
            Ending::Finish(reason, native) => json!([reason, native]),
            _ => json!(["stop", "stop"]),
        }
    }

    fn envelope(&self, turn_key: &str, turn: Value, finish: Value) -> Value {
        let Origin {
            id,
            model,
            provider,
            serial,
        } = self.origin;
        // Every other reply has a dated name, as real ones may.
        let model = if serial % 2 == 0 {
            format!("{model}-20270101")
        } else {
            (*model).to_owned()
        };
        let mut choice =
            json!({"index": 0, "finish_reason": finish[0], "native_finish_reason": finish[1]});
        choice[turn_key] = turn;
        let object = if turn_key == "delta" {
            "chat.completion.chunk"
        } else {
            "chat.completion"
        };
        let mut envelope =
            json!({"id": id, "object": object, "created": 1_800_000_000, "model": model});
        envelope["choices"] = Value::Array(vec![choice]);
        if self.reply.names_provider {
            envelope["provider"] = (*provider).into();
        }
        envelope
    }

    fn with_usage(&self, mut envelope: Value) -> Value {
        let tokens = |bytes: usize| bytes.div_ceil(4);
        let prompt = tokens(self.request.text.len());
        let reasoning = tokens(self.reply.reasoning.len());
        let completion = tokens(self.reply.text.len()) + reasoning;
        envelope["usage"] = json!({
            "prompt_tokens": prompt,
            "completion_tokens": completion,
            "total_tokens": prompt + completion,
            "prompt_tokens_details": null,
            "completion_tokens_details": {"reasoning_tokens": reasoning},
            "cost": self.reply.cost,
        });
        envelope
    }

    fn without_choices(&self) -> Value {
        let mut envelope = self.with_usage(self.envelope("delta", Value::Null, Value::Null));
        envelope["choices"] = json!([]);
        envelope
    }

    fn error(&self, code: u16, place: ErrorPlace, mut envelope: Value) -> Value {
        let error = json!({"code": code, "message": "Provider returned error"});
        match place {
            ErrorPlace::Bare => envelope = json!({}),
            ErrorPlace::WithoutChoices => envelope["choices"] = json!([]),
            ErrorPlace::BesideChoice | ErrorPlace::InChoice => {
                envelope["choices"][0]["finish_reason"] = "error".into()
            }
            ErrorPlace::WithUsage => {}
        }
        *(if place == ErrorPlace::InChoice {
            &mut envelope["choices"][0]["error"]
        } else {
            &mut envelope["error"]
        }) = error;
        envelope
    }
}
