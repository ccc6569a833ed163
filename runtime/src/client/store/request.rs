//! What the user has asked, in the form that is hashed and kept.
//!
//! Entries are found by the hash of this form, so any change to it makes every stored entry miss. A new part
//! must be left out while it has its default. Our own words to the model are not in it, so that they can improve.

use std::sync::Arc;

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::hash::sha256;
use crate::api::message::{Location, Message, Part, Role};
use crate::api::options::Mode;
use crate::client::handle::Client;
use crate::client::prepared::Prepared;

#[derive(Serialize)]
pub(super) struct HashedRequest<'a> {
    /// The client, and those that it falls back on.
    servers: Vec<Value>,
    system: Option<&'a str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    allow_invention: bool,
    messages: Vec<Turn<'a>>,
    schema: &'a RawValue,
    /// A fallback's own system prompt, which it uses if the request has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    fallback_system: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    fallback_messages: Vec<Turn<'a>>,
}

#[derive(Serialize)]
struct Turn<'a> {
    role: Role,
    parts: Vec<Content<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Content<'a> {
    Text(&'a str),
    /// The hash of a file's bytes.
    File(String),
    /// The hash of a file's address, which may hold a token.
    Url(String),
    /// A PDF's name is shown to the model too.
    Pdf {
        name: &'a Arc<str>,
        content: Box<Self>,
    },
}

impl<'a> HashedRequest<'a> {
    pub fn of(prepared: &'a Prepared, ignores_address: bool) -> Self {
        let clients = || std::iter::successors(Some(prepared.client.clone()), Client::fallback);
        let system = prepared.client.settings.system.as_deref();
        let first_system = || clients().find_map(|client| client.settings.system.clone());
        Self {
            servers: clients()
                .map(|client| server(&client, ignores_address))
                .collect(),
            system,
            allow_invention: prepared.client.settings.may_invent,
            messages: turns(&prepared.messages),
            schema: prepared.schema.raw(),
            fallback_system: system.is_none().then(first_system).flatten(),
            fallback_messages: turns(&prepared.turns_of_fallback),
        }
    }

    pub fn key(&self) -> String {
        sha256(&serde_json::to_vec(self).expect("all of its keys are strings"))
    }
}

fn turns(messages: &[Message]) -> Vec<Turn<'_>> {
    let turns = messages.iter().map(|message| Turn {
        role: message.role,
        parts: message.parts.iter().map(content).collect(),
    });
    turns.collect()
}

fn content(part: &Part) -> Content<'_> {
    let file = |location: &Location| match location {
        Location::Url(url) => Content::Url(sha256(url.as_bytes())),
        Location::Inline { bytes, .. } => Content::File(sha256(bytes)),
    };
    match part {
        Part::Text(text) => Content::Text(text),
        Part::Image(location) => file(location),
        Part::Pdf { name, location } => Content::Pdf {
            name,
            content: Box::new(file(location)),
        },
    }
}

/// Headers and the address's query are left out, because they may hold a key.
fn server(client: &Client, ignores_address: bool) -> Value {
    let settings = &client.settings;
    let parameters = &client.settings.parameters;
    let base = &client.shared.server.base;
    let address = format!(
        "{}{}",
        base.origin().ascii_serialization(),
        base.path().trim_end_matches('/')
    );
    let mode = match parameters.mode {
        Mode::JsonSchema => None,
        Mode::Tool => Some("tool"),
        Mode::JsonObject => Some("json_object"),
        Mode::Prompt => Some("prompt"),
    };
    // An extra field can hold a secret too, so only its hash is kept. Numbers and booleans stay readable.
    let fields = parameters.fields.iter().map(|(name, value)| match value {
        Value::Number(_) | Value::Bool(_) => (name.clone(), value.clone()),
        _ => (name.clone(), hashed(value)),
    });
    let mut server = json!({
        "address": (!ignores_address && client.shared.backend.is_none()).then_some(address),
        "model": settings.model,
        "fallback_models": settings.fallback_models,
        "mode": mode,
        "field_list": settings.lists_fields,
        "max_tokens": parameters.max_tokens,
        "reasoning": parameters.reasoning,
        "routing": parameters.routing,
        "response_healing": parameters.heals.then_some(true),
        "context_compression": parameters.compresses.then_some(true),
        "pdf_engine": parameters.pdf_engine,
        "plugins": parameters.other_plugins.iter().map(hashed).collect::<Vec<_>>(),
        "parameters": fields.collect::<Value>(),
    });
    if let Value::Object(parts) = &mut server {
        parts.retain(|_, part| ![json!(null), json!([]), json!({})].contains(part));
    }
    sorted(server)
}

fn hashed(value: &Value) -> Value {
    format!(
        "sha256:{}",
        sha256(sorted(value.clone()).to_string().as_bytes())
    )
    .into()
}

/// The order of keys depends on a feature of serde_json, which any other crate can turn on.
fn sorted(mut value: Value) -> Value {
    value.sort_all_objects();
    value
}
