//! What a client has to know of a vendor to reach it: its address, and where its key goes.

use reqwest::Url;

use super::url::is_within;

/// Where a protocol is usually served, and where its key is found.
pub(crate) struct Vendor {
    /// The vendor, as a message names it.
    pub name: &'static str,
    pub url: &'static str,
    /// The variable that holds another address, if there is one. That address gets the key as well.
    pub url_variable: Option<&'static str>,
    /// The first of these variables that is set holds the key.
    pub key_variables: &'static [&'static str],
    /// The key from the environment goes only to these hosts and their subdomains, which demand one.
    pub domains: &'static [&'static str],
    /// `None` if the key goes in `Authorization`.
    pub key_header: Option<KeyHeader>,
}

/// A vendor's own header for the key.
#[derive(Clone, Copy)]
pub(crate) struct KeyHeader {
    pub name: &'static str,
    /// The vendor does not take the key in `Authorization` instead.
    pub is_required: bool,
}

impl Vendor {
    /// Whether `url` is at one of the vendor's own hosts.
    pub fn owns(&self, url: &Url) -> bool {
        self.domains.iter().any(|domain| is_within(url, domain))
    }
}
