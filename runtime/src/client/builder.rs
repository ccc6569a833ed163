//! Sets up a client.

use std::fmt;
use std::sync::Arc;

use super::server::{Server, ServerOptions};
use super::{Client, Error, Settings, Shared, request_options};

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
    settings: Settings,
}

impl ClientBuilder {
    pub(super) fn new(model: String) -> Self {
        Self { server: ServerOptions::default(), settings: Settings::new(model) }
    }

    /// The key, in place of `OPENROUTER_API_KEY`.
    pub fn api_key(mut self, key: impl Into<String>) -> Self {
        self.server.key = Some(key.into());
        self
    }

    /// A server that speaks OpenRouter's protocol, in place of `OPENROUTER_BASE_URL`.
    ///
    /// It gets the key from the environment only if it is one of OpenRouter's hosts, or the one in
    /// `OPENROUTER_BASE_URL`.
    pub fn base_url(mut self, url: impl Into<String>) -> Self {
        (self.server.url, self.server.is_plain) = (Some(url.into()), false);
        self
    }

    /// A plain OpenAI-compatible server, such as llama.cpp, vLLM, Ollama or OpenAI itself.
    ///
    /// It gets none of OpenRouter's fields, and no key but one given with [`Self::api_key`].
    pub fn openai_compatible(mut self, base_url: impl Into<String>) -> Self {
        (self.server.url, self.server.is_plain) = (Some(base_url.into()), true);
        self
    }

    /// Your own HTTP client, such as for a proxy.
    ///
    /// Build it with `redirect(Policy::none())`, as ours is. Otherwise reqwest repeats a request
    /// wherever the server points, though it keeps the key from other origins.
    pub fn http_client(mut self, http: reqwest::Client) -> Self {
        self.server.http = Some(http);
        self
    }

    request_options!();

    /// Makes the client. Nothing is sent.
    ///
    /// # Errors
    ///
    /// [`MissingKey`](super::ErrorKind::MissingKey) if the server is OpenRouter and there is no key.
    /// [`InvalidOptions`](super::ErrorKind::InvalidOptions) for a bad URL or option, or if a key
    /// would travel over plain HTTP to another machine.
    pub fn build(self) -> Result<Client, Error> {
        let server = Server::new(self.server)?;
        self.settings.check(server.is_router).map_err(Error::invalid_options)?;
        let shared = Shared { server, health: Default::default(), catalogue: Default::default() };
        Ok(Client { shared: Arc::new(shared), settings: Arc::new(self.settings) })
    }

    fn settings_mut(&mut self) -> &mut Settings {
        &mut self.settings
    }
}

impl fmt::Debug for ClientBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientBuilder").field("model", &self.settings.model).finish_non_exhaustive()
    }
}
