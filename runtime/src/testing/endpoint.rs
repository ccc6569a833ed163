//! One provider's endpoint on the fake router.

use std::fmt;

use super::{Received, Reply};

const USUAL_PARAMETERS: [&str; 14] = [
    "response_format",
    "structured_outputs",
    "tools",
    "tool_choice",
    "max_tokens",
    "temperature",
    "top_p",
    "top_k",
    "min_p",
    "seed",
    "frequency_penalty",
    "presence_penalty",
    "repetition_penalty",
    "reasoning",
];

/// An endpoint of a [`FakeRouter`](super::FakeRouter): what it supports, and what it says.
///
/// By default it takes schemas, tools, `max_tokens`, reasoning and the usual sampling options.
#[must_use]
pub struct FakeEndpoint {
    pub(super) name: String,
    pub(super) tag: String,
    pub(super) model: Option<String>,
    pub(super) weight: u32,
    pub(super) parameters: Vec<String>,
    pub(super) can_force_tool: bool,
    pub(super) can_stream: bool,
    pub(super) retains_data: bool,
    pub(super) price: f64,
    pub(super) answer: Box<dyn FnMut(&Received) -> Reply + Send>,
}

impl FakeEndpoint {
    /// An endpoint that always gives `reply`. `name` is the provider's display name.
    pub fn new(name: &str, reply: Reply) -> Self {
        Self::in_turn(name, [reply])
    }

    /// An endpoint that gives these replies in turn, and then repeats the last.
    pub fn in_turn(name: &str, replies: impl IntoIterator<Item = Reply>) -> Self {
        let mut replies = Vec::from_iter(replies).into_iter();
        let mut last = Reply::empty();
        Self::answering(name, move |_| {
            if let Some(next) = replies.next() {
                last = next;
            }
            last.clone()
        })
    }

    /// An endpoint whose reply depends on the request.
    pub fn answering(name: &str, answer: impl FnMut(&Received) -> Reply + Send + 'static) -> Self {
        Self {
            name: name.to_owned(),
            tag: name.to_lowercase().replace(' ', "-"),
            model: None,
            weight: 1,
            parameters: USUAL_PARAMETERS.map(String::from).into(),
            can_force_tool: true,
            can_stream: true,
            retains_data: false,
            price: 1.0,
            answer: Box::new(answer),
        }
    }

    /// Its name in routing, such as `deepinfra/fp4`. By default, the display name in lower case.
    ///
    /// A tag such as `openai/flex` or `openai/priority` is a service tier, which serves only requests that ask for it.
    pub fn tag(self, tag: &str) -> Self {
        Self {
            tag: tag.to_owned(),
            ..self
        }
    }

    /// Serves only this model.
    pub fn model(self, model: &str) -> Self {
        Self {
            model: Some(model.to_owned()),
            ..self
        }
    }

    /// Its share of the traffic: 1 by default. At 0 it is drawn only if no other can serve.
    pub fn weight(self, weight: u32) -> Self {
        Self { weight, ..self }
    }

    /// Takes this parameter too, such as `max_completion_tokens`.
    pub fn with(mut self, parameter: &str) -> Self {
        self.parameters.push(parameter.to_owned());
        self
    }

    /// Does not take this parameter. `structured_outputs` stands for schemas.
    pub fn without(mut self, parameter: &str) -> Self {
        self.parameters.retain(|supported| supported != parameter);
        self
    }

    /// Answers 400 to a forced `tool_choice`, and says so in the catalogue.
    pub fn without_forced_tool(self) -> Self {
        Self {
            can_force_tool: false,
            ..self
        }
    }

    /// Answers 400 to a request for a stream.
    pub fn without_streaming(self) -> Self {
        Self {
            can_stream: false,
            ..self
        }
    }

    /// Is ruled out by zero data retention and by denying data collection.
    pub fn retaining_data(self) -> Self {
        Self {
            retains_data: true,
            ..self
        }
    }

    /// US dollars for a million tokens: 1 by default.
    pub fn price(self, price: f64) -> Self {
        Self { price, ..self }
    }
}

impl fmt::Debug for FakeEndpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FakeEndpoint")
            .field("tag", &self.tag)
            .finish_non_exhaustive()
    }
}
