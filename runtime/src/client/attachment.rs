//! An image or a PDF, and how it is read and recognised.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::io::AsyncReadExt;

use crate::api::message::{Location, Part};
use crate::call::error::Error;
use crate::call::kind::ErrorKind;

const MOST_BYTES: usize = 64 << 20;
const PDF: &str = "application/pdf";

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

impl Attachment {
    /// Attaches a file's content. Its first bytes tell what type of file it is. If that is none of
    /// the five, the call fails with [`ErrorKind::InvalidInput`].
    pub fn bytes(bytes: impl Into<Vec<u8>>) -> Self {
        Self(Source::Bytes(Arc::new(bytes.into())))
    }

    /// Attaches a file, which is read when the call begins. The call fails with
    /// [`ErrorKind::InvalidInput`] if it cannot be read. A PDF's name is sent too, without its
    /// folder.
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

    /// `number` is its place in the input, which names a PDF that has no name of its own.
    pub(super) async fn load(&self, number: usize) -> Result<Part, Error> {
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
    // The length is only a hint, since a pipe has none and a file may grow.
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
        _ if bytes.starts_with(b"RIFF") && bytes.get(8..12) == Some(b"WEBP") => "image/webp",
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

fn invalid(message: String) -> Error {
    Error::new(ErrorKind::InvalidInput, message)
}

impl fmt::Debug for Attachment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Attachment").finish_non_exhaustive()
    }
}
