//! The options that can be set on a client and on each kind of request.

use std::time::Duration;

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde::Serialize;
use serde_json::Value;

use super::Input;
use crate::wire::request::{Parameters, RESERVED};
use crate::{Choices, DecodeOptions, Routing};

#[derive(Clone)]
pub(crate) struct Settings {
    pub model: String,
    pub fallback_models: Vec<String>,
    pub system: Option<String>,
    /// Whether our own instructions go in the system prompt.
    pub instructs: bool,
    pub lists_fields: Option<bool>,
    pub earlier_turns: Vec<Turn>,
    pub parameters: Parameters,
    pub routing: Routing,
    pub headers: HeaderMap,
    pub streams: bool,
    pub decoding: DecodeOptions,
    pub max_attempts: usize,
    pub asks_again: bool,
    /// `None` until the user sets it, because the default does not apply to every request.
    pub first_token_timeout: Option<Duration>,
    pub stall_timeout: Duration,
    pub deadline: Duration,
    pub backoff: Duration,
    pub memory: Duration,
    /// The first mistake in an option. Setters chain, so it is reported at the end.
    pub problem: Option<String>,
}

#[derive(Clone)]
pub(crate) enum Turn {
    User(Input),
    Assistant(String),
    /// The JSON of a worked example's answer.
    Answer(String),
}

impl Settings {
    pub fn new(model: String) -> Self {
        Self {
            model,
            fallback_models: Vec::new(),
            system: None,
            instructs: true,
            lists_fields: None,
            earlier_turns: Vec::new(),
            parameters: Parameters::default(),
            routing: Routing::new().require_parameters(true),
            headers: HeaderMap::new(),
            streams: true,
            decoding: DecodeOptions::new(),
            max_attempts: 4,
            asks_again: true,
            first_token_timeout: None,
            stall_timeout: Duration::from_secs(30),
            deadline: Duration::from_secs(600),
            backoff: Duration::from_millis(500),
            memory: Duration::from_secs(300),
            problem: None,
        }
    }

    pub fn models(&self) -> impl Iterator<Item = &str> {
        [&self.model].into_iter().chain(&self.fallback_models).map(String::as_str)
    }

    pub fn choices(&self) -> &Choices {
        &self.decoding.choices
    }

    pub fn refuse(&mut self, problem: impl Into<String>) {
        self.problem.get_or_insert(problem.into());
    }

    /// The first mistake in the options as a whole.
    pub fn check(&self, is_router: bool) -> Result<(), String> {
        let is_price =
            |dollars: &String| dollars.parse().is_ok_and(|dollars: f64| dollars.is_finite() && dollars >= 0.0);
        let Parameters { reasoning, heals, compresses, pdf_engine, other_plugins, .. } = &self.parameters;
        let needs_router = *heals
            || *compresses
            || pdf_engine.is_some()
            || !other_plugins.is_empty()
            || reasoning.is_some_and(|reasoning| reasoning.effort.is_none())
            || self.routing != Routing::new().require_parameters(true);
        Err(match &self.problem {
            Some(problem) => problem,
            _ if self.models().any(|model| model.trim().is_empty()) => "a model's name is empty",
            _ if self.max_attempts == 0 => "`max_attempts` must be at least 1",
            _ if self.routing.only.as_ref().is_some_and(Vec::is_empty) => "`Routing::only` names no provider",
            _ if !self.routing.max_price.values().all(is_price) => "`max_price` needs a finite price of at least 0",
            _ if needs_router && !is_router => {
                "routing, plugins and reasoning other than an effort are OpenRouter's options, and this client is \
                 for a plain OpenAI-compatible server"
            }
            _ => return Ok(()),
        }
        .to_owned())
    }

    pub fn set_number(&mut self, name: &str, number: f64) {
        if !number.is_finite() {
            self.refuse(format!("`{name}` must be a finite number"));
        }
        self.set_field(name, number);
    }

