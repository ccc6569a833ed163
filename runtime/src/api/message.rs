//! The turns of a conversation, in terms that hold for every protocol.

use std::fmt;
use std::sync::Arc;

use base64::display::Base64Display;
use base64::engine::general_purpose::STANDARD;
use serde::{Serialize, Serializer};

#[derive(Clone)]
pub(crate) struct Message {
    pub role: Role,
    pub parts: Vec<Part>,
    /// The JSON of files that OpenRouter has parsed, which it then does not parse again.
    pub parsed_files: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Role {
    User,
    Assistant,
}

#[derive(Clone)]
pub(crate) enum Part {
    Text(Arc<str>),
    Image(Location),
    Pdf { name: Arc<str>, location: Location },
}

/// Where a file is. It displays and serialises as a URL, which is a `data:` URL if the file is at hand.
#[derive(Clone)]
pub(crate) enum Location {
    Url(Arc<str>),
    Inline { media_type: &'static str, bytes: Arc<Vec<u8>> },
}

impl Message {
    pub fn user(parts: Vec<Part>) -> Self {
        Self { role: Role::User, parts, parsed_files: Vec::new() }
    }

    pub fn assistant(text: &str) -> Self {
        Self { role: Role::Assistant, ..Self::user(vec![Part::Text(text.into())]) }
    }

    pub fn texts(&self) -> impl Iterator<Item = &Arc<str>> {
        self.parts.iter().filter_map(|part| match part {
            Part::Text(text) => Some(text),
            _ => None,
        })
    }

    /// Its text, and the names and addresses of its files.
    pub fn secrets(&self) -> impl Iterator<Item = &Arc<str>> {
        self.parts.iter().filter_map(|part| match part {
            Part::Text(text) | Part::Image(Location::Url(text)) | Part::Pdf { location: Location::Url(text), .. } => {
                Some(text)
            }
            Part::Pdf { name, .. } => Some(name),
            Part::Image(_) => None,
        })
    }

    pub fn has_pdf(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, Part::Pdf { .. }))
    }

    /// About how many bytes of JSON it takes.
    pub fn size(&self) -> usize {
        let sizes = self.parts.iter().map(|part| match part {
            Part::Text(text) => text.len() + text.len() / 16,
            Part::Image(location) | Part::Pdf { location, .. } => match location {
                Location::Url(url) => url.len(),
                Location::Inline { bytes, .. } => bytes.len() / 3 * 4,
            },
        });
        sizes.map(|size| size + 256).sum()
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
