//! Compares one answer with its label, leaf by leaf.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::AddAssign;

use serde::Serialize;

use super::comparison::FieldOptions;
use super::leaves::{Node, Reader, shown_path};
use super::pairing::{Pair, Pairer, merged};
use crate::schema::OutputSchema;

const MOST_MISMATCHES: usize = 100;

/// Counts of leaves: the strings, numbers, booleans and variants in a value. Nulls are not leaves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Score {
    /// The label and the model have the same value.
    pub right: usize,
    /// They have different values.
    pub wrong: usize,
    /// Only the model has a value.
    pub invented: usize,
    /// Only the label has a value.
    pub missed: usize,
}

impl Score {
    /// The leaves that are not right.
    pub fn mistakes(self) -> usize {
        self.wrong + self.invented + self.missed
    }
}

impl AddAssign for Score {
    fn add_assign(&mut self, other: Self) {
        self.right += other.right;
        self.wrong += other.wrong;
        self.invented += other.invented;
        self.missed += other.missed;
    }
}

/// A leaf that is not right. `Debug` shows only its field.
#[derive(Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Mismatch {
    /// The field that it is counted under, such as `lines[].price`.
    pub field: String,
    /// Such as `lines[2].price`. An index is the label's, unless only the model has the item.
    pub path: String,
    /// The label's value as JSON, or `None` if the model invented one.
    pub label: Option<String>,
    /// The model's value as JSON, or `None` if it missed the label's.
    pub answer: Option<String>,
}

/// A path can hold a map's key, which comes from the document.
impl fmt::Debug for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mismatch")
            .field("field", &self.field)
            .finish_non_exhaustive()
    }
}

#[derive(Default)]
pub(super) struct Scored {
    pub fields: BTreeMap<String, Score>,
    pub mismatches: Vec<Mismatch>,
    pub is_approximate: bool,
}

/// `label` and `answer` are JSON.
pub(super) fn score(
    schema: &OutputSchema,
    field_options: &FieldOptions,
    label: &str,
    answer: &str,
) -> Scored {
    let mut reader = Reader::new(field_options);
    let [label, answer] = [label, answer].map(|json| reader.read(schema.handle.shape(), json));
    let mut walk = Walk {
        reader: &reader,
        pairer: Pairer::new(&reader.fields),
        path: String::new(),
        scores: vec![Score::default(); reader.fields.len()],
        mismatches: Vec::new(),
    };
    walk.compare((Some(&label), Some(&answer)));

    let mut fields = BTreeMap::<String, Score>::new();
    for (field, score) in reader
        .fields
        .iter()
        .zip(walk.scores)
        .filter(|(_, score)| *score != Score::default())
    {
        *fields.entry(field.path.clone()).or_default() += score;
    }
    Scored {
        fields,
        mismatches: walk.mismatches,
        is_approximate: walk.pairer.has_given_up,
    }
}

struct Walk<'a> {
    reader: &'a Reader<'a>,
    pairer: Pairer<'a>,
    path: String,
    /// One for each of the reader's fields.
    scores: Vec<Score>,
    mismatches: Vec<Mismatch>,
}

impl Walk<'_> {
    fn compare(&mut self, (label, answer): Pair<'_>) {
        let nothing = Node::default();
        let field = label.or(answer).map_or(0, |node| node.field);
        let (label, answer) = (label.unwrap_or(&nothing), answer.unwrap_or(&nothing));
        self.count(field, label, answer);

        let step = |pair: Pair<'_>| pair.0.or(pair.1).map_or(0, |node| node.step);
        let reader = self.reader;
        for pair in merged(&label.members, &answer.members, |member| member.step) {
            self.descend(&reader.steps[step(pair)], pair);
        }
        let mut pairs = self.pairer.pair(&label.items, &answer.items);
        // Mismatches are listed in the label's order, followed by the items that only the model
        // has.
        pairs.sort_by_key(|&pair| (pair.0.is_none(), step(pair)));
        for pair in pairs {
            self.descend(&format!("[{}]", step(pair)), pair);
        }
    }

    fn descend(&mut self, step: &str, pair: Pair<'_>) {
        let parent_len = self.path.len();
        self.path.push_str(step);
        self.compare(pair);
        self.path.truncate(parent_len);
    }

    fn count(&mut self, field: usize, label: &Node, answer: &Node) {
        let score = &mut self.scores[field];
        match (&label.leaf, &answer.leaf) {
            (None, None) => return,
            (Some(label), Some(answer)) if self.pairer.is_right(field, label, answer) => {
                return score.right += 1;
            }
            (Some(_), Some(_)) => score.wrong += 1,
            (None, Some(_)) => score.invented += 1,
            (Some(_), None) => score.missed += 1,
        }
        if self.mismatches.len() < MOST_MISMATCHES {
            let [label, answer] =
                [label, answer].map(|node| node.leaf.as_ref().map(|leaf| leaf.json.clone()));
            let field = self.reader.fields[field].path.clone();
            self.mismatches.push(Mismatch {
                field,
                path: shown_path(&self.path),
                label,
                answer,
            });
        }
    }
}
