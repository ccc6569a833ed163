//! Places the pivots of a list's rows, so that as many rows as possible follow the source's order.

use std::collections::HashMap;
use std::ops::Range;

use super::row::Row;
use super::{EVERYWHERE, Placer, looseness};
use crate::source::folded::Span;

/// How many partial placements are kept after each row.
const MOST_CANDIDATES: usize = 12;
/// How many places of a pivot are tried from one point on.
const LOOKAHEAD: usize = 64;
/// How many of a row's fields are asked whether they lie near a place.
const MOST_FIELDS_COMPARED: usize = 8;
/// How many costs of places are remembered at a time.
const MOST_COSTS_KEPT: usize = 1 << 14;

// Costs are in doublings of a field's distance from its pivot.
const OUT_OF_ORDER: u32 = 3;
const SHARED_PIVOT: u32 = 2;

/// One way to place the rows so far.
#[derive(Clone, Copy)]
struct Candidate {
    /// Where its last row in order begins.
    start: u32,
    cost: u32,
    last_row: Option<usize>,
}

/// One row of a candidate, at one place of its pivot. It links to the row before it.
#[derive(Clone, Copy)]
struct PlacedRow {
    row: usize,
    place: usize,
    span: Span,
    previous: Option<usize>,
}

impl Placer<'_> {
    /// The span of each row's pivot.
    pub(super) fn place_pivots(&mut self, rows: &[Row<'_>], windows: &[Range<u32>]) -> Vec<Span> {
        let mut pivots = vec![None; rows.len()];
        let mut waiting: Vec<usize> = (0..rows.len()).collect();
        // A nested list is first tried where it is expected, and is kept there only if all of it
        // fits.
        for window in windows {
            let placed_rows = self.best_sequence(rows, &waiting, window);
            if placed_rows.len() == rows.len() {
                self.take_places(rows, &placed_rows, &mut pivots);
                waiting.clear();
                break;
            }
        }
        // A list may go through the source several times, such as once for people and once for places.
        for pass in 0..4 {
            if waiting.is_empty() || pass > 0 && waiting.len() < (rows.len() / 8).max(2) {
                break;
            }
            let window = windows.last().filter(|_| pass == 0).unwrap_or(&EVERYWHERE);
            let placed_rows = self.best_sequence(rows, &waiting, window);
            self.take_places(rows, &placed_rows, &mut pivots);
            waiting.retain(|&row| pivots[row].is_none());
        }
        // The rows that fit no pass are placed one by one, each near the row before it.
        let mut neighbour = pivots.iter().flatten().next().map_or(0, |span| span.start);
        let place = |(row, pivot): (&Row<'_>, Option<Span>)| {
            let span = pivot.unwrap_or_else(|| self.place_out_of_order(row, neighbour));
            neighbour = span.start;
            span
        };
        rows.iter().zip(pivots).map(place).collect()
    }

    fn take_places(
        &mut self,
        rows: &[Row<'_>],
        placed_rows: &[PlacedRow],
        pivots: &mut [Option<Span>],
    ) {
        for placed in placed_rows {
            self.taken
                .insert((rows[placed.row].identity, placed.place), placed.place + 1);
            pivots[placed.row] = Some(placed.span);
        }
    }

    /// The cheapest way to put some of the `waiting` rows in order within `window`.
    fn best_sequence(
        &mut self,
        rows: &[Row<'_>],
        waiting: &[usize],
        window: &Range<u32>,
    ) -> Vec<PlacedRow> {
        let mut placed_rows: Vec<PlacedRow> = Vec::new();
        // This is a beam search. For each row, every candidate is extended by the row's good places
        // after its own last one, and only the best few candidates are kept.
        let mut candidates = vec![Candidate {
            start: window.start,
            cost: 0,
            last_row: None,
        }];
        let mut costs = HashMap::new();
        for &index in waiting {
            let row = &rows[index];
            let leaf = &self.leaves[row.pivot.leaf];
            // Identical rows try many of the same places, so their costs are kept from row to row.
            if costs.len() > MOST_COSTS_KEPT {
                costs.clear();
            }
            let mut cost_at = |placer: &Self, place| {
                *costs
                    .entry((row.identity, place))
                    .or_insert_with(|| placer.cost(row, place))
            };
            let from = leaf.first_from(window.start);
            // Leaving a row out is priced from the least that it would cost anywhere.
            let least = match self.best_free(row).filter(|_| *window == EVERYWHERE) {
                Some((cost, _)) => cost,
                None => self
                    .better_places(row, from, window.end, 0, &mut cost_at)
                    .last()
                    .map_or(0, |best| best.1),
            };
            // Every candidate may leave the row out, and pays for that.
            let left_out = |candidate: &Candidate| {
                (
                    Candidate {
                        cost: candidate.cost + least + OUT_OF_ORDER,
                        ..*candidate
                    },
                    None,
                )
            };
            let mut longer: Vec<(Candidate, Option<PlacedRow>)> =
                candidates.iter().map(left_out).collect();
            for candidate in &candidates {
                // Rows may begin at the same byte, but identical ones may not.
                let trail = std::iter::successors(candidate.last_row, |&placed| {
                    placed_rows[placed].previous
                })
                .map(|placed| placed_rows[placed]);
                let mut here = trail
                    .take(MOST_CANDIDATES)
                    .take_while(|placed| placed.span.start == candidate.start);
                let is_repeat = here.any(|placed| rows[placed.row].identity == row.identity);
                let from = leaf.first_from(candidate.start + u32::from(is_repeat));
                let is_shared = |place: usize| {
                    candidate
                        .last_row
                        .is_some_and(|placed| placed_rows[placed].span == leaf.spans[place])
                };
                let cost_at = |placer: &Self, place| {
                    cost_at(placer, place) + SHARED_PIVOT * u32::from(is_shared(place))
                };
                for (place, cost) in self.better_places(row, from, window.end, least, cost_at) {
                    let placed = PlacedRow {
                        row: index,
                        place,
                        span: leaf.spans[place],
                        previous: candidate.last_row,
                    };
                    longer.push((
                        Candidate {
                            start: placed.span.start,
                            cost: candidate.cost + cost,
                            last_row: None,
                        },
                        Some(placed),
                    ));
                }
            }
            // A candidate is of use only if it is cheaper than every one that has got less far.
            longer.sort_by_key(|(candidate, placed)| {
                (candidate.start, candidate.cost, placed.is_none())
            });
            longer.dedup_by(|later, earlier| later.0.cost >= earlier.0.cost);
            candidates.clear();
            for &(candidate, placed) in &longer[longer.len().saturating_sub(MOST_CANDIDATES)..] {
                candidates.push(Candidate {
                    last_row: placed.map(|_| placed_rows.len()).or(candidate.last_row),
                    ..candidate
                });
                placed_rows.extend(placed);
            }
        }
        // After the pruning above, each candidate is cheaper than those before it.
        let cheapest = candidates.last().and_then(|candidate| candidate.last_row);
        std::iter::successors(cheapest, |&placed| placed_rows[placed].previous)
            .map(|placed| placed_rows[placed])
            .collect()
    }

    /// The first free place from index `from` that begins before byte `end`, and each later one that is clearly
    /// cheaper, with their costs. It stops at a cost that is close to `least`.
    fn better_places(
        &mut self,
        row: &Row<'_>,
        mut from: usize,
        end: u32,
        least: u32,
        mut cost_at: impl FnMut(&Self, usize) -> u32,
    ) -> Vec<(usize, u32)> {
        let spans = &self.leaves[row.pivot.leaf].spans;
        let mut places: Vec<(usize, u32)> = Vec::new();
        for _ in 0..LOOKAHEAD {
            let place = self.first_free(row, from);
            if spans.get(place).is_none_or(|span| span.start >= end) {
                break;
            }
            let cost = if spans.len() == 1 {
                0
            } else {
                cost_at(self, place)
            };
            // A later place takes room from the rows that follow, so it has to be clearly better.
            if places.last().is_none_or(|best| cost + 2 <= best.1) {
                places.push((place, cost));
            }
            if cost < least + 2 {
                break;
            }
            from = place + 1;
        }
        places
    }

    /// Places a row that is out of order: where it fits best, and then nearest to the row before it.
    fn place_out_of_order(&mut self, row: &Row<'_>, neighbour: u32) -> Span {
        let leaf = &self.leaves[row.pivot.leaf];
        let next = leaf.first_from(neighbour);
        let nearby = next.saturating_sub(LOOKAHEAD / 2)..next + LOOKAHEAD / 2;
        let best = self.best_free(row).map_or(0, |(_, place)| place);
        let further = [best, self.first_free(row, next), self.first_free(row, 0)];
        // A place that an identical row has is the last resort, since that row would then come
        // twice.
        let rank = |&place: &usize| {
            let is_taken = self.taken.contains_key(&(row.identity, place));
            (
                is_taken,
                self.cost(row, place),
                leaf.spans[place].start.abs_diff(neighbour),
            )
        };
        let place = nearby
            .chain(further)
            .filter(|&place| place < leaf.spans.len())
            .min_by_key(rank)
            .unwrap_or(0);
        self.taken.entry((row.identity, place)).or_insert(place + 1);
        leaf.spans[place]
    }

    /// The cost and the index of the free place where a row's fields lie closest, in the whole source.
    fn best_free(&mut self, row: &Row<'_>) -> Option<(u32, usize)> {
        let count = self.leaves[row.pivot.leaf].spans.len();
        if row.others.is_empty() || count == 1 {
            return None;
        }
        if !self.rankings.contains_key(&row.identity) {
            self.places_to_rank = self.places_to_rank.checked_sub(count)?;
            let mut ranking: Vec<_> = (0..count)
                .map(|place| (self.cost(row, place), place))
                .collect();
            ranking.sort_unstable_by(|first, second| second.cmp(first));
            self.rankings.insert(row.identity, ranking);
        }
        let ranking = self.rankings.get_mut(&row.identity)?;
        // Places that identical rows have taken since the ranking was made are dropped.
        while ranking
            .pop_if(|(_, place)| self.taken.contains_key(&(row.identity, *place)))
            .is_some()
        {}
        ranking.last().copied()
    }

    /// The first place from index `from` that no identical row has.
    fn first_free(&mut self, row: &Row<'_>, from: usize) -> usize {
        let mut free = from;
        while let Some(&later) = self.taken.get(&(row.identity, free)) {
            free = later;
        }
        // Shortening the chain keeps many identical rows from taking quadratic time.
        let mut place = from;
        while let Some(later) = self.taken.get_mut(&(row.identity, place)) {
            place = std::mem::replace(later, free);
        }
        free
    }

    /// How badly a row fits one place of its pivot.
    fn cost(&self, row: &Row<'_>, place: usize) -> u32 {
        let leaf = &self.leaves[row.pivot.leaf];
        let pivot = leaf.spans[place];
        let distances = row.others.iter().take(MOST_FIELDS_COMPARED).map(|field| {
            let other = &self.leaves[field.leaf];
            let next = other.first_from(pivot.start);
            let nearest = other.spans[next.saturating_sub(1)..].iter().take(2);
            let distance = nearest
                .map(|&span| self.distance(pivot, span))
                .min()
                .unwrap_or(0);
            looseness(distance)
        });
        distances.sum::<u32>() + self.spelling_cost(leaf, pivot)
    }
}
