//! What the events of one attempt amount to. It does no I/O and reads no clock.

use std::collections::BTreeMap;

use serde_json::Value;

use super::ErrorKind;
use super::classify::Failure;
use crate::decode::{UntypedDecoder, printable};
use crate::wire::api_error::ApiError;
use crate::wire::envelope::{self, Choice, Envelope, Lazy, Template, ToolCall, Turn};
use crate::{DecodeError, DecodeErrorKind, Usage};

pub(super) struct Transcript {
    pub decoder: UntypedDecoder,
    pub id: Option<String>,
    pub model: Option<String>,
    pub provider: Option<String>,
    pub usage: Option<Usage>,
    pub cost: Option<f64>,
    pub finish_reason: Option<String>,
    pub error: Option<ApiError>,
    /// The body of an error, or of something that is not a reply at all.
    pub error_body: String,
    pub annotations: Vec<Value>,
    pub refusal: String,
    /// The answer has begun.
    pub has_content: bool,
    /// The tool that carries the answer, in tool mode.
    tool: Option<String>,
    /// The index of the call that is decoded as it arrives.
    first_call: Option<usize>,
    later_calls: BTreeMap<usize, String>,
    /// In tool mode, text outside the call, which is the answer only if no call comes.
    aside: String,
    /// The bytes kept outside the decoder, and how many may be.
    kept_bytes: usize,
    most_bytes: usize,
    is_truncated: bool,
    is_filtered: bool,
    has_reasoning: bool,
    template: Option<Template>,
    /// Why there is no use in reading on.
    abandoned: Option<Failure>,
}

/// What one event brought.
#[derive(Default)]
pub(super) struct News {
    pub reasoning: Option<String>,
    pub has_text: bool,
    /// It was more than a keep-alive or whitespace.
    pub is_progress: bool,
}

impl Transcript {
    pub fn new(decoder: UntypedDecoder, tool: Option<String>, most_bytes: usize) -> Self {
        Self {
            decoder,
            id: None,
            model: None,
            provider: None,
            usage: None,
            cost: None,
            finish_reason: None,
            error: None,
            error_body: String::new(),
            annotations: Vec::new(),
            refusal: String::new(),
            has_content: false,
            tool,
            first_call: None,
            later_calls: BTreeMap::new(),
            aside: String::new(),
            kept_bytes: 0,
            most_bytes,
            is_truncated: false,
            is_filtered: false,
            has_reasoning: false,
            template: None,
            abandoned: None,
        }
    }

