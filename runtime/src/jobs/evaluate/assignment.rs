//! The assignment problem, by shortest augmenting paths (Jonker and Volgenant's method).

/// A column for each row, no two the same, such that the sum of their weights is greatest.
///
/// `weights` lies row by row, and there are at least as many columns as rows. Each look at a weight takes
/// one unit of `work_left`, and the result is `None` if that runs out.
pub(super) fn best_columns(
    weights: &[i64],
    columns: usize,
    work_left: &mut usize,
) -> Option<Vec<usize>> {
    let rows = weights.len() / columns;
    // Prices keep every distance after the first from being negative, so the nearest column is always final.
    let mut row_prices = vec![0; rows];
    let mut column_prices = vec![0; columns];
    let mut chosen = vec![0; rows];
    let mut owners: Vec<Option<usize>> = vec![None; columns];
    let mut distances = vec![0; columns];
    let mut reached_from = vec![0; columns];
    let mut open = Vec::new();
    let mut passed = Vec::new();

    // Rows are added one at a time. Each takes the cheapest chain of moves that ends at a free
    // column, and the chain is found as in Dijkstra's algorithm.
    for added_row in 0..rows {
        distances.fill(i64::MAX);
        open.clear();
        open.extend(0..columns);
        let mut row = added_row;
        let mut length = 0;
        let mut column = loop {
            *work_left = work_left.checked_sub(open.len())?;
            let (own_weights, base) = (
                &weights[row * columns..][..columns],
                length - row_prices[row],
            );
            let mut nearest = 0;
            length = i64::MAX;
            for (place, &column) in open.iter().enumerate() {
                let distance = base - own_weights[column] - column_prices[column];
                if distance < distances[column] {
                    distances[column] = distance;
                    reached_from[column] = row;
                }
                // A free column wins a tie. Otherwise rows that are all alike would take cubic time.
                if distances[column] < length
                    || (distances[column] == length && owners[column].is_none())
                {
                    length = distances[column];
                    nearest = place;
                }
            }
            let column = open.swap_remove(nearest);
            // A free column ends the chain. The owner of any other has to move on in its turn.
            let Some(owner) = owners[column] else {
                break column;
            };
            passed.push((owner, column));
            row = owner;
        };

        // Adjusting the prices by the distances keeps the next search free of negative distances.
        row_prices[added_row] += length;
        for (owner, column) in passed.drain(..) {
            row_prices[owner] += length - distances[column];
            column_prices[column] -= length - distances[column];
        }
        // Each row on the path moves to the next column, and leaves its own to the row before it.
        loop {
            let row = reached_from[column];
            owners[column] = Some(row);
            column = std::mem::replace(&mut chosen[row], column);
            if row == added_row {
                break;
            }
        }
    }
    Some(chosen)
}
