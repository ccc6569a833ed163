//! Sets up a client.

use std::fmt;
use std::sync::Arc;

use super::backend::Backend;
use super::backend::generation::{Generate, erase};
use super::handle::{Client, Shared};
use super::options::request_options;
use super::server::{Server, ServerOptions};
use super::settings::Settings;
use crate::api::choice::Api;
use crate::call::error::Error;

/// The options of a [`Client`]. All but those about the server can also be set on one request.
///
/// ```
/// use std::time::Duration;
///
/// let client = strictly::Client::builder("llama")
///     .openai_compatible("http://localhost:8080/v1")
///     .temperature(0.0)
///     .deadline(Duration::from_secs(60))
///     .build()?;
/// # Ok::<(), strictly::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct ClientBuilder {
    server: ServerOptions,
    backend: Option<Generate>,
    settings: Settings,
    keys: Keys,
}

/// Where the key comes from, if `api_key` gives none.
#[derive(Clone, Copy, PartialEq)]
enum Keys {
    Environment,
    Nowhere,
    EachRequest,
}

impl Client {
    /// A client for `model` on OpenRouter, from `OPENROUTER_API_KEY` and, if it is set, `OPENROUTER_BASE_URL`.
    ///
    /// # Errors
    ///
    /// As for [`ClientBuilder::build`].
    pub fn new(model: impl Into<String>) -> Result<Self, Error> {
        Self::builder(model).build()
    }

    /// A client with options.
    pub fn builder(model: impl Into<String>) -> ClientBuilder {
        ClientBuilder {
            server: ServerOptions::default(),
            backend: None,
            settings: Settings::new(model.into()),
            keys: Keys::Environment,
        }
    }
}

impl ClientBuilder {
    /// The protocol, with its usual address and the variable that holds its key. It is OpenRouter's by default.
    pub fn api(mut self, api: Api) -> Self {
        self.server.api = api;
        self
    }

    /// Another address for the protocol.
    ///
    /// It gets the key from the environment only if it is one of the vendor's own hosts, or the one
    /// that a variable such as `OPENROUTER_BASE_URL` names.
    pub fn base_url(mut self, url: impl Into<String>) -> Self {
        self.server.url = Some(url.into());
        self
    }

    /// A plain OpenAI-compatible server, such as llama.cpp, vLLM, Ollama or OpenAI itself.
    ///
    /// It gets none of OpenRouter's fields, and no key but one given with [`Self::api_key`]. If it turns
    /// out to be Ollama, requests move to [`Api::Ollama`]'s protocol, in which no prompt is cut.
    pub fn openai_compatible(mut self, base_url: impl Into<String>) -> Self {
        if self.keys == Keys::Environment {
            self.keys = Keys::Nowhere;
        }
        self.api(Api::OpenAi).base_url(base_url)
    }

    /// A [back end of your own](crate::backend), which answers in place of a server.
    pub fn backend(self, backend: impl Backend) -> Self {
        // No request goes to this address. It only stands for a server that is its own one provider.
        Self {
            backend: Some(erase(backend)),
            ..self.openai_compatible("http://localhost")
        }
    }

    /// Gives the client no key from the environment, so that each request has to bring its own with
    /// `api_key`. A service then cannot bill one tenant's call to itself by mistake.
    pub fn key_for_each_request(self) -> Self {
        Self {
            keys: Keys::EachRequest,
            ..self
        }
    }

    /// Your own HTTP client, such as for a proxy.
    ///
    /// Build it with `redirect(Policy::none())`, as ours is. Otherwise reqwest repeats a request
    /// wherever the server points, and keeps only `Authorization` from other origins. The key then goes
    /// in that header, and for Gemini, which does not take it there, [`Self::build`] fails.
    pub fn http_client(mut self, http: reqwest::Client) -> Self {
        self.server.http = Some(http);
        self
    }

    request_options!();

    /// Makes the client. Nothing is sent.
    ///
    /// # Errors
    ///
    /// [`MissingKey`](crate::ErrorKind::MissingKey) if the server is a vendor's own and there is no key.
    /// [`InvalidOptions`](crate::ErrorKind::InvalidOptions) for a bad URL or option, or if a key
    /// would travel over plain HTTP to another machine.
    pub fn build(self) -> Result<Client, Error> {
        let Self {
            server,
            backend,
            mut settings,
            keys,
        } = self;
        let server = Server::new(server)?;
        // What is given in the vendor's own key header is the key, and is guarded as one.
        if !settings.is_key_given
            && let Some(key) = server
                .home
                .key_header
                .and_then(|header| settings.headers.remove(header.name))
        {
            settings.set_key(&String::from_utf8_lossy(key.as_bytes()));
        }
        if keys == Keys::Environment && !settings.is_key_given {
            server
                .key_from_environment()
                .inspect(|key| settings.set_key(key));
        }
        let needs_key =
            settings.may_send() && (keys == Keys::Environment || settings.key.is_some());
        let shared = Shared {
            server,
            backend,
            memory: Arc::default(),
            catalogue: Default::default(),
        };
        let client = Client {
            shared: Arc::new(shared),
            settings: Arc::new(settings),
        };
        client.check_options()?;
        if needs_key {
            client
                .shared
                .server
                .check_key(client.settings.key.as_ref())?;
        }
        Ok(client)
    }

    fn settings_mut(&mut self) -> &mut Settings {
        &mut self.settings
    }
}

impl fmt::Debug for ClientBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientBuilder")
            .field("model", &self.settings.model)
            .finish_non_exhaustive()
    }
}