    /// Takes in an event or a whole body. `None` if it is not a chat envelope.
    pub fn absorb(&mut self, json: &str) -> Option<News> {
        let mut news = News::default();
        if let Some(content) = self.template.as_ref().and_then(|template| template.content(json)) {
            self.decode(&content, &mut news);
            return Some(news);
        }
        let envelope: Envelope<'_> = serde_json::from_str(json).ok().filter(|_| json.trim_start().starts_with('{'))?;
        for (known, field) in
            [(&mut self.id, envelope.id), (&mut self.model, envelope.model), (&mut self.provider, envelope.provider)]
        {
            // The router may change provider until the first token.
            if known.is_none() || !self.has_content {
                *known = field.text().map(|text| printable(&text, 120)).or(known.take());
            }
        }
        if let Some(usage) = envelope.usage.value() {
            (self.usage, self.cost) = (Usage::read(&usage).or(self.usage), envelope::cost(&usage).or(self.cost));
        }
        self.absorb_error(envelope.error, json);
        if self.tool.is_none() {
            self.template = Template::of(&envelope, json);
        }
        if let Some(choice) = envelope.choices.into_iter().flatten().next() {
            self.absorb_error(choice.error, json);
            self.absorb_choice(choice, &mut news);
        }
        Some(news)
    }

    fn absorb_error(&mut self, error: Lazy<'_>, json: &str) {
        if error.size() > 0 {
            self.note_error(ApiError::read(&error.value().unwrap_or_default()), json);
        }
    }

    pub fn note_error(&mut self, error: ApiError, body: &str) {
        self.provider = error.provider().map(|name| printable(name, 120)).or(self.provider.take());
        self.annotations.extend(error.metadata["file_annotations"].as_array().into_iter().flatten().cloned());
        (self.error, self.error_body) = (Some(error), body.to_owned());
    }

    fn absorb_choice(&mut self, choice: Choice<'_>, news: &mut News) {
        // The provider's own word shows endings that the router's hides.
        for reason in [choice.finish_reason, choice.native_finish_reason].iter().filter_map(|reason| reason.text()) {
            match &*reason.to_lowercase() {
                "length"
                | "max_tokens"
                | "max_output_tokens"
                | "model_length"
                | "model_context_window_exceeded"
                | "continuation" => {
                    self.is_truncated = true;
                }
                "content_filter" | "refusal" | "safety" | "recitation" | "prohibited_content" | "blocklist"
                | "spii" => self.is_filtered = true,
                "error" => drop(self.error.get_or_insert_default()),
                _ => {}
            }
            news.is_progress |= self.finish_reason.is_none();
            self.finish_reason.get_or_insert_with(|| printable(&reason, 40));
        }
        if let Some(turn) = choice.delta.or(choice.message) {
            self.absorb_turn(turn, news);
        }
    }

    fn absorb_turn(&mut self, turn: Turn<'_>, news: &mut News) {
        news.reasoning = turn.reasoning().map(Into::into);
        // Encrypted reasoning has no text, and is progress all the same.
        let is_reasoning =
            news.reasoning.as_ref().map_or(!turn.reasoning_details.is_blank(), |text| !text.trim().is_empty());
        self.has_reasoning |= is_reasoning;
        news.is_progress |= is_reasoning;
        if let Some(refusal) = turn.refusal.text() {
            self.refusal += &refusal;
            self.keep(refusal.len(), news);
        }
        if let Some(Value::Array(annotations)) = turn.annotations.value() {
            self.annotations.extend(annotations.into_iter().filter(|annotation| annotation["type"] == "file"));
            self.keep(turn.annotations.size(), &mut News::default());
        }
        match turn.content() {
            None => self.abandon(Failure::new(ErrorKind::Garbled, "the reply's content is not text")),
            Some(text) if self.tool.is_none() => self.decode(&text, news),
            Some(text) => {
                self.aside += &text;
                self.kept_bytes += text.len();
                if !text.trim().is_empty() {
                    self.keep(0, news);
                }
            }
        }
        if self.tool.is_some() {
            for (position, call) in turn.tool_calls.into_iter().flatten().enumerate() {
                self.absorb_call(position, call, news);
            }
        }
        if self.kept_bytes > self.most_bytes {
            self.abandon(Failure::new(
                ErrorKind::ReplyTooLarge,
                format!("the reply is longer than {} bytes", self.most_bytes),
            ));
        }
    }

    fn absorb_call(&mut self, position: usize, call: ToolCall, news: &mut News) {
        let Some(function) = call.function else { return };
        if function.name.is_some_and(|name| !name.is_empty() && Some(&name) != self.tool.as_ref()) {
            self.abandon(Failure::new(ErrorKind::SchemaIgnored, "the model called a tool that it was not given"));
        }
        let (index, arguments) = (call.index.unwrap_or(position), function.arguments.unwrap_or_default());
        if *self.first_call.get_or_insert(index) == index {
            self.decode(&arguments, news);
        } else if !arguments.is_empty() {
            *self.later_calls.entry(index).or_default() += &arguments;
            self.keep(arguments.len() + size_of::<String>(), news);
        }
    }

    fn keep(&mut self, bytes: usize, news: &mut News) {
        self.kept_bytes += bytes;
        news.is_progress = true;
    }

    fn decode(&mut self, text: &str, news: &mut News) {
        if text.is_empty() {
            return;
        }
        if let Err(error) = self.decoder.push(text) {
            return self.abandon(Failure::of_reply(error));
        }
        news.has_text = true;
        if !text.trim_start().is_empty() {
            (self.has_content, news.is_progress) = (true, true);
        }
    }

    pub fn abandon(&mut self, failure: Failure) {
        self.abandoned.get_or_insert(failure);
    }

    /// Whether to close the connection now.
    pub fn is_hopeless(&self) -> bool {
        self.abandoned.is_some()
    }

    /// The model's text, or else the body of an error.
    pub fn reply(&self) -> (&str, bool) {
        let said = [self.decoder.reply(), &self.refusal, &self.aside].into_iter().find(|text| !text.is_empty());
        said.map_or((&self.error_body, false), |text| (text, true))
    }

    /// The verdict, unless the server sent an error. `interruption` is why the reply is not known
    /// to be whole.
    pub fn conclude(&mut self, interruption: Option<Failure>) -> Result<(), Failure> {
        if self.is_filtered || !self.refusal.is_empty() {
            return Err(Failure::new(ErrorKind::Refusal, "the model declined to answer"));
        }
        if self.is_truncated {
            let when = if self.has_reasoning && !self.has_content { " while it was still reasoning" } else { "" };
            return Err(Failure::new(ErrorKind::TokenLimit, format!("the reply was cut off by the token limit{when}")));
        }
        if let Some(failure) = self.abandoned.take().or(interruption) {
            return Err(failure);
        }
        self.finish().map_err(|error| match error.kind() {
            DecodeErrorKind::Empty if self.has_reasoning => Failure::new(
                ErrorKind::EmptyReply,
                "the reply has only reasoning, which may be a draft and is never taken as the answer",
            ),
            _ => Failure::of_reply(error),
        })
    }

    fn finish(&mut self) -> Result<(), DecodeError> {
        if self.first_call.is_none() {
            self.decoder.push(&self.aside)?;
        }
        // The first call must be whole, or the next could be read as the rest of it.
        if self.has_content && !self.later_calls.is_empty() {
            self.decoder.finish()?;
        }
        // The decoder takes a second call only if it says the same.
        self.later_calls.values().try_for_each(|arguments| self.decoder.push(arguments))?;
        self.decoder.finish()
    }
}
