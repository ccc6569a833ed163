//! The turns of a conversation.

use std::fmt;
use std::sync::Arc;

use base64::display::Base64Display;
use base64::engine::general_purpose::STANDARD;
use serde::{Serialize, Serializer};
use serde_json::Value;

#[derive(Clone, Serialize)]
pub struct Message {
    role: &'static str,
    #[serde(serialize_with = "text_or_parts")]
    content: Vec<Part>,
    /// Files that OpenRouter has parsed, which it then does not parse again.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    annotations: Vec<Value>,
}

#[derive(Clone, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Part {
    Text { text: Arc<str> },
    ImageUrl { image_url: Image },
    File { file: File },
}

#[derive(Clone, Serialize)]
pub struct Image {
    pub url: Location,
}

#[derive(Clone, Serialize)]
pub struct File {
    pub filename: String,
    pub file_data: Location,
}

#[derive(Clone)]
pub enum Location {
    Url(Arc<str>),
    Inline { media_type: &'static str, bytes: Arc<Vec<u8>> },
}

impl Message {
    pub fn system(text: &str) -> Self {
        Self { role: "system", ..Self::assistant(text, Vec::new()) }
    }

    pub fn user(content: Vec<Part>) -> Self {
        Self { role: "user", content, annotations: Vec::new() }
    }

    pub fn assistant(text: &str, annotations: Vec<Value>) -> Self {
        Self { role: "assistant", content: vec![Part::text(text)], annotations }
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.content.iter().filter_map(|part| match part {
            Part::Text { text } => Some(&**text),
            Part::ImageUrl { image_url: Image { url: Location::Url(url) } }
            | Part::File { file: File { file_data: Location::Url(url), .. } } => Some(&**url),
            Part::File { file } => Some(&*file.filename),
            Part::ImageUrl { .. } => None,
        })
    }

    /// The text that the user wrote, if the message is the user's.
    pub fn users_texts(&self) -> impl Iterator<Item = Arc<str>> {
        self.content.iter().filter_map(|part| match part {
            Part::Text { text } if self.role == "user" => Some(text.clone()),
            _ => None,
        })
    }

    pub fn has_file(&self) -> bool {
        self.content.iter().any(|part| matches!(part, Part::File { .. }))
    }

    /// About how many bytes of JSON it takes.
    pub fn size(&self) -> usize {
        let sizes = self.content.iter().map(|part| match part {
            Part::Text { text } => text.len() + text.len() / 16,
            Part::ImageUrl { image_url: Image { url: location } }
            | Part::File { file: File { file_data: location, .. } } => match location {
                Location::Url(url) => url.len(),
                Location::Inline { bytes, .. } => bytes.len() / 3 * 4,
            },
        });
        sizes.map(|size| size + 256).sum()
    }
}

impl Part {
    pub fn text(text: &str) -> Self {
        Self::Text { text: text.into() }
    }
}

/// Every server takes a string, and not every server takes a list.
fn text_or_parts<S: Serializer>(content: &[Part], serializer: S) -> Result<S::Ok, S::Error> {
    match content {
        [Part::Text { text }] => text.serialize(serializer),
        parts => parts.serialize(serializer),
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Url(url) => f.write_str(url),
            Self::Inline { media_type, bytes } => {
                write!(f, "data:{media_type};base64,{}", Base64Display::new(bytes, &STANDARD))
            }
        }
    }
}

impl Serialize for Location {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
