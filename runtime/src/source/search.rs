//! Finds every place of a quote: by scanning at first, and through an index once there are many quotes.

use memchr::memmem::Finder;

use super::folded::*;
use super::index::Index;
use super::{address, edges, emphasis};

/// The index takes about as long to build as this many scans.
const SCANS_BEFORE_INDEX: usize = 128;
/// Checking a candidate takes about as long as scanning this many bytes.
const CANDIDATE_COST: usize = 128;
/// One quote is compared with at most this many times the source. Only a long quote in text that repeats
/// itself gets there.
const MOST_PASSES: usize = 32;

#[derive(Default)]
pub(super) struct Searcher {
    bytes_scanned: usize,
    index: Option<Index>,
}

impl Searcher {
    /// The first `most` places of `quote`, in order. The quote is not empty, and `marks` are its lone ones.
    pub fn spans(
        &mut self,
        original: &str,
        source: &Folded,
        quote: &Folded,
        marks: &[char],
        most: usize,
    ) -> Vec<Span> {
        let (text, needle) = (source.text.as_bytes(), quote.text.as_bytes());
        if needle.len() > text.len() {
            return Vec::new();
        }
        // The index is built once scanning has cost as much as building it would.
        if self.index.is_none() && self.bytes_scanned > SCANS_BEFORE_INDEX * text.len().max(4096) {
            self.index = Some(Index::new(source));
        }
        let most_comparisons = (MOST_PASSES * text.len() / needle.len()).max(4096);
        let indexed = self
            .index
            .as_ref()
            .and_then(|index| index.starts(text, &quote.text, most_comparisons.min(most * 64)));
        let mut candidates = 0;
        let starts: Box<dyn Iterator<Item = usize>> = match indexed {
            Some(starts) => Box::new(starts.into_iter().map(|start| start as usize)),
            None => Box::new(scan(text, needle)),
        };
        let spans = (starts.inspect(|_| candidates += 1))
            .filter(|&start| edges::are_whole(source, start..start + needle.len()))
            .take(most_comparisons)
            .filter(|&start| dashes_agree(&source.gaps[start..=start + needle.len()], &quote.gaps))
            .map(|start| {
                source.span(
                    original,
                    start..start + needle.len(),
                    quote.has(0, DASH),
                    quote.has(needle.len(), DASH),
                )
            })
            .filter(|span| emphasis::has_marks(original, span.range(), marks))
            .filter(|span| !address::is_part_of_address(original, span.range()))
            .take(most)
            .collect();
        self.bytes_scanned = self
            .bytes_scanned
            .saturating_add(text.len() + candidates * CANDIDATE_COST);
        spans
    }
}

/// Dashes are not in the folded text, because a hyphen at a line's end equals both a dash and none.
fn dashes_agree(source: &[Gap], quote: &[Gap]) -> bool {
    let last = quote.len() - 1;
    // At either end, the source may have a dash that the quote leaves out, but not the other way
    // round.
    let is_missing = |at: usize| quote[at] & !source[at] & DASH != 0;
    // `1.250,00` is not in `1.250,00-`, whose dash is its sign.
    let loses_sign = source[last] & TRAILING_MINUS != 0 && quote[last] & DASH == 0;
    let mut inner = source[1..last].iter().zip(&quote[1..last]);
    !is_missing(0)
        && !is_missing(last)
        && !loses_sign
        && inner.all(|(source, quote)| {
            (source ^ quote) & DASH == 0 || (source | quote) & HYPHENATED != 0
        })
}

/// Every start of `needle` in `text`, overlapping ones too, in linear time.
fn scan<'a>(text: &'a [u8], needle: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
    let finder = Finder::new(needle);
    let period = period(needle);
    std::iter::successors(finder.find(text), move |&start| {
        // The next match is at least one period on, and for that one only the new bytes need comparing.
        if text[start + needle.len()..].starts_with(&needle[needle.len() - period..]) {
            return Some(start + period);
        }
        finder
            .find(&text[start + period..])
            .map(|offset| start + period + offset)
    })
}

/// The smallest shift at which `needle` agrees with itself: 2 for `ababa`.
fn period(needle: &[u8]) -> usize {
    // For each prefix, the length of its longest proper prefix that is also its suffix.
    let mut borders = vec![0_u32; needle.len()];
    let mut border = 0;
    for (at, &byte) in needle.iter().enumerate().skip(1) {
        while border > 0 && needle[border] != byte {
            border = borders[border - 1] as usize;
        }
        border += usize::from(needle[border] == byte);
        borders[at] = border as u32;
    }
    needle.len() - border
}
