//! Where requests go, and who may see the key.

use std::pin::pin;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use reqwest::header::AUTHORIZATION;
use reqwest::{Method, RequestBuilder, Response, Url};
use tokio::runtime::Handle;

use super::http::{http_client, is_loopback, may_follow_redirects};
use super::key::Key;
use crate::api::choice::Api;
use crate::api::protocol::Protocol;
use crate::api::vendor::{KeyHeader, Vendor};
use crate::call::error::Error;
use crate::call::kind::ErrorKind;

/// A connection that was closed already fails within about one round trip.
const STALE_WITHIN: Duration = Duration::from_millis(500);

#[derive(Clone, Default)]
pub(super) struct ServerOptions {
    pub api: Option<Api>,
    pub url: Option<String>,
    pub http: Option<reqwest::Client>,
}

pub(super) struct Server {
    pub api: Api,
    pub base: Url,
    /// The vendor whose key and header go with `base`.
    pub vendor: &'static Vendor,
    http: reqwest::Client,
    /// reqwest would carry any header but `Authorization` to wherever a redirect points.
    may_follow_redirects: bool,
    /// It is the vendor's own host, or the one that the environment names in its place.
    may_have_key_from_environment: bool,
    /// A response has come since a request last failed, so its connection may be in the pool.
    may_reuse: AtomicBool,
    /// A connection is driven by the runtime that made it, and stalls once that one is idle or blocked.
    /// So a blocking client has all of its connections made on its own.
    pub runtime: OnceLock<Box<dyn AsRef<Handle> + Send + Sync>>,
}

impl Server {
    pub fn new(ServerOptions { api, url, http }: ServerOptions) -> Result<Self, Error> {
        let api = api.unwrap_or_default();
        let protocol = api.protocol();
        let vendor = protocol.vendor();
        let from_environment = vendor
            .url_variable
            .and_then(|name| Some(base_url(&variable(name)?, name, protocol)));
        // A bad address in the environment is an error only if the user gives none.
        let base = match (&url, &from_environment) {
            (Some(url), _) => base_url(url, "the base URL", protocol),
            (None, Some(url)) => url.clone(),
            (None, None) => base_url(vendor.url, "the base URL", protocol),
        }?;
        // Whoever sets the address in the environment also sets the key there, and so trusts it.
        let is_named = from_environment
            .and_then(Result::ok)
            .is_some_and(|url| url.origin() == base.origin());
        let vendor = protocol.vendor_at(&base);
        Ok(Self {
            api,
            vendor,
            may_follow_redirects: http.as_ref().is_some_and(may_follow_redirects),
            http: http.map_or_else(|| http_client(&base), Ok)?,
            may_have_key_from_environment: is_named || vendor.owns(&base),
            may_reuse: false.into(),
            runtime: OnceLock::new(),
            base,
        })
    }

    pub fn protocol(&self) -> &'static dyn Protocol {
        self.api.protocol()
    }

    pub fn host(&self) -> &str {
        self.base.host_str().unwrap_or_default()
    }

    /// The key in the environment, if this server is one that may see it.
    pub fn key_from_environment(&self) -> Option<String> {
        let names = self
            .vendor
            .key_variables
            .iter()
            .filter(|_| self.may_have_key_from_environment);
        names.copied().find_map(variable)
    }

    /// Refuses a key that is needed and missing, or that others could read on its way.
    pub fn check_key(&self, key: Option<&Key>) -> Result<(), Error> {
        let Vendor {
            name: vendor,
            key_variables,
            ..
        } = self.vendor;
        match key {
            // Only the vendor's own hosts are known to demand a key. A local server needs none.
            None if self.vendor.owns(&self.base) => Err(Error::new(
                ErrorKind::MissingKey,
                format!(
                    "there is no key for {vendor}: set {}, or give one with `api_key`",
                    key_variables.join(" or ")
                ),
            )),
            Some(_) if self.base.scheme() == "http" && !is_loopback(&self.base) => {
                Err(Error::invalid_options(format!(
                    "the key would travel to {} unencrypted: use https, or no key",
                    self.host()
                )))
            }
            Some(key) if self.may_follow_redirects && self.key_header(key).is_some() => {
                Err(Error::invalid_options(format!(
                    "a redirect would carry {vendor}'s key to another host: build the client that you give to \
                     `http_client` with `redirect(Policy::none())`"
                )))
            }
            _ => Ok(()),
        }
    }

    /// The header that carries `key`, unless that is `Authorization`.
    fn key_header(&self, key: &Key) -> Option<KeyHeader> {
        self.vendor
            .key_header
            .filter(|header| !key.is_token() && (header.is_required || !self.may_follow_redirects))
    }

    /// Sends `request`, and once more if it went into a kept connection that the server had closed.
    /// llama.cpp closes each after a stream, although it promises to keep it.
    pub async fn send(&self, request: RequestBuilder) -> reqwest::Result<Response> {
        // The copy shares the body's bytes, so it is cheap.
        let spare = if self.may_reuse.load(Ordering::Relaxed) {
            request.try_clone()
        } else {
            None
        };
        let started = Instant::now();
        let response = match (self.send_once(request).await, spare) {
            // A failure to connect or a timeout was not on a kept connection, and a late failure
            // may have been billed.
            (Err(error), Some(spare))
                if !error.is_connect()
                    && !error.is_timeout()
                    && started.elapsed() < STALE_WITHIN =>
            {
                self.send_once(spare).await
            }
            (response, _) => response,
        };
        self.may_reuse.store(response.is_ok(), Ordering::Relaxed);
        response
    }

    async fn send_once(&self, request: RequestBuilder) -> reqwest::Result<Response> {
        let mut sending = pin!(async { request.send().await });
        std::future::poll_fn(|context| {
            // A new connection is spawned on whichever runtime is current during the poll.
            let _context = self
                .runtime
                .get()
                .map(|runtime| (**runtime).as_ref().enter());
            sending.as_mut().poll(context)
        })
        .await
    }

    pub fn request(&self, method: Method, url: Url, key: Option<&Key>) -> RequestBuilder {
        let request = self.http.request(method, url);
        match key {
            Some(key) if let Some(header) = self.key_header(key) => {
                request.header(header.name, &key.bare)
            }
            Some(key) => request.header(AUTHORIZATION, &key.authorization),
            None => request,
        }
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name)
        .ok()
        .filter(|value| !value.trim().is_empty())
}

/// The errors do not repeat the URL, which may hold a secret.
fn base_url(text: &str, source: &str, protocol: &dyn Protocol) -> Result<Url, Error> {
    let problem = match Url::parse(&protocol.complete_address(text)) {
        Ok(url) if !matches!(url.scheme(), "http" | "https") => {
            "does not begin with https:// or http://".into()
        }
        Ok(url) if !url.username().is_empty() || url.password().is_some() => {
            "holds credentials; give the key with `api_key`".into()
        }
        Ok(url) if let Err(problem) = protocol.check_address(&url) => problem.into(),
        Ok(url) => return Ok(url),
        Err(error) => format!("is not a URL like {}: {error}", protocol.vendor().url),
    };
    Err(Error::invalid_options(format!("{source} {problem}")))
}
