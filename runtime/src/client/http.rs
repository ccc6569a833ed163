//! Makes the HTTP client, and reads what reqwest gives back.

use std::net::IpAddr;
use std::sync::Arc;

use reqwest::{Response, Url, redirect};

use crate::call::error::{Error, Source};
use crate::schema::printable;

const MOST_LOOKUP_BYTES: usize = 8 << 20;

/// reqwest shows a client's policy only in its `Debug`. If that changes, this errs on the safe side.
pub(super) fn may_follow_redirects(http: &reqwest::Client) -> bool {
    !format!("{http:?}").contains(r#"redirect_policy: "Policy(None)""#)
}

pub(super) fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    host == "localhost"
        || host
            .trim_matches(['[', ']'])
            .parse()
            .is_ok_and(|address: IpAddr| address.is_loopback())
}

pub(super) fn http_client(base: &Url) -> Result<reqwest::Client, Error> {
    check_tls(base).map_err(Error::invalid_options)?;
    let built = http_builder(base).build();
    // rustls refuses to start on a machine without CA certificates, which plain HTTP does not need.
    #[cfg(feature = "__tls")]
    let built = match built {
        Err(_) if base.scheme() == "http" => http_builder(base).tls_certs_only([]).build(),
        built => built,
    };
    built.map_err(|error| {
        let (cause, source) = describe(error);
        Error::invalid_options(format!("no HTTP client could be made: {cause}"))
            .with_source(Some(source))
    })
}

fn http_builder(base: &Url) -> reqwest::ClientBuilder {
    let builder = reqwest::Client::builder()
        .redirect(redirect::Policy::none())
        .user_agent(concat!("strictly/", env!("CARGO_PKG_VERSION")));
    // All calls share one HTTP/2 connection. Pings find a dead one, which would take every retry with
    // it, and the wide window keeps streams that nobody is reading from holding up the others.
    #[cfg(feature = "http2")]
    let builder = builder
        .http2_keep_alive_interval(std::time::Duration::from_secs(30))
        .http2_initial_connection_window_size(1 << 30);
    // A proxy from the environment would carry the key off the machine in plain HTTP.
    if is_loopback(base) {
        builder.no_proxy()
    } else {
        builder
    }
}

/// Refuses a choice of TLS features with which `base` cannot be reached.
fn check_tls(base: &Url) -> Result<(), &'static str> {
    // reqwest would panic, whatever the scheme is.
    #[cfg(all(
        feature = "rustls-no-provider",
        not(any(feature = "rustls", feature = "native-tls"))
    ))]
    if rustls::crypto::CryptoProvider::get_default().is_none() {
        return Err(
            "the feature `rustls-no-provider` needs a provider: call `CryptoProvider::install_default` first",
        );
    }
    if base.scheme() == "https" && !cfg!(feature = "__tls") {
        return Err("an https URL needs TLS: turn on strictly's feature `rustls` or `native-tls`");
    }
    Ok(())
}

/// The innermost cause, which says the most, and the error without its URL, which may hold a secret.
pub(super) fn describe(error: reqwest::Error) -> (String, Source) {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |cause| {
        cause.source()
    });
    (
        printable(
            &causes.last().map(ToString::to_string).unwrap_or_default(),
            300,
        ),
        Arc::new(error),
    )
}

/// The answer to a lookup, unless it is too long.
pub(super) async fn read_body(response: &mut Response) -> reqwest::Result<Option<String>> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        if body.len() > MOST_LOOKUP_BYTES {
            return Ok(None);
        }
    }
    Ok(Some(String::from_utf8_lossy(&body).into_owned()))
}

#[cfg(all(test, not(any(feature = "rustls", feature = "native-tls"))))]
#[test]
fn missing_tls_is_an_error_that_names_the_feature() {
    let error = http_client(&"https://localhost".parse().unwrap())
        .unwrap_err()
        .to_string();
    let remedy = if cfg!(feature = "rustls-no-provider") {
        "install_default"
    } else {
        "`rustls` or `native-tls`"
    };
    assert!(error.contains(remedy), "{error}");
}
