//! Decides which of a label's list items goes with which of the model's.

use std::cmp::Ordering;

use super::assignment::best_columns;
use super::comparison::Test;
use super::leaves::{Field, Leaf, Node};

/// The weights of a right and of a wrong leaf. The best pairing has the most right leaves. Of those that
/// tie, it has the most wrong ones, since each of them would otherwise be both missed and invented.
const RIGHT: i64 = 1 << 30;
const WRONG: i64 = 1;

/// The table for two lists of 2,000 items takes 32 MB.
const MOST_PAIRS: usize = 2_000 * 2_000;
/// The work for one answer, in units of about a nanosecond or two.
const MOST_WORK: usize = 2_000_000_000;
const WORK_FOR_A_PART: usize = 4;
const WORK_FOR_A_TABLE: usize = 200;

/// A label's part and the model's. Either may be absent.
pub(super) type Pair<'n> = (Option<&'n Node>, Option<&'n Node>);

pub(super) struct Pairer<'a> {
    fields: &'a [Field<'a>],
    work_left: usize,
    /// Some items were paired by their order, because finding the best pairing would pass a limit.
    pub has_given_up: bool,
}

impl<'a> Pairer<'a> {
    pub fn new(fields: &'a [Field<'a>]) -> Self {
        Self {
            fields,
            work_left: MOST_WORK,
            has_given_up: false,
        }
    }

    pub fn is_right(&self, field: usize, label: &Leaf, answer: &Leaf) -> bool {
        label.class == answer.class
            || match (self.fields[field].test, &label.number, &answer.number) {
                (Some((_, Test::Custom(is_right))), ..) => is_right(&label.value, &answer.value),
                (Some((_, Test::Within(Some(most)))), Some(label), Some(answer)) => {
                    label.is_within(answer, most)
                }
                _ => false,
            }
    }

    /// Every item of both lists, once.
    pub fn pair<'n>(&mut self, labels: &'n [Node], answers: &'n [Node]) -> Vec<Pair<'n>> {
        // Under a tolerance of 1, [1, 2] and [2, 3] are all right only if the two 2s stay apart.
        // Without such a test, pairing equal items never loses anything.
        let is_loose = labels.iter().chain(answers).any(|item| item.is_loose);
        let takes_equal_items =
            !is_loose || labels.len().saturating_mul(answers.len()) > MOST_PAIRS;
        let (mut pairs, mut rows, mut columns) = (Vec::new(), Vec::new(), Vec::new());
        for pair in merged(labels, answers, |item| item.class) {
            if let (Some(_), Some(_), true) = (pair.0, pair.1, takes_equal_items) {
                pairs.push(pair);
            } else {
                rows.extend(pair.0);
                columns.extend(pair.1);
            }
        }
        self.has_given_up |=
            is_loose && takes_equal_items && !rows.is_empty() && !columns.is_empty();
        // The lists' own order is the fallback if finding the best pairing would cost too much.
        rows.sort_by_key(|item| item.step);
        columns.sort_by_key(|item| item.step);

        // The assignment needs at least as many columns as rows.
        let is_swapped = rows.len() > columns.len();
        if is_swapped {
            std::mem::swap(&mut rows, &mut columns);
        }
        // Plain values that are left over are all unequal, so any pairing of them is as good as another.
        let is_any_best = rows.is_empty() || (are_plain(labels) && are_plain(answers));
        let best = if is_any_best {
            None
        } else {
            self.assign(&rows, &columns, is_swapped)
        };
        self.has_given_up |= !is_any_best && best.is_none();
        let mut partners = vec![None; columns.len()];
        for (row, column) in rows
            .iter()
            .zip(best.unwrap_or_else(|| (0..rows.len()).collect()))
        {
            partners[column] = Some(*row);
        }
        let others = partners.into_iter().zip(columns.into_iter().map(Some));
        pairs.extend(others.map(|(row, column)| {
            if is_swapped {
                (column, row)
            } else {
                (row, column)
            }
        }));
        pairs
    }

    /// `None` past a limit. `is_swapped` says that the rows are the model's items.
    fn assign(
        &mut self,
        rows: &[&Node],
        columns: &[&Node],
        is_swapped: bool,
    ) -> Option<Vec<usize>> {
        if columns.len() == 1 {
            return Some(vec![0]);
        }
        let cells = rows
            .len()
            .checked_mul(columns.len())
            .filter(|&cells| cells <= MOST_PAIRS)?;
        self.work_left = self.work_left.checked_sub(cells + WORK_FOR_A_TABLE)?;
        let mut weights = Vec::with_capacity(cells);
        for row in rows {
            for column in columns {
                weights.push(if is_swapped {
                    self.weight(column, row)
                } else {
                    self.weight(row, column)
                });
                self.work_left = self.work_left.checked_sub(1)?;
            }
        }
        best_columns(&weights, columns.len(), &mut self.work_left)
    }

    /// The weight of all leaves that two parts share, with the lists within them paired at their best.
    fn weight(&mut self, label: &Node, answer: &Node) -> i64 {
        if label.class == answer.class {
            return RIGHT * label.size as i64;
        }
        let mut sum = match (&label.leaf, &answer.leaf) {
            (Some(ours), Some(theirs)) if self.is_right(label.field, ours, theirs) => RIGHT,
            (Some(_), Some(_)) => WRONG,
            _ => 0,
        };
        let parts =
            label.members.len() + answer.members.len() + label.items.len() + answer.items.len();
        if parts == 0 {
            return sum;
        }
        self.work_left = self.work_left.saturating_sub(parts * WORK_FOR_A_PART);
        sum += self.weight_of_pairs(merged(&label.members, &answer.members, |member| {
            member.step
        }));
        if are_plain(&label.items) && are_plain(&answer.items) {
            // This is what `pair` would come to, without its allocations for each of a million pairs of rows.
            let pairs = merged(&label.items, &answer.items, |item| item.class);
            let right = pairs
                .filter(|pair| matches!(pair, (Some(_), Some(_))))
                .count();
            return sum
                + RIGHT * right as i64
                + WRONG * (label.items.len().min(answer.items.len()) - right) as i64;
        }
        let pairs = self.pair(&label.items, &answer.items);
        sum + self.weight_of_pairs(pairs.into_iter())
    }

    fn weight_of_pairs<'n>(&mut self, pairs: impl Iterator<Item = Pair<'n>>) -> i64 {
        pairs
            .filter_map(|(label, answer)| Some(self.weight(label?, answer?)))
            .sum()
    }
}

/// Whether each item is one leaf that is right only if it is equal.
fn are_plain(items: &[Node]) -> bool {
    items
        .iter()
        .all(|item| item.size == 1 && item.leaf.is_some() && !item.is_loose)
}

/// Walks two lists that are sorted by `key`, and joins the parts whose keys are equal.
pub(super) fn merged<'n>(
    mut labels: &'n [Node],
    mut answers: &'n [Node],
    key: impl Fn(&Node) -> usize,
) -> impl Iterator<Item = Pair<'n>> {
    std::iter::from_fn(move || {
        let order = match (labels.first(), answers.first()) {
            (Some(label), Some(answer)) => key(label).cmp(&key(answer)),
            (Some(_), None) => Ordering::Less,
            (None, Some(_)) => Ordering::Greater,
            (None, None) => return None,
        };
        let label = if order.is_le() {
            labels.split_off_first()
        } else {
            None
        };
        let answer = if order.is_ge() {
            answers.split_off_first()
        } else {
            None
        };
        Some((label, answer))
    })
}