    pub fn set_field(&mut self, name: &str, value: impl Serialize) {
        match (serde_json::to_value(value), RESERVED.iter().find(|(field, _)| *field == name)) {
            (_, Some((_, option))) => {
                self.refuse(format!("the client controls the field `{name}`: see the option `{option}`"))
            }
            (Err(error), _) => self.refuse(format!("the field {name:?} cannot be written as JSON: {error}")),
            (Ok(Value::Array(plugins)), _) if name == "plugins" => {
                plugins.into_iter().for_each(|plugin| self.add_plugin(plugin))
            }
            _ if name == "plugins" => self.refuse("the field `plugins` must be a list"),
            (Ok(value), _) => drop(self.parameters.fields.insert(name.to_owned(), value)),
        }
    }

    fn add_plugin(&mut self, plugin: Value) {
        let option = match plugin["id"].as_str() {
            Some("response-healing") => "response_healing",
            Some("context-compression") => "context_compression",
            Some("file-parser") => "pdf_engine",
            _ => return self.parameters.other_plugins.push(plugin),
        };
        self.refuse(format!("the client controls the plugin {}: see the option `{option}`", plugin["id"]));
    }

    pub fn set_header(&mut self, name: &str, value: &str) {
        match (HeaderName::try_from(name), HeaderValue::from_bytes(value.as_bytes())) {
            (Ok(name), _) if name == reqwest::header::AUTHORIZATION => {
                self.refuse("give the key with `api_key`, not as a header")
            }
            (Ok(name), Ok(mut value)) => {
                value.set_sensitive(true);
                self.headers.insert(name, value);
            }
            _ => self
                .refuse(format!("the header {name:?} has a character that a header cannot hold, such as a line break")),
        }
    }

    pub fn add_example(&mut self, input: Input, answer: impl Serialize) {
        match serde_json::to_string(&answer) {
            Ok(json) => self.earlier_turns.extend([Turn::User(input), Turn::Answer(json)]),
            Err(error) => self.refuse(format!("a worked example's answer cannot be written as JSON: {error}")),
        }
    }
}

