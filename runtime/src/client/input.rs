//! What the model is given to read.

use std::borrow::Cow;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::io::AsyncReadExt;

use crate::api::message::{Location, Part};
use crate::call::error::Error;
use crate::call::kind::ErrorKind;

const MOST_BYTES: usize = 64 << 20;
const PDF: &str = "application/pdf";

/// Text, images and PDFs, in order. Made from a string or an [`Attachment`]; cheap to clone.
///
/// ```
/// use strictly::{Attachment, Input};
///
/// let input = Input::from("Read this invoice.").and(Attachment::path("invoice.pdf"));
/// assert_eq!(input.text(), "Read this invoice.");
/// ```
#[derive(Clone)]
pub struct Input {
    pieces: Vec<Piece>,
    source: Option<Arc<str>>,
}

#[derive(Clone)]
enum Piece {
    Text(Arc<str>),
    Attachment(Attachment),
}

/// A PDF, or a PNG, JPEG, WebP or GIF image, of at most 64 MiB.
#[derive(Clone)]
pub struct Attachment(Source);

#[derive(Clone)]
enum Source {
    Bytes(Arc<Vec<u8>>),
    Path(PathBuf),
    ImageUrl(Arc<str>),
    PdfUrl(Arc<str>),
}

impl Input {
    /// Adds more text or another attachment at the end. If both inputs have a
    /// [source](Self::with_source), the two are joined with a line break.
    #[must_use]
    pub fn and(mut self, more: impl Into<Self>) -> Self {
        let mut more = more.into();
        self.pieces.append(&mut more.pieces);
        self.source = match (self.source, more.source) {
            (Some(first), Some(second)) if first != second => {
                Some(format!("{first}\n{second}").into())
            }
            (first, second) => first.or(second),
        };
        self
    }

    /// The text in which `verbatim` values and quotes must be, such as the text of an attached PDF. It is not
    /// sent. An input without attachments is its own source, unless you give another.
    #[must_use]
    pub fn with_source(self, text: impl AsRef<str>) -> Self {
        Self {
            source: Some(text.as_ref().into()),
            ..self
        }
    }

    pub(super) fn given_source(&self) -> Option<Arc<str>> {
        self.source.clone()
    }

    /// Its own text, unless the model is given more to read than that.
    pub(super) fn implied_source(&self) -> Option<Arc<str>> {
        match &self.pieces[..] {
            [Piece::Text(text)] => Some(text.clone()),
            pieces => pieces
                .iter()
                .all(|piece| matches!(piece, Piece::Text(_)))
                .then(|| self.text().into()),
        }
    }

    /// The text parts, with a line break between them.
    pub fn text(&self) -> Cow<'_, str> {
        let texts = self.pieces.iter().filter_map(|piece| match piece {
            Piece::Text(text) => Some(Cow::Borrowed(&**text)),
            Piece::Attachment(_) => None,
        });
        texts
            .reduce(|all, text| all + "\n" + text)
            .unwrap_or_default()
    }

    pub(super) async fn load(&self) -> Result<Vec<Part>, Error> {
        let mut parts = Vec::new();
        for piece in &self.pieces {
            match piece {
                Piece::Text(text) if text.trim_start_matches('\u{feff}').trim().is_empty() => {}
                Piece::Text(text) => parts.push(Part::Text(text.clone())),
                Piece::Attachment(attachment) => {
                    parts.push(attachment.load(parts.len() + 1).await?)
                }
            }
        }
        if parts.is_empty() {
            Err(invalid(
                "the input is empty, so any value would be invented".into(),
            ))
        } else {
            Ok(parts)
        }
    }
}

fn invalid(message: String) -> Error {
    Error::new(ErrorKind::InvalidInput, message)
}

impl Attachment {
    /// A file's content, which also says what kind it is.
    pub fn bytes(bytes: impl Into<Vec<u8>>) -> Self {
        Self(Source::Bytes(Arc::new(bytes.into())))
    }

