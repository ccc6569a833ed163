//! Reads a call's replies row by row: which rows are valid, which stayed faulty, and which were withdrawn.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::request::Validator;
use crate::call::kind::ErrorKind;
use crate::call::report::{Attempt, Outcome, Report};
use crate::decode::{DecodeErrorKind, DecodeOptions, SourceSpan, UntypedDecoder, Violation};
use crate::schema::OutputSchema;

/// One row of a reply.
pub(super) struct Entry<Row> {
    /// The built row, or `None` if the row is faulty.
    pub value: Option<Row>,
    /// The row's JSON as the model wrote it.
    pub json: String,
    /// JSON that is the same for equal rows, however they were written.
    pub canonical: String,
    /// The places of its tied values, with paths that start at the row.
    pub spans: Vec<SourceSpan>,
    pub violations: Vec<Violation>,
    /// The model was asked again, and its next reply has nothing in this row's place.
    pub is_withdrawn: bool,
}

/// How much of a row is filled in.
#[derive(Default)]
pub(super) struct Fill {
    /// How many values it has. A `Cited` counts as one.
    pub values: usize,
    /// It has a null, an empty string or a list, which more of the text could add to.
    pub has_gaps: bool,
}

impl Fill {
    fn count(&mut self, value: &Value) {
        match value {
            Value::Null => self.has_gaps = true,
            Value::String(text) if text.is_empty() => self.has_gaps = true,
            Value::Array(items) => {
                self.has_gaps = true;
                items.iter().for_each(|item| self.count(item));
            }
            Value::Object(cited) if cited.len() == 2 && cited.contains_key("quote") => {
                self.count(cited.get("value").unwrap_or(&Value::Null));
            }
            Value::Object(fields) => fields.values().for_each(|field| self.count(field)),
            _ => self.values += 1,
        }
    }
}

/// The replies of one call that were whole lists of rows.
pub(super) struct Replies<Row> {
    pub earlier: Vec<Vec<Entry<Row>>>,
    pub last: Vec<Entry<Row>>,
    last_decoder: UntypedDecoder,
}

impl<Row> Entry<Row> {
    pub fn is_faulty(&self) -> bool {
        self.value.is_none()
    }

    pub fn fill(&self) -> Fill {
        let mut fill = Fill::default();
        fill.count(&serde_json::from_str(&self.canonical).unwrap_or_default());
        fill
    }

    fn reject(&mut self, violation: Violation) {
        self.value = None;
        self.violations.push(violation);
    }
}

impl<Row: DeserializeOwned> Replies<Row> {
    /// Reads the replies in `report`. It gives `None` if none of them was a whole list of rows.
    pub fn of(report: &Report, schema: &OutputSchema, options: &DecodeOptions) -> Option<Self> {
        let mut lists = report
            .attempts
            .iter()
            .filter_map(|attempt| read(attempt, schema, options));
        let (last, last_decoder) = lists.next()?;
        let mut replies = Self {
            earlier: Vec::new(),
            last,
            last_decoder,
        };
        for (next, decoder) in lists {
            mark_withdrawn(&mut replies.last, &next);
            replies
                .earlier
                .push(std::mem::replace(&mut replies.last, next));
            replies.last_decoder = decoder;
        }
        Some(replies)
    }

    /// Places the last reply's rows again, if a repeated string was put on the fragment that the piece begins with.
    ///
    /// A model rightly leaves out a row that the edge has cut. If its words are still there, each of the equal
    /// rows after it would be put one place too early, and the last place would seem to have no row.
    pub fn skip_fragment(
        &mut self,
        report: &Report,
        schema: &OutputSchema,
        options: &DecodeOptions,
        end: usize,
    ) -> Option<()> {
        let first = self
            .last_decoder
            .spans()
            .iter()
            .min_by_key(|each| each.span.start)?;
        // Only a span that could lie elsewhere, and that lies within the fragment, is worth moving.
        let offset = (first.is_ambiguous && first.span.end <= end).then_some(first.span.end)?;
        let rest = options
            .source
            .as_ref()?
            .text()
            .get(offset - options.source_offset..)?;
        let options = DecodeOptions {
            source_offset: offset,
            ..options.clone()
        }
        .source(rest);
        let attempt = report
            .attempts
            .iter()
            .rfind(|attempt| attempt.whole_reply() == self.last_decoder.reply())?;
        let (mut moved, decoder) = read(attempt, schema, &options)?;
        // The new places are taken only if every value is still found, and the rows fit no worse.
        // If the fragment was a real row, the last of the equal rows now has no place of its own.
        if decoder.spans().len() == self.last_decoder.spans().len()
            && misfit(&moved) <= misfit(&self.last)
        {
            for (new, old) in moved.iter_mut().zip(&self.last) {
                // Hiding the fragment does not make a repeated string any more certain.
                new.spans
                    .iter_mut()
                    .zip(&old.spans)
                    .for_each(|(new, old)| new.is_ambiguous |= old.is_ambiguous);
            }
            self.last = moved;
            self.last_decoder = decoder;
        }
        Some(())
    }

    /// Runs the user's checks on the rows of a failed call, which may have ended before it got to them.
    pub async fn validate(&mut self, validators: &[Validator<Row>]) {
        for (index, entry) in self
            .last
            .iter_mut()
            .enumerate()
            .filter(|(_, entry)| !entry.is_faulty())
        {
            for validator in validators {
                let Ok(check) = self
                    .last_decoder
                    .cursor()
                    .item(index)
                    .build()
                    .map(&**validator)
                else {
                    continue;
                };
                if let Err(objection) = check.await {
                    entry.reject(Violation::objection(
                        format!("[{index}]"),
                        &objection.message,
                    ));
                }
            }
        }
    }
}

