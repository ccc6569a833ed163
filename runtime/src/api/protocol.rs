//! The seam behind which each protocol lies.

use reqwest::Url;
use reqwest::header::HeaderMap;

use super::message::{Message, Part};
use super::openrouter::catalogue::Endpoint;
use super::parameters::Parameters;
use super::sink::{Revise, Sink};
use crate::call::adaptation::Adaptations;
use crate::call::route::Route;
use crate::schema::OutputSchema;

pub(crate) trait Protocol: Sync {
    fn home(&self) -> &'static Home;

    /// The URL for an address as the user wrote it, if the vendor's own tools let parts be left out.
    fn complete_address(&self, text: &str) -> String {
        text.to_owned()
    }

    /// Refuses an option that the protocol cannot honour, so that none is dropped in silence.
    fn check(&self, model: &str, parameters: &Parameters) -> Result<(), String>;

    fn habits(&self, base: &Url, model: &str, parameters: &Parameters) -> Habits;

    /// Refuses an attachment that the protocol has no form for.
    fn check_part(&self, _: &Part) -> Result<(), String> {
        Ok(())
    }

    fn write(&self, request: &Request<'_>) -> Written;
}

/// Where a protocol is usually served, and where its key is found.
pub(crate) struct Home {
    /// The vendor, as a message names it.
    pub vendor: &'static str,
    pub url: &'static str,
    /// The variable that holds another address, if there is one. That address gets the key as well.
    pub url_variable: Option<&'static str>,
    /// The first of these variables that is set holds the key.
    pub key_variables: &'static [&'static str],
    /// The key from the environment goes only to this host and its subdomains, which demand one.
    pub domain: &'static str,
}

/// What is known of how a server treats a model.
pub(crate) struct Habits {
    /// The model sees the schema's descriptions, so the prompt need not list the fields.
    pub is_shown_schema: bool,
    /// The model may reason for minutes without any sign of it in the stream.
    pub reasons_silently: bool,
    /// The server may be llama.cpp, whose grammar cuts long numbers short.
    pub may_cut_numbers: bool,
}

/// One attempt, in terms that hold for every protocol.
pub(crate) struct Request<'a> {
    pub base: &'a Url,
    pub model: &'a str,
    pub system: Option<&'a str>,
    pub messages: &'a [&'a Message],
    pub output: &'a OutputSchema,
    pub parameters: &'a Parameters,
    pub route: &'a Route,
    /// The model's endpoints, if they have been looked up.
    pub catalogue: &'a [Endpoint],
    pub is_retry: bool,
}

impl Request<'_> {
    pub fn streams(&self) -> bool {
        self.parameters.streams() && !self.route.adaptations.has(Adaptations::NO_STREAM)
    }

    /// About how many bytes the body takes, so that a large file is not copied as the body grows.
    pub fn size(&self) -> usize {
        let messages: usize = self.messages.iter().map(|message| message.size()).sum();
        messages + self.system.map_or(0, str::len) + self.output.schema().len() + 1024
    }
}

/// A request as HTTP carries it, but for the key and the user's own headers.
pub(crate) struct Written {
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    /// The changes that are left to be made if the server refuses this form.
    pub possible: Adaptations,
    pub dialect: Box<dyn Dialect>,
}

/// Reads the messages of one response: its whole body, or each event of its stream.
pub(crate) trait Dialect: Send {
    /// Gives what `json` says to `sink`. `false` if it is not a message of this protocol.
    fn read(&mut self, json: &str, sink: &mut Sink<'_>) -> bool;

    /// What this protocol adds to the common verdict on a server's error.
    fn revise(&self) -> Revise {
        |_, _, _| {}
    }
}

/// `base` with more segments. Each is escaped, so that no name can reach another path.
pub(crate) fn joined<'a>(base: &Url, segments: impl IntoIterator<Item = &'a str>) -> Url {
    let mut url = base.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
    url
}

/// Whether `url` is at `domain` or one of its subdomains.
pub(crate) fn is_within(url: &Url, domain: &str) -> bool {
    url.host_str().and_then(|host| host.strip_suffix(domain)).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}
