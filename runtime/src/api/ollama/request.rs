//! The body of a request to `/api/chat`.

use std::borrow::Cow;

use reqwest::header::HeaderMap;
use serde::Serialize;
use serde_json::{Map, Value};

use super::address::url_of;
use super::fields;
use super::fit::Sent;
use super::reply::OllamaReply;
use super::vision::VisionCheck;
use crate::api::json::Lazy;
use crate::api::message::{Base64, File, Message, Part};
use crate::api::options::Mode;
use crate::api::prompt;
use crate::api::protocol::{HttpRequest, Request};
use crate::call::adaptation::Adaptations;

#[derive(Serialize)]
struct Body<'a, T> {
    model: &'a str,
    messages: Vec<Turn<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    format: Option<Lazy<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tools: Option<[T; 1]>,
    /// Ollama streams unless it is told not to.
    stream: bool,
    /// If true, a prompt that is too long loses its older messages, and then its start.
    truncate: bool,
    /// If true, the start of the prompt makes room for a reply that fills the context.
    shift: bool,
    #[serde(flatten)]
    fields: &'a Map<String, Value>,
}

#[derive(Serialize)]
struct Turn<'a> {
    role: &'static str,
    content: Cow<'a, str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    images: Vec<Base64<'a>>,
}

/// The request, or the reason why Ollama cannot honour it. `back_to_v1` is the change to make if the
/// server turns out not to have `/api/chat`.
pub(super) fn write(request: &Request<'_>, back_to_v1: Adaptations) -> Result<HttpRequest, String> {
    let Request {
        model,
        parameters,
        output,
        ..
    } = *request;
    let fields = fields::of(parameters)?;
    let system = request.system.map(|text| {
        Ok(Turn {
            role: "system",
            content: text.into(),
            images: Vec::new(),
        })
    });
    let messages = system
        .into_iter()
        .chain(request.messages.iter().map(|message| Turn::of(message)));
    let body = Body {
        model,
        messages: messages.collect::<Result<_, _>>()?,
        format: match parameters.mode {
            Mode::JsonSchema => Some(Lazy::of(output.schema())),
            Mode::JsonObject => Some(Lazy::of(r#""json""#)),
            Mode::Tool | Mode::Prompt => None,
        },
        tools: (parameters.mode == Mode::Tool).then(|| [output.tool(prompt::TOOL_DESCRIPTION)]),
        stream: request.streams(),
        truncate: false,
        shift: false,
        fields: &fields,
    };

    let token_cap = fields
        .get("options")
        .and_then(|options| options["num_predict"].as_u64());
    Ok(HttpRequest {
        url: url_of(request.base, "chat"),
        vision_check: vision_check(request),
        headers: HeaderMap::new(),
        body: request.body(&body),
        possible: Adaptations::NONE.and_if(request.streams(), Adaptations::NO_STREAM),
        reader: Box::new(OllamaReply::new(token_cap, Sent::of(request), back_to_v1)),
    })
}

/// What has to be asked before `request` is sent, if it has an image.
pub(super) fn vision_check(request: &Request<'_>) -> Option<VisionCheck> {
    let mut parts = request.messages.iter().flat_map(|message| &message.parts);
    let has_image = parts.any(|part| matches!(part, Part::Image(_)));
    has_image.then(|| VisionCheck {
        url: url_of(request.base, "show"),
        model: request.model.to_owned(),
    })
}

impl<'a> Turn<'a> {
    fn of(message: &'a Message) -> Result<Self, &'static str> {
        let texts = message.texts().map(|text| Cow::Borrowed(&**text));
        Ok(Self {
            role: message.role.name(),
            content: texts
                .reduce(|all, text| all + "\n\n" + text)
                .unwrap_or_default(),
            images: message
                .parts
                .iter()
                .filter_map(|part| image(part).transpose())
                .collect::<Result<_, _>>()?,
        })
    }
}

/// `None` for text, and an error for an attachment that Ollama cannot take.
pub(super) fn image(part: &Part) -> Result<Option<Base64<'_>>, &'static str> {
    match part {
        Part::Text(_) => Ok(None),
        Part::Pdf { .. } => Err("Ollama cannot read a PDF: pass its text, or its pages as images"),
        Part::Image(location) => match location.file()? {
            File::Inline { data, .. } => Ok(Some(data)),
            File::Remote(_) => Err(
                "Ollama does not fetch an image from a URL: use `Attachment::bytes` or `Attachment::path`",
            ),
        },
    }
}
