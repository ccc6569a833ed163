//! A request that the fake got, and where each protocol has its parts.

use std::collections::HashMap;

use serde_json::Value;

/// A request that a [`FakeRouter`](super::FakeRouter) got.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Received {
    /// The path and the query.
    pub path: String,
    /// The headers, by their names in lower case.
    pub headers: HashMap<String, String>,
    /// The body as it came.
    pub text: String,
    /// The body, or null if it is not JSON.
    pub body: Value,
    /// The provider that it was routed to.
    pub provider: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Protocol {
    Chat,
    Anthropic,
    Gemini,
    Ollama,
}

impl Protocol {
    /// `None` if `path` is not one for a model's answer. It may have a query.
    pub fn at(path: &str) -> Option<Self> {
        let path = path.split('?').next()?;
        let ends = [
            ("/api/v1/chat/completions", Self::Chat),
            ("/v1/messages", Self::Anthropic),
            (":generateContent", Self::Gemini),
            (":streamGenerateContent", Self::Gemini),
            ("/api/chat", Self::Ollama),
        ];
        ends.into_iter()
            .find(|(end, _)| path.ends_with(end))
            .map(|(_, protocol)| protocol)
    }
}

impl Received {
    /// The text of the last message. For Anthropic and Gemini, the user's messages in a row are one.
    pub fn last_message(&self) -> String {
        match self
            .turns()
            .last()
            .and_then(|turn| turn.get("content").or(turn.get("parts")))
        {
            Some(Value::String(text)) => text.clone(),
            Some(Value::Array(parts)) => parts
                .iter()
                .filter_map(|part| part["text"].as_str())
                .collect::<Vec<_>>()
                .join("\n"),
            _ => String::new(),
        }
    }

    pub(super) fn protocol(&self) -> Protocol {
        Protocol::at(&self.path).unwrap_or(Protocol::Chat)
    }

    /// The key, from whichever header has it. A malformed `Authorization` is given whole.
    pub(super) fn key(&self) -> Option<&str> {
        let bearer = self
            .headers
            .get("authorization")
            .map(|value| value.strip_prefix("Bearer ").unwrap_or(value));
        bearer.or_else(|| {
            ["x-api-key", "x-goog-api-key", "api-key"]
                .iter()
                .find_map(|name| self.headers.get(*name).map(|key| &**key))
        })
    }

    pub(super) fn model(&self) -> Option<String> {
        if self.protocol() != Protocol::Gemini {
            return self.body["model"].as_str().map(str::to_owned);
        }
        let (name, _) = self
            .path
            .split('?')
            .next()?
            .rsplit('/')
            .next()?
            .rsplit_once(':')?;
        // A query is unescaped as a path is, but for these three.
        let query = name
            .replace('+', "%2B")
            .replace('&', "%26")
            .replace('=', "%3D");
        let url = reqwest::Url::parse(&format!("fake:?{query}")).ok()?;
        url.query_pairs().next().map(|(name, _)| name.into_owned())
    }

    pub(super) fn turns(&self) -> &[Value] {
        self.body[if self.protocol() == Protocol::Gemini {
            "contents"
        } else {
            "messages"
        }]
        .as_array()
        .map_or(&[], Vec::as_slice)
    }

    pub(super) fn streams(&self) -> bool {
        match self.protocol() {
            Protocol::Chat | Protocol::Anthropic => self.body["stream"] == true,
            Protocol::Gemini => self.path.contains(":streamGenerateContent"),
            Protocol::Ollama => self.body["stream"] != false,
        }
    }

    pub(super) fn tool(&self) -> Option<&str> {
        let tool = &self.body["tools"][0];
        match self.protocol() {
            Protocol::Chat | Protocol::Ollama => tool["function"]["name"].as_str(),
            Protocol::Anthropic => tool["name"].as_str(),
            Protocol::Gemini => tool["functionDeclarations"][0]["name"].as_str(),
        }
    }

    pub(super) fn forces_tool(&self) -> bool {
        let choice = &self.body["tool_choice"];
        choice.is_object()
            || choice == "required"
            || self.body["toolConfig"]["functionCallingConfig"]["mode"] == "ANY"
    }
}
