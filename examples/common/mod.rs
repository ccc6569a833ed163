//! What several examples share.

#![allow(dead_code, reason = "each example uses a part")]

use std::path::Path;

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};
use strictly::testing::{FakeEndpoint, FakeRouter};
use strictly::{Client, ClientBuilder, structured_output};

/// A parcel on its way to a customer.
#[structured_output]
#[derive(Debug, PartialEq, Deserialize, Serialize)]
pub struct Shipment {
    /// Carrier tracking ID, copied exactly.
    #[strictly(check(max_length = 40))]
    pub tracking_number: String,
    /// Company that delivers the parcel.
    pub carrier: String,
    /// Days until delivery, if stated.
    pub eta_days: Option<u32>,
}

pub const NOTE: &str = "UPS 1Z999AA1 arrives in 3 days";
pub const SHIPMENT: &str = r#"{"tracking_number":"1Z999AA1","carrier":"UPS","eta_days":3}"#;

pub fn has_server() -> bool {
    ["OPENROUTER_API_KEY", "OPENROUTER_BASE_URL"]
        .iter()
        .any(|name| std::env::var(name).is_ok_and(|value| !value.is_empty()))
}

/// A client for `model` if there is one and a server to ask. Otherwise, one for a fake with these
/// endpoints, which has to be kept.
pub fn real_or_fake(
    model: Option<&str>,
    endpoints: impl IntoIterator<Item = FakeEndpoint>,
) -> (ClientBuilder, Option<FakeRouter>) {
    if let Some(model) = model.filter(|_| has_server()) {
        return (Client::builder(model), None);
    }
    eprintln!(
        "This runs on the fake router, with scripted replies. For a real model, set OPENROUTER_API_KEY and name one."
    );
    let router = FakeRouter::start(endpoints);
    (router.builder(), Some(router))
}

/// A text file in UTF-8, or in UTF-16 with a byte-order mark.
pub fn read_text(path: &Path) -> anyhow::Result<String> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {path:?}"))?;
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!is_damaged, "{path:?} is not UTF-8 text; save it as that");
    if let Some((before, _)) = text.split_once('\0') {
        let line = before.matches('\n').count() + 1;
        anyhow::bail!(
            "{path:?} has a NUL character in line {line}; remove it, or save the file as UTF-8 text"
        );
    }
    Ok(text.into_owned())
}
