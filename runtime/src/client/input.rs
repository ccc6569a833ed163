//! What the model is given to read.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use super::attachment::Attachment;
use crate::api::message::Part;
use crate::call::error::Error;
use crate::call::kind::ErrorKind;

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
    items: Vec<Item>,
    source: Option<Arc<str>>,
}

#[derive(Clone)]
enum Item {
    Text(Arc<str>),
    Attachment(Attachment),
}

impl Input {
    /// Adds more text or another attachment at the end. If both inputs have a
    /// [source](Self::with_source), the two are joined with a line break.
    #[must_use]
    pub fn and(mut self, more: impl Into<Self>) -> Self {
        let mut more = more.into();
        self.items.append(&mut more.items);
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
        match &self.items[..] {
            // The usual input is shared and not copied.
            [Item::Text(text)] => Some(text.clone()),
            items => items
                .iter()
                .all(|item| matches!(item, Item::Text(_)))
                .then(|| self.text().into()),
        }
    }

    /// The text parts, with a line break between them.
    pub fn text(&self) -> Cow<'_, str> {
        let texts = self.items.iter().filter_map(|item| match item {
            Item::Text(text) => Some(Cow::Borrowed(&**text)),
            Item::Attachment(_) => None,
        });
        texts
            .reduce(|all, text| all + "\n" + text)
            .unwrap_or_default()
    }

    pub(super) async fn load(&self) -> Result<Vec<Part>, Error> {
        let mut parts = Vec::new();
        for item in &self.items {
            match item {
                Item::Text(text) if text.trim_start_matches('\u{feff}').trim().is_empty() => {}
                Item::Text(text) => parts.push(Part::Text(text.clone())),
                Item::Attachment(attachment) => parts.push(attachment.load(parts.len() + 1).await?),
            }
        }
        if parts.is_empty() {
            Err(Error::new(
                ErrorKind::InvalidInput,
                "the input is empty, so any value would be invented",
            ))
        } else {
            Ok(parts)
        }
    }
}

impl<S: AsRef<str>> From<S> for Input {
    fn from(text: S) -> Self {
        Self {
            items: vec![Item::Text(text.as_ref().into())],
            source: None,
        }
    }
}

impl From<Attachment> for Input {
    fn from(attachment: Attachment) -> Self {
        Self {
            items: vec![Item::Attachment(attachment)],
            source: None,
        }
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input")
            .field("parts", &self.items.len())
            .finish_non_exhaustive()
    }
}