/// Defines setters on a type that has `fn settings_mut(&mut self) -> &mut Settings`.
macro_rules! setters {
    ($settings:ident; $($(#[$doc:meta])+ fn $name:ident($($argument:ident: $type:ty),*) $body:block)+) => {$(
        $(#[$doc])+
        pub fn $name(mut self, $($argument: $type),*) -> Self {
            let $settings = self.settings_mut();
            $body;
            self
        }
    )+};
}
pub(crate) use setters;

/// The options that every builder has.
macro_rules! request_options {
    () => {
        $crate::client::setters! { settings;
            /// The model to ask first.
            fn model(model: impl Into<String>) { settings.model = model.into() }
            /// Models that take over, in order, once one has used up its attempts or providers.
            fn fallback_models(models: impl IntoIterator<Item = impl Into<String>>) {
                settings.fallback_models = models.into_iter().map(Into::into).collect()
            }

            /// Your own instructions, which go before ours in the system prompt.
            fn system(prompt: impl Into<String>) { settings.system = Some(prompt.into()) }
            /// Adds an earlier message from the user.
            fn user_message(input: impl Into<$crate::Input>) {
                settings.earlier_turns.push($crate::client::Turn::User(input.into()))
            }
            /// Adds an earlier message from the model.
            fn assistant_message(text: impl Into<String>) {
                settings.earlier_turns.push($crate::client::Turn::Assistant(text.into()))
            }
            /// Adds a worked example. Its answer is checked against the type before anything is sent.
            fn example(input: impl Into<$crate::Input>, answer: impl serde::Serialize) {
                settings.add_example(input.into(), answer)
            }
            /// Whether the system prompt lists the fields and their descriptions.
            ///
            /// By default it does, except for OpenAI's, Anthropic's and Gemini's own models, which
            /// are shown the schema. Modes that send no schema always list them.
            fn field_list(include: bool) { settings.lists_fields = Some(include) }
            /// How the model is told the schema. The client never changes it by itself.
            fn mode(mode: $crate::Mode) { settings.parameters.mode = mode }
            /// The labels for fields with `#[strictly(choices = "..")]`.
            fn choices(choices: &$crate::Choices) { settings.decoding.choices.extend(choices) }
            /// The limits on a reply, and whether it may be repaired.
            fn decode_options(options: $crate::DecodeOptions) {
                let mut choices = settings.choices().clone();
                choices.extend(&options.choices);
                settings.decoding = options.choices(&choices)
            }

            /// Which providers may serve. What `routing` leaves unset stays as it was.
            fn routing(routing: $crate::Routing) { settings.routing.overlay(routing) }
            /// Only this provider (`deepinfra`) or endpoint (`deepinfra/fp4`).
            fn pin(provider: impl Into<String>) { settings.routing.overlay($crate::Routing::new().pin(provider)) }

            /// The sampling temperature, from 0 to 2. Like every parameter, it rules out endpoints that lack it.
            fn temperature(temperature: f64) { settings.set_number("temperature", temperature) }
            /// Samples from the likeliest tokens that add up to this probability.
            fn top_p(probability: f64) { settings.set_number("top_p", probability) }
            /// Samples from this many of the likeliest tokens.
            fn top_k(count: u32) { settings.set_field("top_k", count) }
            /// Drops tokens that are less likely than this share of the likeliest.
            fn min_p(share: f64) { settings.set_number("min_p", share) }
            /// Discourages tokens by how often they have appeared.
            fn frequency_penalty(penalty: f64) { settings.set_number("frequency_penalty", penalty) }
            /// Discourages tokens that have appeared at all.
            fn presence_penalty(penalty: f64) { settings.set_number("presence_penalty", penalty) }
            /// Discourages repetition; 1 is neutral.
            fn repetition_penalty(penalty: f64) { settings.set_number("repetition_penalty", penalty) }
            /// Asks for repeatable sampling.
            fn seed(seed: i64) { settings.set_field("seed", seed) }
            /// The most tokens of output, with reasoning. It is sent under the name that the endpoints know.
            fn max_tokens(tokens: u32) { settings.parameters.max_tokens = Some(tokens) }
            /// How much the model reasons.
            fn reasoning(reasoning: $crate::Reasoning) { settings.parameters.reasoning = Some(reasoning) }
            /// Any other field of the request's body. Those that the client controls are refused.
            fn extra_field(name: &str, value: impl serde::Serialize) { settings.set_field(name, value) }

            /// What reads PDFs.
            fn pdf_engine(engine: $crate::PdfEngine) { settings.parameters.pdf_engine = Some(engine) }
            /// Lets OpenRouter mend broken JSON, which turns streaming off. Off by default, because
            /// it can close a reply that was cut off.
            fn response_healing(enabled: bool) { settings.parameters.heals = enabled }
            /// Lets OpenRouter drop the middle of a prompt that is too long. Off by default.
            fn context_compression(enabled: bool) { settings.parameters.compresses = enabled }
            /// Credits your app in OpenRouter's rankings.
            fn attribution(url: &str, title: &str) {
                settings.set_header("http-referer", url);
                settings.set_header("x-openrouter-title", title)
            }
            /// Any other header.
            fn header(name: &str, value: &str) { settings.set_header(name, value) }

            /// Whether replies are streamed on the wire, even for a plain `.await`. On by default,
            /// because only a stream tells a hang from a long answer.
            fn stream_on_wire(enabled: bool) { settings.streams = enabled }
            /// The most requests to one model in a call: 4 by default.
            fn max_attempts(attempts: usize) { settings.max_attempts = attempts }
            /// With `false`, the first reply with wrong values ends the call, and the error holds it.
            fn ask_again(enabled: bool) { settings.asks_again = enabled }
            /// The longest silence before the answer begins: 180 s by default. Reasoning counts as
            /// progress, and keep-alives do not. The default does not apply to hidden reasoning, or
            /// without streaming.
            fn first_token_timeout(limit: std::time::Duration) { settings.first_token_timeout = Some(limit) }
            /// The longest silence once the answer has begun: 30 s by default.
            fn stall_timeout(limit: std::time::Duration) { settings.stall_timeout = limit }
            /// The longest time for one call, with all its attempts: 10 minutes by default.
            fn deadline(limit: std::time::Duration) { settings.deadline = limit }
            /// The longest first pause after a passing failure: 500 ms by default. It doubles each time.
            fn backoff(first: std::time::Duration) { settings.backoff = first }
            /// How long later calls avoid a provider that was found at fault: 5 minutes by default.
            /// Zero turns that off.
            fn avoid_faulty_providers_for(time: std::time::Duration) { settings.memory = time }
        }
    };
}
pub(crate) use request_options;
