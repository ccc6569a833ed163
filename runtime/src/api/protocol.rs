//! What each protocol has to provide: checks on the options, the request, and a reader for the
//! reply.

use reqwest::Url;
use reqwest::header::HeaderMap;
use serde::Serialize;

use super::error_context::Revise;
use super::message::{Message, Part};
use super::ollama::vision::VisionCheck;
use super::openrouter::catalogue::Endpoint;
use super::parameters::Parameters;
use super::sink::Sink;
use super::vendor::Vendor;
use crate::call::adaptation::Adaptations;
use crate::call::route::Route;
use crate::schema::OutputSchema;

pub(crate) trait Protocol: Sync {
    fn vendor(&self) -> &'static Vendor;

    /// The vendor that serves `base`, for a protocol that more than one vendor speaks.
    fn vendor_at(&self, _base: &Url) -> &'static Vendor {
        self.vendor()
    }

    /// The URL for an address as the user wrote it, if the vendor's own tools let parts be left out.
    fn complete_address(&self, text: &str) -> String {
        text.to_owned()
    }

    /// Refuses an address, in words that follow its name.
    fn check_address(&self, _: &Url) -> Result<(), &'static str> {
        Ok(())
    }

    /// Refuses an option that the protocol cannot honour, so that none is dropped in silence.
    fn check(&self, model: &str, parameters: &Parameters) -> Result<(), String>;

    fn behaviour(&self, base: &Url, model: &str, parameters: &Parameters) -> ModelBehaviour;

    /// Refuses an attachment that the protocol has no form for.
    fn check_part(&self, _: &Part) -> Result<(), String> {
        Ok(())
    }

    fn write(&self, request: &Request<'_>) -> HttpRequest;
}

/// What is known of how a server treats a model.
pub(crate) struct ModelBehaviour {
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
    /// How many of the messages come before the input.
    pub earlier: usize,
    pub output: &'a OutputSchema,
    pub parameters: &'a Parameters,
    pub route: &'a Route,
    /// The model's endpoints, if they have been looked up.
    pub catalogue: &'a [Endpoint],
    pub is_retry: bool,
}

impl<'a> Request<'a> {
    pub fn streams(&self) -> bool {
        self.parameters.streams() && !self.route.adaptations.has(Adaptations::NO_STREAM)
    }

    /// The messages that other calls may share, and that are worth caching.
    pub fn earlier_messages(&self) -> &'a [&'a Message] {
        &self.messages[..self.earlier]
    }

    /// The JSON of `body`, which is this request in some protocol's form.
    pub fn body(&self, body: &impl Serialize) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.size());
        serde_json::to_writer(&mut bytes, body).expect("a request has only string keys");
        bytes
    }

    /// About how many bytes the body takes, so that a large file is not copied as the body grows.
    fn size(&self) -> usize {
        let messages: usize = self.messages.iter().map(|message| message.size()).sum();
        messages + self.system.map_or(0, str::len) + self.output.schema().len() + 1024
    }
}

/// A request as HTTP carries it, but for the key and the user's own headers.
pub(crate) struct HttpRequest {
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    /// The changes that are left to be made if the server refuses this form.
    pub possible: Adaptations,
    pub reader: Box<dyn ReplyReader>,
    pub vision_check: Option<VisionCheck>,
}

/// Reads the messages of one response: its whole body, or each event of its stream.
pub(crate) trait ReplyReader: Send {
    /// Gives what `json` says to `sink`. `false` if it is not a message of this protocol.
    fn read(&mut self, json: &str, sink: &mut Sink<'_>) -> bool;

    /// What this protocol adds to the common verdict on a server's error.
    fn revise(&self) -> Revise {
        |_, _, _| {}
    }
}
