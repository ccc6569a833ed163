//! Sets up a client.

use std::fmt;
use std::sync::Arc;

use super::backend::Backend;
use super::backend::generation::{Generate, erase};
use super::handle::Client;
use super::options::request_options;
use super::server::{Server, ServerOptions};
use super::settings::Settings;
use super::shared::Shared;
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
    keys: KeySource,
}

/// Where the key comes from, if `api_key` gives none.
#[derive(Clone, Copy, PartialEq)]
enum KeySource {
    /// From the vendor's variable, if the server is one that may see that key.
    Environment,
    /// No key is sent.
    Nowhere,
    /// Every request has to bring one.
    EachRequest,
}

impl Client {
    /// Makes a client for `model` on OpenRouter. The key comes from `OPENROUTER_API_KEY`, and the
    /// address from `OPENROUTER_BASE_URL` if that is set.
    ///
    /// # Errors
    ///
    /// As for [`ClientBuilder::build`].
    pub fn new(model: impl Into<String>) -> Result<Self, Error> {
        Self::builder(model).build()
    }

    /// Begins to set up a client for `model`. A mistake in an option is reported by
    /// [`ClientBuilder::build`].
    pub fn builder(model: impl Into<String>) -> ClientBuilder {
        ClientBuilder {
            server: ServerOptions::default(),
            backend: None,
            settings: Settings::new(model.into()),
            keys: KeySource::Environment,
        }
    }
}

impl ClientBuilder {
    /// Chooses the protocol, and with it the usual address and the variable that holds the key. The
    /// default is OpenRouter's.
    pub fn api(mut self, api: Api) -> Self {
        self.server.api = Some(api);
        self
    }

    /// Sends requests to `url` in place of the protocol's usual address.
    ///
    /// It gets the key from the environment only if it is one of the vendor's own hosts, or the one
    /// that a variable such as `OPENROUTER_BASE_URL` names.
    pub fn base_url(mut self, url: impl Into<String>) -> Self {
        self.server.url = Some(url.into());
        self
    }

    /// Sends requests to a plain OpenAI-compatible server, such as llama.cpp, vLLM, Ollama or
    /// OpenAI itself.
    ///
    /// It gets none of OpenRouter's fields, and no key but one given with [`Self::api_key`]. If it turns
    /// out to be Ollama, requests move to [`Api::Ollama`]'s protocol, in which no prompt is cut.
    pub fn openai_compatible(mut self, base_url: impl Into<String>) -> Self {
        if self.keys == KeySource::Environment {
            self.keys = KeySource::Nowhere;
        }
        self.api(Api::OpenAi).base_url(base_url)
    }

    /// Has a [back end of your own](crate::backend) answer in place of a server.
    ///
    /// The options that concern a server are then errors: `api`, `base_url`, `http_client`, keys,
    /// headers, `cache_prompt`, `stream_on_wire(false)`, `Mode::Tool` and those of OpenRouter.
    pub fn backend(mut self, backend: impl Backend) -> Self {
        self.backend = Some(erase(backend));
        self
    }

    /// Gives the client no key, so that each request has to bring its own with `api_key`. A service
    /// then cannot bill one tenant's call to itself by mistake.
    ///
    /// A request without a key fails with [`MissingKey`](crate::ErrorKind::MissingKey). This takes
    /// the place of a key that the builder was given earlier, and [`Self::build`] refuses a later one.
    pub fn key_for_each_request(mut self) -> Self {
        self.keys = KeySource::EachRequest;
        self.settings.key = None;
        self.settings.is_key_given = false;
        self
    }

    /// Sends requests through your own HTTP client, such as one with a proxy.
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
            mut keys,
        } = self;
        let server = if backend.is_some() {
            let options = placeholder_server(&server, keys)?;
            keys = KeySource::Nowhere;
            Server::new(options)?
        } else {
            Server::new(server)?
        };
        // What is given in the vendor's own key header is the key, and is guarded as one.
        if !settings.is_key_given
            && let Some(key) = server
                .vendor
                .key_header
                .and_then(|header| settings.headers.remove(header.name))
        {
            settings.set_key(&String::from_utf8_lossy(key.as_bytes()));
        }
        if keys == KeySource::EachRequest && settings.key.is_some() {
            settings.refuse(
                "with `key_for_each_request`, give the key to each request and not to the client",
            );
        }
        // A blank key counts as given, so `api_key("")` keeps the environment's key out.
        if keys == KeySource::Environment && !settings.is_key_given {
            server
                .key_from_environment()
                .inspect(|key| settings.set_key(key));
        }
        // A client that takes no key from the environment may still get one with each request, so
        // its lack is an error only then. A key that it does have is checked now.
        let needs_key =
            settings.may_send() && (keys == KeySource::Environment || settings.key.is_some());
        let shared = Shared {
            server,
            backend,
            needs_key_per_request: keys == KeySource::EachRequest,
            memory: Arc::default(),
            catalogue: Default::default(),
            vision: Default::default(),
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

/// The server of a client with a back end. No request goes to it: it only makes the call treat the
/// back end as a server that is its own one provider.
fn placeholder_server(given: &ServerOptions, keys: KeySource) -> Result<ServerOptions, Error> {
    if given.api.is_some()
        || given.url.is_some()
        || given.http.is_some()
        || keys == KeySource::EachRequest
    {
        return Err(Error::invalid_options(
            "a back end of your own takes no `api`, `base_url`, `http_client` or `key_for_each_request`",
        ));
    }
    Ok(ServerOptions {
        api: Some(Api::OpenAi),
        url: Some("http://localhost".into()),
        http: None,
    })
}

impl fmt::Debug for ClientBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientBuilder")
            .field("model", &self.settings.model)
            .finish_non_exhaustive()
    }
}
