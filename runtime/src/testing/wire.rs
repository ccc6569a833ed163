//! The protocols that the fake answers in, and where each has the parts of a request.

use serde_json::Value;

use super::Received;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wire {
    Chat,
    Anthropic,
    Gemini,
    Ollama,
}

impl Wire {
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
            .map(|(_, wire)| wire)
    }
}

impl Received {
    pub(super) fn wire(&self) -> Wire {
        Wire::at(&self.path).unwrap_or(Wire::Chat)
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
        if self.wire() != Wire::Gemini {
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
        self.body[if self.wire() == Wire::Gemini {
            "contents"
        } else {
            "messages"
        }]
        .as_array()
        .map_or(&[], Vec::as_slice)
    }

    pub(super) fn streams(&self) -> bool {
        match self.wire() {
            Wire::Chat | Wire::Anthropic => self.body["stream"] == true,
            Wire::Gemini => self.path.contains(":streamGenerateContent"),
            Wire::Ollama => self.body["stream"] != false,
        }
    }

    pub(super) fn tool(&self) -> Option<&str> {
        let tool = &self.body["tools"][0];
        match self.wire() {
            Wire::Chat | Wire::Ollama => tool["function"]["name"].as_str(),
            Wire::Anthropic => tool["name"].as_str(),
            Wire::Gemini => tool["functionDeclarations"][0]["name"].as_str(),
        }
    }

    pub(super) fn forces_tool(&self) -> bool {
        let choice = &self.body["tool_choice"];
        choice.is_object()
            || choice == "required"
            || self.body["toolConfig"]["functionCallingConfig"]["mode"] == "ANY"
    }
}
