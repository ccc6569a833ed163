//! The numbers in a text, in any usual notation.

mod extent;
mod notation;
mod reader;
mod sign;
mod value;

use std::collections::HashMap;
use std::ops::Range;

use self::notation::Style;
use self::reader::{Reader, Reading};
pub(super) use self::value::Value;
use super::folded::{Folded, IN_NUMBER, INSIDE, Span, TRAILING_MINUS};

/// Marks the gaps inside each number of `source`, so that no quote takes only a part of one.
pub(super) fn mark_insides(source: &mut Folded) {
    let mut reader = Reader::default();
    while let Some(run) = reader.next_run(source) {
        let has_minus = reader
            .readings
            .iter()
            .any(|reading| sign::has_trailing_minus(source, reading));
        if !has_minus {
            source.gaps[run.end] &= !TRAILING_MINUS;
        }
        // The whole run is closed first, and then opened where a reading begins or ends. So a quote
        // may take `12` from the list `12,7,3`, but no part of the version `1.2.3`.
        for gap in &mut source.gaps[run.start + 1..run.end] {
            *gap |= IN_NUMBER;
        }
        let edges = reader
            .readings
            .iter()
            .flat_map(|reading| [reading.start, reading.end]);
        for edge in edges
            .map(|edge| edge as usize)
            .filter(|&edge| run.start < edge && edge < run.end)
        {
            source.gaps[edge] &= !IN_NUMBER;
        }
    }
}

/// The bytes of each run of digits in `source`, with the sign or the brackets that belong to it.
#[cfg(feature = "__client")]
pub(super) fn extents(source: &Folded) -> impl Iterator<Item = Range<usize>> {
    let mut reader = Reader::default();
    std::iter::from_fn(move || {
        let run = reader.next_run(source)?;
        let readings = reader.readings.iter();
        let signed = readings.filter_map(|reading| sign::places(source, reading).negative);
        Some(signed.fold(run, |all, one| {
            all.start.min(one.start)..all.end.max(one.end)
        }))
    })
}

/// Every number of a text, sorted by value and then by place.
pub(super) struct Numbers {
    entries: Vec<(u64, Span)>,
    /// The keys of the values that have too many digits to be their own key.
    long_values: HashMap<Value, u64>,
}

impl Numbers {
    pub fn new(source: &Folded) -> Self {
        let style = prevailing_style(source);
        let mut numbers = Self {
            entries: Vec::new(),
            long_values: HashMap::new(),
        };
        let mut reader = Reader::default();
        while let Some(run) = reader.next_run(source) {
            if sign::is_in_code(source, &run) {
                continue;
            }
            // If the other numbers are written like `3.50`, then `1,250` is not read as 1.25.
            let is_plausible = |reading: &&Reading| {
                !reading.is_ambiguous || style.is_none_or(|it| it == reading.style)
            };
            for reading in reader.readings.iter().filter(is_plausible) {
                let Some(value) = reading.value(source) else {
                    continue;
                };
                let places = sign::places(source, reading);
                if let Some(range) = places.negative {
                    numbers.add(value.clone().negated(), range);
                }
                if let Some(range) = places.positive {
                    numbers.add(value, range);
                }
            }
        }
        numbers.entries.sort_unstable();
        numbers.entries.dedup();
        numbers
    }

    fn add(&mut self, value: Value, range: Range<usize>) {
        let unused_key = Value::FIRST_FREE_KEY + self.long_values.len() as u64;
        let key = value
            .key()
            .unwrap_or_else(|| *self.long_values.entry(value).or_insert(unused_key));
        self.entries.push((
            key,
            Span {
                start: range.start as u32,
                end: range.end as u32,
            },
        ));
    }

    /// The places of `value` in the original text, in order.
    pub fn spans(&self, original: &str, source: &Folded, value: &Value) -> Vec<Span> {
        let Some(key) = value.key().or_else(|| self.long_values.get(value).copied()) else {
            return Vec::new();
        };
        let rest = &self.entries[self.entries.partition_point(|entry| entry.0 < key)..];
        let ranges = rest
            .iter()
            .take_while(|entry| entry.0 == key)
            .map(|entry| entry.1.range());
        // The digits of `⑴` or of `item_1` cannot be taken by themselves.
        let ranges = ranges
            .filter(|range| !source.has(range.start, INSIDE) && !source.has(range.end, INSIDE));
        ranges
            .map(|range| {
                source.span(
                    original,
                    range.clone(),
                    false,
                    source.has(range.end, TRAILING_MINUS),
                )
            })
            .collect()
    }
}

/// The style of the numbers that show theirs, if they all have the same.
fn prevailing_style(source: &Folded) -> Option<Style> {
    let mut prevailing = None;
    let mut reader = Reader::default();
    while reader.next_run(source).is_some() {
        for reading in reader.readings.iter().filter(|reading| reading.shows_style) {
            if *prevailing.get_or_insert(reading.style) != reading.style {
                return None;
            }
        }
    }
    prevailing
}
