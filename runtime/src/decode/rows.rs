//! Finds the few faulty rows of a long list, and puts a model's corrections in their places.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::decoder::UntypedDecoder;
use super::error::push_index;
use super::parser::FaultyList;
use super::tree::Status;
use super::{Cursor, DecodeError, DecodeErrorKind};
use crate::schema::{ROOT_KEY, Shape};

/// About how much a correction adds to its row, and to the reply as a whole.
const FRAMING_BYTES: usize = 32;
/// Rows are asked for alone only if that makes the reply at least this many times shorter.
const LEAST_SAVING: usize = 3;

/// A reply all of whose faults lie in a few rows of the same type.
pub(crate) struct FaultyRows {
    reply: String,
    /// In the order of the reply, and none inside another.
    lists: Vec<ListText>,
    /// The shape of the reply that mends them. It is in the arena of the decoder's schema.
    pub corrections: &'static Shape,
}

struct ListText {
    whole: Range<usize>,
    /// Each item's JSON, with its path if it is faulty.
    items: Vec<(Range<usize>, Option<String>)>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Corrections<'a> {
    #[serde(borrow)]
    corrected: Vec<Correction<'a>>,
    withdrawn: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Correction<'a> {
    path: String,
    #[serde(borrow)]
    row: &'a RawValue,
}

impl FaultyRows {
    /// `None` if the whole of the reply, which has wrong values, had better be asked for again.
    pub fn of(decoder: &UntypedDecoder) -> Option<Self> {
        let (parser, reply) = (decoder.engine.faulty_parser()?, decoder.reply());
        // An inner list closes first, so the smallest rows that cover every fault are found first.
        let lists = parser.faulty_lists.iter().find_map(|first| {
            let is_alike = |list: &&FaultyList| std::ptr::eq(list.plan, first.plan);
            let mut lists: Vec<_> = parser.faulty_lists.iter().filter(is_alike).collect();
            // In a recursive type such lists can nest, and then the inner ones are the rows' own.
            lists.dedup_by(|later, earlier| later.text.start < earlier.text.end);
            // A fault outside these lists could not be mended by correcting their rows.
            (lists.iter().map(|list| list.faults).sum::<usize>() == parser.faults).then_some(lists)
        })?;
        let corrections = lists[0].plan.corrections();
        let texts = lists
            .iter()
            .map(|list| ListText::of(list, Cursor::new(&parser.tree, reply, list.node), reply));
        let rows = Self {
            lists: texts.collect::<Option<_>>()?,
            reply: reply.to_owned(),
            corrections,
        };
        let bytes: usize = rows
            .faulty()
            .map(|(json, _)| json.len() + FRAMING_BYTES)
            .sum();
        (bytes > 0 && (bytes + FRAMING_BYTES) * LEAST_SAVING <= reply.len()).then_some(rows)
    }

    /// The JSON and the path of each faulty row.
    pub fn faulty(&self) -> impl Iterator<Item = (&str, &str)> {
        let items = self.lists.iter().flat_map(|list| &list.items);
        items.filter_map(|(json, path)| Some((&self.reply[json.clone()], path.as_deref()?)))
    }

    /// The first reply with the corrections of `answer` in it. A row that `answer` does not name stays as it was.
    ///
    /// `None` if `answer`, on which the decoder gave `verdict`, is not a list of corrections to these rows,
    /// or if it doubles a row.
    pub fn mended(
        &self,
        answer: &UntypedDecoder,
        verdict: &Result<(), DecodeError>,
    ) -> Option<String> {
        // A fault in a row is found again in the mended reply, with its real path. No other may be passed over.
        let is_in_rows = |error: &DecodeError| {
            error.kind() == DecodeErrorKind::WrongValues && answer.engine.faulty_parser().is_some()
        };
        verdict
            .as_ref()
            .err()
            .is_none_or(is_in_rows)
            .then_some(())?;
        let json = &answer.reply()[answer.engine.answer_start()?..];
        let given = Corrections::deserialize(&mut serde_json::Deserializer::from_str(json)).ok()?;

        let mut rows = HashMap::new();
        let corrected = given
            .corrected
            .iter()
            .map(|each| (&each.path, Some(each.row.get())));
        for (path, row) in corrected.chain(given.withdrawn.iter().map(|path| (path, None))) {
            // A model may copy the backticks that stand around a path in a violation.
            let path = path.trim().trim_matches('`');
            let was_asked_for = self.faulty().any(|(_, asked)| asked == path);
            // A correction to a valid row, or a second one to the same row, is not trusted.
            (was_asked_for && rows.insert(path, row).is_none()).then_some(())?;
        }

        let (mut mended, mut copied) = (String::new(), 0);
        for list in &self.lists {
            let items = list.items.iter().filter_map(|(json, path)| {
                match path.as_deref().and_then(|path| rows.get(path)) {
                    // A withdrawn row is `None`, and so drops out.
                    Some(row) => *row,
                    None => Some(&self.reply[json.clone()]),
                }
            });
            let items: Vec<&str> = items.collect();
            // A model may "correct" an invented row into one that the list has already, and then every value is in
            // the source. Only a whole answer can tell that from a row that the source really has twice.
            if has_equal_rows(items.iter().copied())
                && !has_equal_rows(list.valid_rows(&self.reply))
            {
                return None;
            }
            mended += &format!(
                "{}[{}]",
                &self.reply[copied..list.whole.start],
                items.join(",")
            );
            copied = list.whole.end;
        }
        Some(mended + &self.reply[copied..])
    }
}

impl UntypedDecoder {
    /// Each item as the model wrote it, if the value is a list whose JSON needed no repair.
    pub fn written_rows(&self) -> Option<Vec<&str>> {
        let json = &self.reply()[self.engine.answer_start()?..];
        let reader = &mut serde_json::Deserializer::from_str(json);
        let rows: Vec<&RawValue> = match json.starts_with('[') {
            true => Vec::deserialize(reader).ok()?,
            false => HashMap::<String, _>::deserialize(reader)
                .ok()?
                .remove(ROOT_KEY)?,
        };
        Some(rows.into_iter().map(RawValue::get).collect())
    }
}

/// Whether two of the rows are equal, however their JSON is written.
fn has_equal_rows<'a>(rows: impl Iterator<Item = &'a str>) -> bool {
    let mut seen = HashSet::new();
    rows.filter_map(|json| serde_json::from_str::<Value>(json).ok())
        .any(|row| !seen.insert(row))
}

impl ListText {
    fn valid_rows<'a>(&self, reply: &'a str) -> impl Iterator<Item = &'a str> {
        self.items
            .iter()
            .filter(|(_, path)| path.is_none())
            .map(|(json, _)| &reply[json.clone()])
    }

    /// `None` if the list's JSON needed a repair, such as of a trailing comma.
    fn of(list: &FaultyList, value: Cursor<'_>, reply: &str) -> Option<Self> {
        let items: Vec<&RawValue> = serde_json::from_str(&reply[list.text.clone()]).ok()?;
        let items = items.into_iter().enumerate().map(|(index, json)| {
            // A `RawValue` borrows from the reply, so its address tells its place.
            let start = json.get().as_ptr().addr() - reply.as_ptr().addr();
            let path = (value.item(index).status() != Status::Valid).then(|| {
                let mut path = list.path.clone();
                push_index(&mut path, index);
                path
            });
            (start..start + json.get().len(), path)
        });
        Some(Self {
            whole: list.text.clone(),
            items: items.collect(),
        })
    }
}
