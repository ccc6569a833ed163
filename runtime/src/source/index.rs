//! The places where a word can begin, sorted by the text that follows them.

use super::characters::is_in_word;
use super::edges;
use super::folded::Folded;

/// Places are sorted by this many bytes.
const DEPTH: usize = 32;

pub(super) struct Index(Vec<u32>);

impl Index {
    pub fn new(source: &Folded) -> Self {
        let text = source.text.as_bytes();
        let is_listed = |&(at, character): &(usize, char)| {
            character != ' ' && (begins_word(&source.text, at) || edges::may_start(source, at))
        };
        let mut entries: Vec<u64> = source
            .text
            .char_indices()
            .filter(is_listed)
            .map(|(at, _)| at as u64)
            .collect();
        sort(text, &mut entries, 0);
        Self(entries.iter().map(|&entry| entry as u32).collect())
    }

    /// The starts of `quote` in order, or `None` if more than `most` places would have to be compared.
    pub fn starts(&self, text: &[u8], quote: &str, most: usize) -> Option<Vec<u32>> {
        let needle = quote.as_bytes();
        let mut offset = 0;
        let mut places = self.places_of(text, needle);
        // A long quote may begin with a common phrase, so it is looked up by its rarest part.
        let mut at = 0;
        while needle.len() > DEPTH
            && places.len() > 16
            && let Some(next) = (at + DEPTH / 4..needle.len())
                .find(|&at| quote.is_char_boundary(at) && begins_word(quote, at))
        {
            at = next;
            let others = self.places_of(text, &needle[at..]);
            if others.len() < places.len() {
                places = others;
                offset = at as u32;
            }
        }
        if places.len() > most {
            return None;
        }
        // The index compares only the first bytes of one part, so each place is checked in full.
        let starts = places.iter().filter_map(|place| place.checked_sub(offset));
        let mut starts: Vec<u32> = starts
            .filter(|&start| text[start as usize..].starts_with(needle))
            .collect();
        starts.sort_unstable();
        Some(starts)
    }

    fn places_of(&self, text: &[u8], part: &[u8]) -> &[u32] {
        let part = &part[..part.len().min(DEPTH)];
        let text_at =
            |place: u32| &text[place as usize..text.len().min(place as usize + part.len())];
        let rest = &self.0[self.0.partition_point(|&place| text_at(place) < part)..];
        &rest[..rest.partition_point(|&place| text_at(place) == part)]
    }
}

/// Whether a word begins at `at`, judging by two characters alone. So wherever this holds inside a
/// quote, it holds at the same place in the source, and the index lists that place.
fn begins_word(text: &str, at: usize) -> bool {
    !text[..at].ends_with(is_in_word) && text[at..].starts_with(char::is_alphanumeric)
}

/// Sorts by four bytes at a time, which each entry holds above its place, so that comparing reads no text.
fn sort(text: &[u8], entries: &mut [u64], depth: usize) {
    if entries.len() < 2 || depth == DEPTH {
        return;
    }
    for entry in entries.iter_mut() {
        let place = *entry as u32;
        let bytes = std::array::from_fn(|offset| {
            text.get(place as usize + depth + offset)
                .copied()
                .unwrap_or(0)
        });
        *entry = u64::from(u32::from_be_bytes(bytes)) << 32 | u64::from(place);
    }
    entries.sort_unstable();
    // Entries that agree so far are sorted by their next four bytes.
    for equal in entries.chunk_by_mut(|first, second| first >> 32 == second >> 32) {
        sort(text, equal, depth + 4);
    }
}
