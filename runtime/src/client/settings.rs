//! The options of a call, as they are kept.

use std::collections::BTreeSet;
use std::sync::Arc;

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde::Serialize;
use serde_json::Value;

use super::conversation::{EarlierTurn, Turn};
use super::input::Input;
use super::key::Key;
use super::shared::Shared;
use super::store::options::Store;
use crate::api::parameters::{Parameters, RESERVED, controlled};
use crate::call::error::Error;
use crate::call::report::Attempt;
use crate::call::setup::Limits;
use crate::decode::DecodeOptions;
use crate::schema::Choices;

#[derive(Clone, Default)]
pub(crate) struct Settings {
    pub model: String,
    pub fallback_models: Vec<String>,
    pub fallback_client: Option<FallbackClient>,
    pub key: Option<Key>,
    /// The user has given a key, if only a blank one, so none comes from the environment.
    pub is_key_given: bool,
    pub system: Option<String>,
    /// Our own instructions are left out of the system prompt.
    pub omits_instructions: bool,
    /// The task is to make something up, so the model is not told to report only what the source says.
    pub may_invent: bool,
    pub lists_fields: Option<bool>,
    pub earlier_turns: Vec<EarlierTurn>,
    pub parameters: Parameters,
    pub headers: HeaderMap,
    pub decoding: DecodeOptions,
    pub limits: Limits,
    pub store: Option<Store>,
    pub observers: Vec<Observer>,
    /// The names of the options that were set and that hold for a whole call, whichever client answers.
    pub whole_call_options: BTreeSet<&'static str>,
    /// The first mistake in an option. Setters chain, so it is reported at the end.
    pub problem: Option<String>,
}

/// The parts of the client that takes over when a call has failed.
#[derive(Clone)]
pub(crate) struct FallbackClient {
    pub(super) shared: Arc<Shared>,
    pub(super) settings: Arc<Settings>,
}

pub(crate) type Observer = Arc<dyn Fn(&Attempt) + Send + Sync>;

impl Settings {
    pub fn new(model: String) -> Self {
        Self {
            model,
            ..Self::default()
        }
    }

    pub fn models(&self) -> impl Iterator<Item = &str> {
        [&self.model]
            .into_iter()
            .chain(&self.fallback_models)
            .map(String::as_str)
    }

    pub fn choices(&self) -> &Choices {
        &self.decoding.choices
    }

    /// Whether a request may be sent, and so whether a key may be needed.
    pub fn may_send(&self) -> bool {
        !self.store.as_ref().is_some_and(Store::is_replay_only)
    }

    pub fn refuse(&mut self, problem: impl Into<String>) {
        self.problem.get_or_insert(problem.into());
    }

    /// The first mistake in the options as a whole. `check_model` finds those that depend on who answers.
    pub fn check(&self, check_model: impl Fn(&str) -> Result<(), String>) -> Result<(), Error> {
        let problem = match &self.problem {
            Some(problem) => Err(problem.clone()),
            None if self.models().any(|model| model.trim().is_empty()) => {
                Err("a model's name is empty".into())
            }
            None if self.limits.max_attempts == 0 => {
                Err("`max_attempts` must be at least 1".into())
            }
            None => self.models().try_for_each(check_model),
        };
        problem.map_err(Error::invalid_options)
    }

    /// A blank key also takes the place of the client's, so that no tenant's call is billed to another.
    pub fn set_key(&mut self, key: &str) {
        self.is_key_given = true;
        // A bad key also removes the earlier one, and the call fails before it sends anything.
        self.key = Key::new(key).unwrap_or_else(|problem| {
            self.refuse(problem);
            None
        });
    }

    pub fn set_number(&mut self, name: &str, number: f64) {
        if !number.is_finite() {
            self.refuse(format!("`{name}` must be a finite number"));
        }
        self.set_field(name, number);
    }

    pub fn set_field(&mut self, name: &str, value: impl Serialize) {
        match (
            serde_json::to_value(value),
            RESERVED.iter().find(|(field, _)| *field == name),
        ) {
            (_, Some((_, option))) => self.refuse(controlled(name, option)),
            (Err(error), _) => self.refuse(format!(
                "the field {name:?} cannot be written as JSON: {error}"
            )),
            // The client sends plugins of its own, so the user's are added to that list.
            (Ok(Value::Array(plugins)), _) if name == "plugins" => plugins
                .into_iter()
                .for_each(|plugin| self.add_plugin(plugin)),
            _ if name == "plugins" => self.refuse("the field `plugins` must be a list"),
            (Ok(value), _) => drop(self.parameters.fields.insert(name.to_owned(), value)),
        }
    }

    fn add_plugin(&mut self, plugin: Value) {
        let option = match plugin["id"].as_str() {
            Some("response-healing") => "response_healing",
            Some("context-compression") => "context_compression",
            Some("file-parser") => "pdf_engine",
            // The three above have options of their own, which a second entry could contradict.
            _ => return self.parameters.other_plugins.push(plugin),
        };
        self.refuse(format!(
            "the client controls the plugin {}: see the option `{option}`",
            plugin["id"]
        ));
    }

    pub fn set_header(&mut self, name: &str, value: &str) {
        match (HeaderName::try_from(name), HeaderValue::from_bytes(value.as_bytes())) {
            (Ok(name), _) if name == reqwest::header::AUTHORIZATION => {
                self.refuse("give the key with `api_key`, not as a header")
            }
            (Ok(name), Ok(mut value)) => {
                // Any header may hold a gateway's key, so none is shown by `Debug`.
                value.set_sensitive(true);
                self.headers.insert(name, value);
            }
            _ => self
                .refuse(format!("the header {name:?} has a character that a header cannot hold, such as a line break")),
        }
    }

    pub fn add_turns(&mut self, turns: impl IntoIterator<Item = Turn>) {
        self.earlier_turns
            .extend(turns.into_iter().map(|turn| turn.0));
    }

    pub fn add_example(&mut self, input: Input, answer: impl Serialize) {
        match serde_json::to_string(&answer) {
            Ok(json) => self.earlier_turns.push(EarlierTurn::Example(input, json)),
            Err(error) => self.refuse(format!(
                "a worked example's answer cannot be written as JSON: {error}"
            )),
        }
    }
}
