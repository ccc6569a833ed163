//! The scripts that a fake endpoint can play.

use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};

/// What a [`FakeEndpoint`](super::FakeEndpoint) does with a request.
///
/// Text comes as a stream or as one body, and as content or as a tool call, as the request asks.
#[derive(Clone, Debug)]
#[must_use]
pub struct Reply {
    pub(super) text: String,
    pub(super) ending: Ending,
    pub(super) reasoning: String,
    pub(super) annotations: Option<Value>,
    pub(super) headers: Vec<(String, String)>,
    pub(super) cost: Option<f64>,
    pub(super) delay: Duration,
    pub(super) piece_size: usize,
    pub(super) piece_pause: Duration,
    pub(super) names_provider: bool,
    pub(super) never_streams: bool,
    pub(super) never_calls_tool: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Ending {
    /// With the router's finish reason and the provider's own.
    Finish(String, String),
    Refusal,
    NoChoices,
    /// Keep-alives for ever.
    Hang,
    /// Blank lines of content for ever.
    Whitespace,
    Disconnect,
    /// The body ends in good order, with no finish reason.
    Silence,
    ErrorInside(u16, ErrorPlace),
    /// A whole response, in which `{provider}` stands for the endpoint's name.
    Http {
        status: u16,
        content_type: String,
    },
}

/// Where an error stands inside a response with status 200.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorPlace {
    /// Alone, with no id, provider or choices.
    Bare,
    /// Beside an empty list of choices, with no `[DONE]` after it.
    WithoutChoices,
    /// Beside a choice whose finish reason is `error`.
    BesideChoice,
    /// Inside the choice.
    InChoice,
    /// On the usage event, after a normal finish.
    WithUsage,
}

