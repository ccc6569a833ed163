//! What a back end is asked.

use std::fmt;
use std::sync::Arc;

use serde_json::{Map, Value};

use crate::api::message::{self, Location};
use crate::api::options::Mode;
use crate::api::protocol;
use crate::schema::OutputSchema;

/// One attempt's request. Its `Debug` shows no messages.
#[derive(Clone)]
#[non_exhaustive]
pub struct Request {
    /// The name that the client was given, or that of a fallback model.
    pub model: String,
    /// The system prompt. It lists the fields, unless `field_list(false)` was set.
    pub system: String,
    /// The earlier turns and the input. When the model is asked again, its answer and what was wrong follow.
    pub messages: Vec<Message>,
    /// The schema that the reply must meet. It is not always the caller's, because a follow-up may
    /// ask for only the faulty rows of a list.
    pub schema: OutputSchema,
    /// With [`Mode::JsonSchema`], constrain the output by `schema` if you can. It is never [`Mode::Tool`].
    pub mode: Mode,
    /// The most tokens of output, if the user set that.
    pub max_tokens: Option<u32>,
    /// The sampling options, `reasoning` and the extra fields that the user set, under OpenRouter's names.
    pub parameters: Map<String, Value>,
}

/// One turn of the conversation.
#[derive(Clone)]
#[non_exhaustive]
pub struct Message {
    /// Who speaks.
    pub role: Role,
    /// Its texts and files, in order.
    pub parts: Vec<Part>,
}

/// Who speaks in a [`Message`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// The user.
    User,
    /// The model.
    Assistant,
}

/// A part of a [`Message`]. If you cannot show one to the model, fail with `ErrorKind::BadRequest`.
#[derive(Clone)]
#[non_exhaustive]
pub enum Part {
    /// Text.
    Text(Arc<str>),
    /// An image or a PDF.
    #[non_exhaustive]
    File {
        /// A PDF's file name, which servers show to the model too. An image has none.
        name: Option<Arc<str>>,
        /// Such as `image/png` or `application/pdf`.
        media_type: &'static str,
        /// Its content.
        bytes: Arc<Vec<u8>>,
    },
    /// The address of an image.
    ImageUrl(Arc<str>),
    /// The address of a PDF.
    PdfUrl(Arc<str>),
}

impl Request {
    pub(in crate::client) fn of(request: &protocol::Request<'_>) -> Self {
        let mut parameters = request.parameters.fields.clone();
        parameters.extend(
            request
                .parameters
                .reasoning
                .map(|reasoning| ("reasoning".into(), serde_json::json!(reasoning))),
        );
        Self {
            model: request.model.to_owned(),
            system: request.system.unwrap_or_default().to_owned(),
            messages: request
                .messages
                .iter()
                .map(|message| Message::of(message))
                .collect(),
            schema: request.output.clone(),
            mode: request.parameters.mode,
            max_tokens: request.parameters.max_tokens,
            parameters,
        }
    }
}

impl Message {
    fn of(message: &message::Message) -> Self {
        let parts = message.parts.iter().cloned().map(|part| match part {
            message::Part::Text(text) => Part::Text(text),
            message::Part::Image(Location::Url(url)) => Part::ImageUrl(url),
            message::Part::Pdf {
                location: Location::Url(url),
                ..
            } => Part::PdfUrl(url),
            message::Part::Image(Location::Inline { media_type, bytes }) => Part::File {
                name: None,
                media_type,
                bytes,
            },
            message::Part::Pdf {
                name,
                location: Location::Inline { media_type, bytes },
            } => Part::File {
                name: Some(name),
                media_type,
                bytes,
            },
        });
        let role = if message.role == message::Role::User {
            Role::User
        } else {
            Role::Assistant
        };
        Self {
            role,
            parts: parts.collect(),
        }
    }

    /// Its text parts, with a line break between them.
    pub fn text(&self) -> String {
        let texts = self.parts.iter().filter_map(|part| {
            if let Part::Text(text) = part {
                Some(&**text)
            } else {
                None
            }
        });
        texts.collect::<Vec<_>>().join("\n")
    }
}

impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Request")
            .field("model", &self.model)
            .field("mode", &self.mode)
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Message")
            .field("role", &self.role)
            .field("parts", &self.parts)
            .finish()
    }
}

impl fmt::Debug for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Text(_) => "Text(..)",
            Self::File { media_type, .. } => media_type,
            Self::ImageUrl(_) => "ImageUrl(..)",
            Self::PdfUrl(_) => "PdfUrl(..)",
        })
    }
}