    /// A file, which is read when the call begins. A PDF's name is sent too, without its folder.
    pub fn path(path: impl Into<PathBuf>) -> Self {
        Self(Source::Path(path.into()))
    }

    /// An image that the provider fetches.
    pub fn image_url(url: &str) -> Self {
        Self(Source::ImageUrl(url.into()))
    }

    /// A PDF that the provider fetches.
    pub fn pdf_url(url: &str) -> Self {
        Self(Source::PdfUrl(url.into()))
    }

    async fn load(&self, number: usize) -> Result<Part, Error> {
        let unnamed = format!("document-{number}.pdf");
        let part = match &self.0 {
            Source::ImageUrl(url) => remote(url).map(Part::Image),
            Source::PdfUrl(url) => remote(url).map(|location| Part::Pdf {
                name: unnamed.into(),
                location,
            }),
            Source::Bytes(bytes) => inline(bytes.clone(), unnamed)
                .map_err(|problem| format!("the attachment {problem}")),
            Source::Path(path) => {
                let name = path
                    .file_name()
                    .map_or(unnamed, |name| name.to_string_lossy().into_owned());
                let bytes = read(path).await.map_err(|error| {
                    invalid(format!("{path:?} cannot be read: {error}"))
                        .with_source(Some(Arc::new(error)))
                })?;
                inline(Arc::new(bytes), name).map_err(|problem| format!("{path:?} {problem}"))
            }
        };
        part.map_err(invalid)
    }
}

/// Reads at most one byte past the limit.
async fn read(path: &Path) -> std::io::Result<Vec<u8>> {
    let file = tokio::fs::File::open(path).await?;
    let most = MOST_BYTES as u64 + 1;
    let mut bytes = Vec::with_capacity(file.metadata().await?.len().min(most) as usize);
    file.take(most).read_to_end(&mut bytes).await?;
    Ok(bytes)
}

fn remote(url: &Arc<str>) -> Result<Location, String> {
    match reqwest::Url::parse(url) {
        Ok(parsed) if matches!(parsed.scheme(), "https" | "http" | "data") => Ok(Location::Url(url.clone())),
        _ => {
            Err("an attachment's URL must begin with https://, http:// or data:; for a file, use `Attachment::path`"
                .into())
        }
    }
}

fn inline(bytes: Arc<Vec<u8>>, filename: String) -> Result<Part, &'static str> {
    let media_type = match &bytes[..] {
        [] => return Err("is empty"),
        _ if bytes.len() > MOST_BYTES => {
            return Err("is larger than 64 MiB, the limit for an attachment");
        }
        [0x89, b'P', b'N', b'G', ..] => "image/png",
        [0xFF, 0xD8, 0xFF, ..] => "image/jpeg",
        [b'G', b'I', b'F', b'8', ..] => "image/gif",
        [
            b'R',
            b'I',
            b'F',
            b'F',
            _,
            _,
            _,
            _,
            b'W',
            b'E',
            b'B',
            b'P',
            ..,
        ] => "image/webp",
        // Readers take a header anywhere in the first kilobyte.
        _ if bytes.windows(5).take(1024).any(|window| window == b"%PDF-") => PDF,
        _ => {
            return Err(
                "is not a PDF, PNG, JPEG, WebP or GIF; if it is text, pass the text itself",
            );
        }
    };
    let location = Location::Inline { media_type, bytes };
    Ok(match media_type {
        PDF => Part::Pdf {
            name: filename.into(),
            location,
        },
        _ => Part::Image(location),
    })
}

impl<S: AsRef<str>> From<S> for Input {
    fn from(text: S) -> Self {
        Self {
            pieces: vec![Piece::Text(text.as_ref().into())],
            source: None,
        }
    }
}

impl From<Attachment> for Input {
    fn from(attachment: Attachment) -> Self {
        Self {
            pieces: vec![Piece::Attachment(attachment)],
            source: None,
        }
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input")
            .field("parts", &self.pieces.len())
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for Attachment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Attachment").finish_non_exhaustive()
    }
}
