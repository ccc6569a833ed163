//! Finds quotes and numbers in the text that a model was given.
//!
//! The source and each quote are folded, so that spacing, case and the like make no difference, and are then
//! compared exactly. `docs/matching.md` lists what counts as the same.

mod address;
mod characters;
#[cfg(feature = "__client")]
mod cut;
mod edges;
mod emphasis;
mod fold;
mod folded;
mod grapheme;
mod index;
mod numbers;
mod placement;
mod search;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

#[cfg(feature = "__client")]
pub(crate) use self::cut::is_safe_cut;
use self::folded::{DASH, Folded, HYPHENATED, Span};
use self::numbers::{Numbers, Value};
use self::search::Searcher;

/// The longest text that can be a source. Its offsets fit in 32 bits even after folding has lengthened it.
pub(crate) const MOST_BYTES: usize = 64 << 20;

/// How many places all quotes may have together, besides one for every four bytes of the source.
const MANY_PLACES: usize = 1 << 20;
/// Beyond that limit, each new quote keeps only this many.
const FEW_PLACES: usize = 1024;

/// A text in which values are looked up.
pub(crate) struct Source {
    text: Arc<str>,
    folded: OnceLock<Folded>,
    numbers: OnceLock<Numbers>,
    lookups: Mutex<Lookups>,
}

/// The places of every value that has been looked up, so that a repeated value is searched for once.
#[derive(Default)]
struct Lookups {
    spans: HashMap<Key, Arc<[Span]>>,
    span_count: usize,
    searcher: Searcher,
}

#[derive(PartialEq, Eq, Hash)]
enum Key {
    /// A folded quote, the gaps in it that hold a dash, and its lone marks of emphasis.
    Text(String, Vec<(usize, folded::Gap)>, Vec<char>),
    Number(Value),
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
    /// This does no work. The text is folded when the first value is looked up.
    pub fn new(text: Arc<str>) -> Self {
        Self {
            text,
            folded: OnceLock::new(),
            numbers: OnceLock::new(),
            lookups: Mutex::default(),
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The first place at or after byte `from`, or else the first of all.
    pub fn find(&self, sought: Sought<'_>, from: usize) -> Option<Place> {
        let spans = self.spans(sought);
        let span = spans
            .get(spans.partition_point(|span| span.range().start < from))
            .or(spans.first())?;
        Some(Place {
            span: span.range(),
            is_choice: spans.len() > 1,
        })
    }

    /// One entry for each leaf, in order. A leaf that is not in the source has `None`.
    pub fn place(&self, outline: &Outline<'_>) -> Vec<Option<Place>> {
        placement::place(self, outline)
    }

    /// Every place of a value, in order.
    fn spans(&self, sought: Sought<'_>) -> Arc<[Span]> {
        let (Sought::Text(written) | Sought::Number(written)) = sought;
        if self.text.len().max(written.len()) > MOST_BYTES {
            return Arc::default();
        }
        match sought {
            Sought::Text(quote) => self.spans_of_text(quote),
            Sought::Number(number) => self.spans_of_number(number),
        }
    }

    fn spans_of_text(&self, quote: &str) -> Arc<[Span]> {
        let marks = emphasis::lone_marks(quote);
        let quote = fold::fold(quote);
        // An empty quote, or one such as `...`, would be found nearly anywhere and proves nothing.
        if quote.text.chars().all(characters::is_punctuation) {
            return Arc::default();
        }
        let dashes = quote
            .gaps
            .iter()
            .map(|gap| gap & (DASH | HYPHENATED))
            .enumerate()
            .filter(|(_, gap)| *gap != 0);
        self.cached(
            Key::Text(quote.text.clone(), dashes.collect(), marks.clone()),
            |lookups| {
                // This bounds the memory that many common words could take.
                let most = (MANY_PLACES + self.text.len() / 4)
                    .saturating_sub(lookups.span_count)
                    .max(FEW_PLACES);
                let spans = lookups
                    .searcher
                    .spans(&self.text, self.folded(), &quote, &marks, most);
                lookups.span_count += spans.len();
                spans
            },
        )
    }

    fn spans_of_number(&self, number: &str) -> Arc<[Span]> {
        let Some(value) = Value::from_json(number) else {
            return Arc::default();
        };
        self.cached(Key::Number(value.clone()), |_| {
            self.numbers
                .get_or_init(|| Numbers::new(self.folded()))
                .spans(&self.text, self.folded(), &value)
        })
    }

    fn cached(&self, key: Key, search: impl FnOnce(&mut Lookups) -> Vec<Span>) -> Arc<[Span]> {
        let mut lookups = self.lookups.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(spans) = lookups.spans.get(&key) {
            return spans.clone();
        }
        let spans: Arc<[Span]> = search(&mut lookups).into();
        lookups.spans.insert(key, spans.clone());
        spans
    }

    fn folded(&self) -> &Folded {
        self.folded.get_or_init(|| {
            let mut folded = fold::fold(&self.text);
            numbers::mark_insides(&mut folded);
            folded
        })
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Source")
            .field("bytes", &self.text.len())
            .finish_non_exhaustive()
    }
}
