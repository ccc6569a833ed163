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
    Inline {
        media_type: &'static str,
        bytes: Arc<Vec<u8>>,
    },
}

/// A file, for protocols that have one form for its content and another for its address.
pub(crate) enum File<'a> {
    Inline {
        media_type: &'a str,
        data: Base64<'a>,
    },
    Remote(&'a str),
}

/// It serialises as bare base64.
pub(crate) enum Base64<'a> {
    Bytes(&'a [u8]),
    Encoded(&'a str),
}

/// Marks the end of a prefix to cache. OpenRouter has taken the form from Anthropic.
#[derive(Clone, Copy, Serialize)]
#[serde(tag = "type", rename = "ephemeral")]
pub(crate) struct CacheMark {}

/// The conversation for protocols in which the roles alternate, and no text may be blank.
pub(crate) fn turns<'a>(messages: &[&'a Message]) -> Vec<(Role, Vec<&'a Part>)> {
    let mut turns: Vec<(Role, Vec<&Part>)> = Vec::new();
    for message in messages {
        for part in message.filled_parts() {
            match turns.last_mut() {
                Some((role, parts)) if *role == message.role => parts.push(part),
                _ => turns.push((message.role, vec![part])),
            }
        }
    }
    turns
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Assistant => "assistant",
        }
    }
}

impl Message {
    pub fn user(parts: Vec<Part>) -> Self {
        Self {
            role: Role::User,
            parts,
            parsed_files: Vec::new(),
        }
    }

    pub fn assistant(text: &str) -> Self {
        Self {
            role: Role::Assistant,
            ..Self::user(vec![Part::Text(text.into())])
        }
    }

    pub fn texts(&self) -> impl Iterator<Item = &Arc<str>> {
        self.parts.iter().filter_map(|part| match part {
            Part::Text(text) => Some(text),
            _ => None,
        })
    }

    /// Its parts, but for any blank text.
    pub fn filled_parts(&self) -> impl Iterator<Item = &Part> {
        self.parts
            .iter()
            .filter(|part| !matches!(part, Part::Text(text) if text.trim().is_empty()))
    }

    /// Its text, and the names and addresses of its files.
    pub fn secrets(&self) -> impl Iterator<Item = &Arc<str>> {
        self.parts.iter().filter_map(|part| match part {
            Part::Text(text)
            | Part::Image(Location::Url(text))
            | Part::Pdf {
                location: Location::Url(text),
                ..
            } => Some(text),
            Part::Pdf { name, .. } => Some(name),
            Part::Image(_) => None,
        })
    }

    pub fn has_pdf(&self) -> bool {
        self.parts
            .iter()
            .any(|part| matches!(part, Part::Pdf { .. }))
    }

    /// About how many bytes of JSON it takes.
    pub fn size(&self) -> usize {
        // Escapes lengthen a text a little, and base64 takes four bytes for every three.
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

impl Part {
    /// Refuses an attachment that cannot be made a [`File`].
    pub fn check_file(&self) -> Result<(), String> {
        match self {
            Self::Text(_) => Ok(()),
            Self::Image(location) | Self::Pdf { location, .. } => Ok(location.file().map(drop)?),
        }
    }
}

impl Location {
    pub fn file(&self) -> Result<File<'_>, &'static str> {
        let url = match self {
            Self::Inline { media_type, bytes } => {
                return Ok(File::Inline {
                    media_type,
                    data: Base64::Bytes(bytes),
                });
            }
            Self::Url(url) => url.trim(),
        };
        let Some((_, rest)) = url
            .split_once(':')
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("data"))
        else {
            return Ok(File::Remote(url));
        };
        // The type may have parameters, as in `image/png;name=scan.png;base64`.
        let parts = rest.split_once(',').and_then(|(kind, data)| {
            Some((kind.strip_suffix(";base64")?.split(';').next()?, data))
        });
        let file = parts.map(|(media_type, data)| File::Inline {
            media_type,
            data: Base64::Encoded(data),
        });
        file.ok_or("a `data:` URL must be in base64 for this protocol: use `Attachment::bytes`")
    }
}

impl Serialize for Base64<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Bytes(bytes) => serializer.collect_str(&Base64Display::new(bytes, &STANDARD)),
            Self::Encoded(text) => serializer.serialize_str(text),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Url(url) => f.write_str(url),
            Self::Inline { media_type, bytes } => {
                write!(
                    f,
                    "data:{media_type};base64,{}",
                    Base64Display::new(bytes, &STANDARD)
                )
            }
        }
    }
}

impl Serialize for Location {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
