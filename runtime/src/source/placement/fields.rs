//! Places the other fields of each row near its pivot, and within its own row.

use std::collections::HashMap;
use std::ops::Range;

use super::row::{Field, Row, hash};
use super::{LINE, Placer};
use crate::source::folded::Span;

/// A row's pivot, and the bytes between the pivots of the rows on either side of it.
struct RowArea {
    pivot: Span,
    bounds: Range<u32>,
}

/// On which sides of the pivot every row has one of its fields.
#[derive(Clone, Copy)]
struct Sides {
    before: bool,
    after: bool,
}

impl Placer<'_> {
    pub(super) fn place_fields(
        &mut self,
        rows: &[Row<'_>],
        pivots: &[Span],
        role: u64,
        window: Range<u32>,
    ) {
        let areas = areas(pivots, window);
        // The first pass learns the layout. If every row has its price after its name, a price
        // before a name more likely belongs to the row above.
        let mut layout = HashMap::new();
        for (row, area) in rows.iter().zip(&areas) {
            if row.pivot.list.is_none() {
                self.chosen[row.pivot.leaf] = Some(area.pivot);
                self.owners.insert(area.pivot, row.pivot.leaf);
            }
            for field in &row.others {
                let leaf = &self.leaves[field.leaf];
                let occurs =
                    |range: Range<u32>| leaf.first_from(range.start) < leaf.first_from(range.end);
                let sides = layout
                    .entry((row.pivot.column, field.column))
                    .or_insert(Sides {
                        before: true,
                        after: true,
                    });
                sides.before &= occurs(area.bounds.start..area.pivot.start);
                sides.after &= occurs(area.pivot.end..area.bounds.end);
            }
        }
        let mut in_order: Vec<_> = rows.iter().zip(&areas).collect();
        in_order.sort_by_key(|(_, area)| area.pivot);
        for (row, area) in in_order {
            let RowArea { pivot, bounds } = area;
            if let Some(items) = row.pivot.list {
                self.place_list(
                    items,
                    hash((role, row.pivot.column)),
                    &[pivot.start..bounds.end, bounds.clone()],
                );
            }
            // Lists go first, so that an invoice's total leaves an equal amount to the line that has it.
            let lists = row.others.iter().filter(|field| field.list.is_some());
            for field in lists.chain(row.others.iter().filter(|field| field.list.is_none())) {
                let span =
                    self.nearest(row, field, area, layout[&(row.pivot.column, field.column)]);
                if let Some(items) = field.list {
                    // A list that begins before the pivot is expected to end before it too.
                    let end = if span.start < pivot.start {
                        pivot.start
                    } else {
                        bounds.end
                    };
                    self.place_list(
                        items,
                        hash((role, field.column)),
                        &[span.start..end, bounds.clone()],
                    );
                } else {
                    self.chosen[field.leaf] = Some(span);
                    self.owners.entry(span).or_insert(row.pivot.leaf);
                }
            }
        }
    }

    fn nearest(&self, row: &Row<'_>, field: &Field<'_>, area: &RowArea, sides: Sides) -> Span {
        let RowArea { pivot, bounds } = area;
        let leaf = &self.leaves[field.leaf];
        let cost = |span: &Span| {
            let distance = self.distance(*pivot, *span);
            let is_before = span.start < pivot.start;
            let is_on_odd_side = sides.before != sides.after && sides.before != is_before;
            let is_inside_pivot = span.start < pivot.end && pivot.start < span.end;
            let owner = self.owners.get(span);
            let penalties = [
                // The span lies beyond the pivot of a neighbouring row.
                (!bounds.contains(&span.start), 4 * LINE),
                // The layout of the other rows outweighs a few lines, but never the pivot's own line.
                (
                    is_on_odd_side,
                    if distance < LINE { LINE / 2 } else { 16 * LINE },
                ),
                (
                    owner.is_some_and(|&owner| owner != row.pivot.leaf),
                    3 * LINE,
                ),
                // Another field of this row already has these bytes.
                (is_inside_pivot || owner == Some(&row.pivot.leaf), LINE / 2),
            ];
            distance
                + penalties
                    .iter()
                    .filter(|penalty| penalty.0)
                    .map(|penalty| penalty.1)
                    .sum::<u32>()
        };
        // Only the few places around the pivot are compared, which keeps the time linear.
        let nearby = leaf.spans[leaf.first_from(pivot.start).saturating_sub(4)..]
            .iter()
            .take(9);
        nearby.copied().min_by_key(cost).unwrap_or(*pivot)
    }
}

fn areas(pivots: &[Span], window: Range<u32>) -> Vec<RowArea> {
    let mut sorted = pivots.to_vec();
    sorted.sort_unstable();
    let area = |&pivot: &Span| {
        let before = sorted[..sorted.partition_point(|other| other.start < pivot.start)].last();
        // Pivots that lie within this one are no neighbours, since a list's items may nest.
        let after = sorted.get(sorted.partition_point(|other| other.start < pivot.end));
        let start = before
            .map_or(window.start, |other| other.end)
            .min(pivot.start);
        RowArea {
            pivot,
            bounds: start..after.map_or(window.end, |other| other.start).max(pivot.end),
        }
    };
    pivots.iter().map(area).collect()
}