/// `None` unless the attempt gave a whole list, all of whose faults lie within rows.
fn read<Row: DeserializeOwned>(
    attempt: &Attempt,
    schema: &OutputSchema,
    options: &DecodeOptions,
) -> Option<(Vec<Entry<Row>>, UntypedDecoder)> {
    match attempt.outcome {
        Outcome::Accepted => {}
        // At the limit on violations, later rows go unchecked.
        Outcome::Failed(ErrorKind::WrongValues | ErrorKind::GaveUp)
            if attempt.violations.len() < options.max_violations => {}
        Outcome::Failed(_) => return None,
    }
    // A fault of the list as a whole, such as that it has dropped good rows, has no row to blame. So the
    // list is not used. The user's check of the rows also objects to the whole list, but it is run again by row.
    let is_about_row = |it: &Violation| split_path(it.path()).is_some() || it.is_objection();
    attempt.violations.iter().all(is_about_row).then_some(())?;
    let (decoder, verdict) =
        UntypedDecoder::of_whole(&schema.handle, attempt.whole_reply(), options);
    if verdict.is_err_and(|error| error.kind() != DecodeErrorKind::WrongValues) {
        return None;
    }

    let (list, written) = (decoder.cursor(), decoder.written_rows().unwrap_or_default());
    let entry = |index| {
        let canonical = list.item(index).canonical();
        let json = written
            .get(index)
            .map_or_else(|| canonical.clone(), |json: &&str| (*json).to_owned());
        Entry {
            value: None,
            json,
            canonical,
            spans: Vec::new(),
            violations: Vec::new(),
            is_withdrawn: false,
        }
    };
    let mut entries: Vec<Entry<Row>> = (0..list.len()).map(entry).collect();
    for span in decoder.spans() {
        let (index, path) = split_path(&span.path)?;
        entries.get_mut(index)?.spans.push(SourceSpan {
            path: path.to_owned(),
            ..span.clone()
        });
    }
    // The attempt's violations are used, because the call also knows of numbers that a server has cut short.
    for violation in &attempt.violations {
        if let Some((index, _)) = split_path(violation.path()) {
            entries.get_mut(index)?.reject(violation.clone());
        }
    }
    for (index, entry) in entries
        .iter_mut()
        .enumerate()
        .filter(|(_, entry)| entry.violations.is_empty())
    {
        // Each row is built by itself, so that one that serde refuses does not take the others with
        // it.
        match list.item(index).build() {
            Ok(value) => entry.value = Some(value),
            Err(error) => entry.violations.extend(
                error
                    .violations()
                    .iter()
                    .map(|violation| violation.clone().within(format!("[{index}]"))),
            ),
        }
    }
    Some((entries, decoder))
}

/// How badly the rows fit their places. It counts the spans that several values share, and then the
/// rows that are out of order.
fn misfit<Row>(entries: &[Entry<Row>]) -> (usize, usize) {
    let spans = || {
        entries
            .iter()
            .flat_map(|entry| &entry.spans)
            .map(|each| &each.span)
    };
    let starts: Vec<usize> = entries
        .iter()
        .filter_map(|entry| Some(entry.spans.first()?.span.start))
        .collect();
    let reused = spans().count() - spans().collect::<HashSet<_>>().len();
    (
        reused,
        starts.windows(2).filter(|pair| pair[0] > pair[1]).count(),
    )
}

/// `[3].payee` gives 3 and `payee`.
fn split_path(path: &str) -> Option<(usize, &str)> {
    let (index, rest) = path.strip_prefix('[')?.split_once(']')?;
    Some((index.parse().ok()?, rest.strip_prefix('.').unwrap_or(rest)))
}

/// Marks the rows of `before` that `after` neither repeats nor corrects.
fn mark_withdrawn<Row>(before: &mut [Entry<Row>], after: &[Entry<Row>]) {
    let (gone, new) = (changed(before, after), changed(after, before));
    let mut pairs = Vec::new();
    for &(old, old_gap) in &gone {
        for &(fresh, fresh_gap) in &new {
            let (ours, theirs) = (&before[old], &after[fresh]);
            let shared = ours
                .spans
                .iter()
                .filter(|span| theirs.spans.contains(span))
                .count();
            // A correction keeps a valid value of its row, or else the row's place in the list.
            if shared > 0 || old_gap == fresh_gap {
                pairs.push((Reverse((shared, old_gap == fresh_gap)), old, fresh));
            }
        }
    }
    // The likeliest corrections come first, and each new row corrects at most one old one. If
    // `[a, b, c]` becomes `[a, b2]`, then `b2` corrects `b`, and `c` was withdrawn.
    pairs.sort_unstable();
    gone.iter()
        .for_each(|&(old, _)| before[old].is_withdrawn = true);
    let mut is_used = vec![false; after.len()];
    for (_, old, fresh) in pairs {
        if before[old].is_withdrawn && !is_used[fresh] {
            before[old].is_withdrawn = false;
            is_used[fresh] = true;
        }
    }
}

/// The index of each row of `list` that `other` lacks, with the count of unchanged rows before it.
fn changed<Row>(list: &[Entry<Row>], other: &[Entry<Row>]) -> Vec<(usize, usize)> {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    other
        .iter()
        .for_each(|entry| *counts.entry(&entry.canonical).or_default() += 1);
    let mut changed = Vec::new();
    for (index, entry) in list.iter().enumerate() {
        match counts.get_mut(&*entry.canonical) {
            Some(count @ 1..) => *count -= 1,
            _ => changed.push((index, index - changed.len())),
        }
    }
    changed
}
