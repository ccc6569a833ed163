//! Where requests go, and who may see the key.

use std::net::IpAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use reqwest::header::{AUTHORIZATION, HeaderValue};
use reqwest::{Method, RequestBuilder, Response, Url, redirect};

use super::{Error, ErrorKind};

const KEY_VARIABLE: &str = "OPENROUTER_API_KEY";
const URL_VARIABLE: &str = "OPENROUTER_BASE_URL";
const DEFAULT_URL: &str = "https://openrouter.ai/api/v1";
/// A connection that was closed already fails within about one round trip.
const STALE_WITHIN: Duration = Duration::from_millis(500);

#[derive(Clone, Default)]
pub(super) struct ServerOptions {
    pub url: Option<String>,
    pub key: Option<String>,
    pub is_plain: bool,
    pub http: Option<reqwest::Client>,
}

pub(super) struct Server {
    http: reqwest::Client,
    base: Url,
    authorization: Option<HeaderValue>,
    pub is_router: bool,
    /// A response has come since a request last failed, so its connection may be in the pool.
    may_reuse: AtomicBool,
}

impl Server {
    pub fn new(options: ServerOptions) -> Result<Self, Error> {
        let from_environment = variable(URL_VARIABLE).filter(|_| !options.is_plain);
        let base = match (&options.url, &from_environment) {
            (Some(url), _) => base_url(url, "the base URL")?,
            (None, Some(url)) => base_url(url, URL_VARIABLE)?,
            (None, None) => base_url(DEFAULT_URL, "the base URL")?,
        };
        let host = base.host_str().unwrap_or_default();
        let is_openrouter = host == "openrouter.ai" || host.ends_with(".openrouter.ai");
        let is_named_in_environment =
            from_environment.and_then(|url| Url::parse(&url).ok()).is_some_and(|url| url.origin() == base.origin());
        let may_have_own_key = !options.is_plain && (is_openrouter || is_named_in_environment);

        let key = options.key.or_else(|| variable(KEY_VARIABLE).filter(|_| may_have_own_key));
        let key = key.as_deref().map(str::trim).filter(|key| !key.is_empty());
        if key.is_none() && is_openrouter {
            let message =
                format!("there is no key for OpenRouter: set {KEY_VARIABLE}, or use `Client::builder(..).api_key(..)`");
            return Err(Error::new(ErrorKind::MissingKey, message));
        }
        let is_loopback = host == "localhost"
            || host.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback());
        if key.is_some() && base.scheme() == "http" && !is_loopback {
            return Err(Error::invalid_options(format!(
                "the key would travel to {host} unencrypted: use https, or no key"
            )));
        }

        let http = options.http.map_or_else(|| http_client(is_loopback), Ok)?;
        Ok(Self {
            http,
            authorization: key.map(authorization).transpose()?,
            base,
            is_router: !options.is_plain,
            may_reuse: false.into(),
        })
    }

    pub fn host(&self) -> &str {
        self.base.host_str().unwrap_or_default()
    }

    pub fn key(&self) -> Option<&str> {
        self.authorization.as_ref()?.to_str().ok()?.strip_prefix("Bearer ")
    }

    /// Sends `request`, and once more if it went into a kept connection that the server had closed.
    /// llama.cpp closes each after a stream, although it promises to keep it.
    pub async fn send(&self, request: RequestBuilder) -> reqwest::Result<Response> {
        let spare = if self.may_reuse.load(Ordering::Relaxed) { request.try_clone() } else { None };
        let started = Instant::now();
        let response = match (request.send().await, spare) {
            (Err(error), Some(spare))
                if !error.is_connect() && !error.is_timeout() && started.elapsed() < STALE_WITHIN =>
            {
                spare.send().await
            }
            (response, _) => response,
        };
        self.may_reuse.store(response.is_ok(), Ordering::Relaxed);
        response
    }

    /// Each segment and value is escaped, so that no name can reach another path.
    pub fn request<'a>(
        &self,
        method: Method,
        path: impl IntoIterator<Item = &'a str>,
        query: &[(&str, &str)],
    ) -> RequestBuilder {
        let mut url = self.base.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        let request = self.http.request(method, url);
        match &self.authorization {
            Some(authorization) => request.header(AUTHORIZATION, authorization),
            None => request,
        }
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

/// The errors do not repeat the URL, which may hold a secret.
fn base_url(text: &str, source: &str) -> Result<Url, Error> {
    let problem = match Url::parse(text) {
        Ok(url) if !matches!(url.scheme(), "http" | "https") => "does not begin with https:// or http://".into(),
        Ok(url) if !url.username().is_empty() || url.password().is_some() => {
            "holds credentials; give the key with `api_key`".into()
        }
        Ok(url) => return Ok(url),
        Err(error) => format!("is not a URL like {DEFAULT_URL}: {error}"),
    };
    Err(Error::invalid_options(format!("{source} {problem}")))
}

fn authorization(key: &str) -> Result<HeaderValue, Error> {
    let header =
        HeaderValue::try_from(format!("Bearer {key}")).ok().filter(|_| key.bytes().all(|byte| byte.is_ascii_graphic()));
    let mut header = header
        .ok_or_else(|| Error::invalid_options("the key has a space or an unusual character in it: copy it again"))?;
    header.set_sensitive(true);
    Ok(header)
}

fn http_client(is_loopback: bool) -> Result<reqwest::Client, Error> {
    let builder = reqwest::Client::builder()
        .redirect(redirect::Policy::none())
        .user_agent(concat!("strictly/", env!("CARGO_PKG_VERSION")));
    // A proxy from the environment would carry the key off the machine in plain HTTP.
    let builder = if is_loopback { builder.no_proxy() } else { builder };
    builder.build().map_err(|error| {
        Error::invalid_options(format!("no HTTP client could be made: {}", super::exchange::describe(error)))
    })
}
