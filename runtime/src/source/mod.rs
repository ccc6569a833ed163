//! Finds quotes and numbers in the text that a model was given.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// The longest text that can be a source.
pub(crate) const MOST_BYTES: usize = 64 << 20;

/// A text in which values are looked up.
pub(crate) struct Source {
    text: Arc<str>,
}

/// A value to look up.
#[derive(Clone, Copy)]
pub(crate) enum Sought<'a> {
    Text(&'a str),
    /// A number in JSON's notation, such as `-1250.5` or `1e21`.
    Number(&'a str),
}

/// The structure of a value, which decides among the places of a repeated string.
pub(crate) enum Outline<'a> {
    Leaf(Sought<'a>),
    List(Vec<Outline<'a>>),
    Object(Vec<Outline<'a>>),
}

/// Where a value stands in the source.
#[derive(Clone)]
pub(crate) struct Place {
    /// The bytes of the original text.
    pub span: Range<usize>,
    /// Whether the value occurs more than once.
    pub is_choice: bool,
}

impl Source {
    pub fn new(text: Arc<str>) -> Self {
        Self { text }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The first place at or after byte `from`, or else the first of all.
    pub fn find(&self, sought: Sought<'_>, from: usize) -> Option<Place> {
        let (Sought::Text(quote) | Sought::Number(quote)) = sought;
        let spans: Vec<_> = (self.text.match_indices(quote.trim()))
            .map(|(start, found)| start..start + found.len())
            .filter(|span| !span.is_empty() && is_safe_cut(&self.text, span.start) && is_safe_cut(&self.text, span.end))
            .collect();
        let span = spans.iter().find(|span| span.start >= from).or(spans.first())?;
        Some(Place { span: span.clone(), is_choice: spans.len() > 1 })
    }

    /// One entry for each leaf, in order. A leaf that is not in the source has `None`.
    pub fn place(&self, outline: &Outline<'_>) -> Vec<Option<Place>> {
        let mut places: Vec<Option<Place>> = Vec::new();
        let mut pending = vec![outline];
        let mut from = 0;
        while let Some(outline) = pending.pop() {
            match outline {
                Outline::Leaf(sought) => {
                    let place = self.find(*sought, from);
                    from = place.as_ref().map_or(from, |place| place.span.start + 1);
                    places.push(place);
                }
                Outline::List(parts) | Outline::Object(parts) => pending.extend(parts.iter().rev()),
            }
        }
        places
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Source").field("bytes", &self.text.len()).finish_non_exhaustive()
    }
}

/// Whether a piece of `text` may begin or end at byte `at`.
pub(crate) fn is_safe_cut(text: &str, at: usize) -> bool {
    let is_in_word = |character: char| character.is_ascii_alphanumeric();
    text.split_at_checked(at)
        .is_some_and(|(before, after)| !(before.ends_with(is_in_word) && after.starts_with(is_in_word)))
}
