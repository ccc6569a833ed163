//! What all attempts of a call have in common, and the request for each.

use std::hash::{DefaultHasher, Hash, Hasher};

use reqwest::header::{CONTENT_TYPE, HeaderValue};
use reqwest::{Method, RequestBuilder};
use serde_json::Value;

use super::policy::Route;
use super::{Client, Error, Input, Turn};
use crate::decode::{LongNumbers, UntypedDecoder};
use crate::schema::{ROOT_KEY, Shape};
use crate::wire::message::{Message, Part};
use crate::wire::prompt;
use crate::wire::request::{Request, STRICT_TOOLS_BETA};
use crate::{DecodeError, DecodeOptions, Mode, OutputSchema};

/// A type with its type erased, so that one copy of the client serves all.
#[derive(Clone, Copy)]
pub(super) struct Output {
    pub shape: &'static Shape,
    pub schema: &'static str,
}

pub(super) struct Prepared {
    pub output: OutputSchema,
    /// Earlier turns, and the input.
    pub messages: Vec<Message>,
    /// Tells this schema and mode from others, for provider health.
    pub fingerprint: u64,
    pub decoding: DecodeOptions,
}

/// What a retry adds to the original request.
pub(super) struct Additions<'a> {
    pub rejected: Option<(&'a str, &'a DecodeError)>,
    pub annotations: &'a [Value],
    pub is_retry: bool,
}

impl Prepared {
    pub async fn new(client: &Client, Output { shape, schema }: Output, input: &Input) -> Result<Self, Error> {
        let settings = &client.settings;
        settings.check(client.is_router()).map_err(Error::invalid_options)?;
        let output = OutputSchema::new(shape, schema, settings.choices())?;

        let mut messages = Vec::new();
        for turn in &settings.earlier_turns {
            messages.push(match turn {
                Turn::User(input) => Message::user(input.load().await?),
                Turn::Assistant(text) => Message::assistant(text, Vec::new()),
                Turn::Answer(json) => {
                    let reply =
                        if shape.as_object().is_some() { json.clone() } else { format!(r#"{{"{ROOT_KEY}":{json}}}"#) };
                    let mut decoder = UntypedDecoder::new(shape, &settings.decoding);
                    let verdict = decoder.push(&reply).and_then(|()| decoder.finish());
                    verdict.map_err(|error| {
                        Error::invalid_options(format!("a worked example is not a valid answer: {error}"))
                    })?;
                    Message::assistant(&reply, Vec::new())
                }
            });
        }
        messages.push(Message::user(input.load().await?));

        let mut hasher = DefaultHasher::new();
        (output.schema(), settings.parameters.mode).hash(&mut hasher);
        let may_be_llama_cpp = !client.is_router() && !client.shared.server.host().ends_with("api.openai.com");
        let long_numbers = LongNumbers::new(messages.iter().flat_map(Message::users_texts).collect(), may_be_llama_cpp);
        let decoding = DecodeOptions { long_numbers: Some(long_numbers.into()), ..settings.decoding.clone() };
        Ok(Self { output, messages, fingerprint: hasher.finish(), decoding })
    }

    pub fn request(&self, client: &Client, model: &str, route: &Route, additions: &Additions<'_>) -> RequestBuilder {
        let (settings, is_router) = (&client.settings, client.is_router());
        let mode = settings.parameters.mode;
        let lists_fields = matches!(mode, Mode::JsonObject | Mode::Prompt)
            || settings.lists_fields.unwrap_or(!(is_router && prompt::is_shown_schema(model)));
        let system = settings
            .instructs
            .then(|| Message::system(&prompt::system(settings.system.as_deref(), &self.output, mode, lists_fields)));
        let exchange = match (additions.rejected, additions.annotations) {
            (Some((reply, error)), _) => Some((reply, prompt::follow_up(error))),
            (None, [_, ..]) => Some((prompt::FILES_READ, prompt::GO_ON.to_owned())),
            (None, []) => None,
        };
        let later = exchange.map(|(said, answer)| {
            [Message::assistant(said, additions.annotations.to_vec()), Message::user(vec![Part::text(&answer)])]
        });
        let messages: Vec<&Message> = system.iter().chain(&self.messages).chain(later.iter().flatten()).collect();
        let body = Request {
            model,
            messages: &messages,
            output: &self.output,
            parameters: &settings.parameters,
            routing: is_router.then(|| route.narrow(&settings.routing)),
            streams: route.streams,
            forces_tool: route.forces_tool,
            token_cap: route.token_cap,
        };

        let mut headers = settings.headers.clone();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        if is_router && mode == Mode::Tool {
            headers.append("x-anthropic-beta", HeaderValue::from_static(STRICT_TOOLS_BETA));
        }
        if is_router && additions.is_retry {
            // An account's response cache would give the same bad reply back.
            headers.insert("x-openrouter-cache", HeaderValue::from_static("false"));
        }
        client.shared.server.request(Method::POST, ["chat", "completions"], &[]).headers(headers).body(body.to_bytes())
    }
}