impl Reply {
    /// The model says this, and stops.
    pub fn text(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ending: Ending::Finish("stop".into(), "stop".into()),
            reasoning: String::new(),
            annotations: None,
            headers: Vec::new(),
            cost: Some(0.0001),
            delay: Duration::ZERO,
            piece_size: 16,
            piece_pause: Duration::ZERO,
            names_provider: true,
            never_streams: false,
            never_calls_tool: false,
        }
    }

    /// The model says this value as JSON. A root that is not a struct needs `{"value": ..}` around it.
    ///
    /// # Panics
    ///
    /// If the value cannot be written as JSON.
    pub fn json(value: impl Serialize) -> Self {
        Self::text(serde_json::to_string(&value).expect("the reply's value is JSON"))
    }

    /// A normal finish with no content.
    pub fn empty() -> Self {
        Self::text("")
    }

    /// Status 200 with an empty list of choices.
    pub fn no_choices() -> Self {
        Self::empty().end(Ending::NoChoices)
    }

    /// The model declines, and the finish reason is a plain `stop`.
    pub fn refusal(words: impl Into<String>) -> Self {
        Self::text(words).end(Ending::Refusal)
    }

    /// Nothing but keep-alives, so that no provider is named.
    pub fn hang() -> Self {
        Self::empty().then_hang()
    }

    /// The provider refuses the request with this status and reason, as for a schema that it does not take.
    pub fn provider_error(status: u16, reason: &str) -> Self {
        let raw = json!({"error": {"message": reason}}).to_string();
        Self::error(
            status,
            "Provider returned error",
            json!({"raw": raw, "provider_name": "{provider}"}),
        )
    }

    /// The router's own error. `metadata` may be null.
    pub fn error(status: u16, message: &str, metadata: Value) -> Self {
        let mut body =
            json!({"error": {"code": status, "message": message}, "user_id": "user_fake"});
        if !metadata.is_null() {
            body["error"]["metadata"] = metadata;
        }
        Self::http(status, "application/json", body.to_string())
    }

    /// The provider's 429, with no hint unless [`Self::retry_after`] adds one.
    pub fn rate_limited() -> Self {
        Self::provider_error(429, "The model is temporarily rate-limited upstream.")
    }

    /// The 402 that passes once other requests have finished.
    pub fn in_flight_budget() -> Self {
        let metadata = json!({"limit_source": "openrouter_in_flight_budget", "reason": "in_flight_budget_exhausted"});
        Self::error(402, "Too much credit is reserved.", metadata)
    }

    /// Any response at all, such as an HTML error page or a recorded stream.
    pub fn http(status: u16, content_type: &str, body: impl Into<String>) -> Self {
        Self::text(body).end(Ending::Http {
            status,
            content_type: content_type.to_owned(),
        })
    }

    /// Puts the text in a Markdown code fence.
    pub fn fenced(self) -> Self {
        Self {
            text: format!("```json\n{}\n```", self.text),
            ..self
        }
    }

    /// Ends at the token limit.
    pub fn truncated(self) -> Self {
        self.finish_reason("length", "max_tokens")
    }

    /// Ends with these finish reasons: the router's, and the provider's own.
    pub fn finish_reason(self, reason: &str, native: &str) -> Self {
        self.end(Ending::Finish(reason.to_owned(), native.to_owned()))
    }

    /// After the text, sends only keep-alives.
    pub fn then_hang(self) -> Self {
        self.end(Ending::Hang)
    }

    /// After the text, sends blank lines without end.
    pub fn then_whitespace(self) -> Self {
        self.end(Ending::Whitespace)
    }

    /// After the text, breaks the connection.
    pub fn then_disconnect(self) -> Self {
        self.end(Ending::Disconnect)
    }

    /// After the text, ends the body with no finish reason.
    pub fn then_close(self) -> Self {
        self.end(Ending::Silence)
    }

    /// After the text, sends an error inside the 200.
    pub fn then_error(self, code: u16, place: ErrorPlace) -> Self {
        self.end(Ending::ErrorInside(code, place))
    }

    /// Reasons first.
    pub fn reasoning(self, text: impl Into<String>) -> Self {
        Self {
            reasoning: text.into(),
            ..self
        }
    }

    /// Carries the annotation of a parsed file.
    pub fn parsed_file(self, hash: &str, text: &str) -> Self {
        let file = json!({"hash": hash, "name": "document.pdf", "content": [{"type": "text", "text": text}]});
        Self {
            annotations: Some(json!([{"type": "file", "file": file}])),
            ..self
        }
    }

    /// Adds a header to the response.
    pub fn header(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.push((name.to_owned(), value.to_string()));
        self
    }

    /// Asks for a wait.
    pub fn retry_after(self, wait: Duration) -> Self {
        self.header("retry-after", wait.as_secs_f64())
    }

    /// The US dollars to report: 0.0001 by default.
    pub fn cost(self, cost: Option<f64>) -> Self {
        Self { cost, ..self }
    }

    /// Waits this long between the headers and the body.
    pub fn delay(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// Streams this many characters an event, with a pause after each: 16 and none by default.
    pub fn paced(self, characters: usize, pause: Duration) -> Self {
        Self {
            piece_size: characters.max(1),
            piece_pause: pause,
            ..self
        }
    }

    /// Leaves the provider's name out, so that only the generation record has it.
    pub fn anonymous(self) -> Self {
        Self {
            names_provider: false,
            ..self
        }
    }

    /// Answers with one JSON body, even to a request for a stream.
    pub fn unstreamed(self) -> Self {
        Self {
            never_streams: true,
            ..self
        }
    }

    /// Answers with content, even to a request with a tool.
    pub fn without_tool_call(self) -> Self {
        Self {
            never_calls_tool: true,
            ..self
        }
    }

    /// `text` in the pieces in which it is streamed.
    pub(super) fn split(&self, text: &str) -> Vec<String> {
        text.chars()
            .collect::<Vec<_>>()
            .chunks(self.piece_size)
            .map(String::from_iter)
            .collect()
    }

    fn end(self, ending: Ending) -> Self {
        Self { ending, ..self }
    }
}
