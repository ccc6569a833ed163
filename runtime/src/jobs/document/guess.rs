//! Finds the rows of a reply whose places are mere guesses, and puts those in the model's order.

use std::collections::HashMap;
use std::ops::Range;

use super::sighting::Sighting;

/// Sets `is_guess` and `position` for the `rows` of one reply, which are in the reply's order.
pub(super) fn order<Row>(rows: &mut [Sighting<Row>], window: &Range<usize>, text: &str) {
    mark_guesses(rows, &text[window.clone()], text);
    let mut previous_end = window.start;
    for row in rows.iter_mut() {
        let place = row.anchor.clone().unwrap_or(previous_end..previous_end);
        row.position = place.start;
        previous_end = place.end;
    }
    let certain = rows.iter().filter(|row| row.is_certain);
    // A model that does not keep the text's order tells nothing by it.
    if !certain.map(|row| row.position).is_sorted() {
        return;
    }
    let placed = rows.iter().filter(|row| row.anchor.is_some());
    if placed.map(|row| row.position).is_sorted() {
        return;
    }
    // The spans contradict the model's order, so none of the chosen ones is trusted. Each such row
    // is moved to before the next certain row, and then to after the row before it.
    let mut next = window.end;
    for row in rows.iter_mut().rev() {
        row.is_guess = row.anchor.is_some() && !row.is_certain;
        if row.is_certain {
            next = row.position;
        }
        row.position = row.position.min(next);
    }
    keep_order(rows);
}

/// Raises positions where that is needed for `rows` to stay in their order when they are sorted.
pub(super) fn keep_order<Row>(rows: &mut [Sighting<Row>]) {
    let mut previous = 0;
    for row in rows {
        row.position = row.position.max(previous);
        previous = row.position;
    }
}

/// If "Ada" occurs three times and three rows have one occurrence each, their order leaves no
/// choice. With a fourth "Ada" that is in no row, any of the three may be misplaced.
fn mark_guesses<Row>(rows: &mut [Sighting<Row>], shown: &str, text: &str) {
    let mut places: HashMap<&str, Vec<usize>> = HashMap::new();
    for row in rows.iter().filter(|row| !row.is_certain) {
        if let Some(anchor) = &row.anchor {
            let starts = places.entry(&text[anchor.clone()]).or_default();
            starts.push(anchor.start);
        }
    }
    // An ambiguous span whose very bytes occur only once has a rival in another spelling.
    places.retain(|words, starts| {
        starts.len() == 1
            || !starts.is_sorted_by(|first, second| first < second)
            || starts.len() != shown.matches(words).count()
    });
    for row in rows.iter_mut().filter(|row| !row.is_certain) {
        row.is_guess = row
            .words(text)
            .is_some_and(|words| places.contains_key(words));
    }
}
