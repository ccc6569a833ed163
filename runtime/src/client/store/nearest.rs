//! Says how a request differs from the nearest entry. It names parts and places, and shows none of their text.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::entry::without_byte_order_mark;
use crate::schema::printable;

/// Each miss reads the entries anew, so a larger folder is only sampled.
const MOST_ENTRIES: usize = 2_000;
const MOST_NAMED: usize = 5;

struct Difference {
    place: String,
    /// It is near 0 for texts that are nearly the same.
    weight: f64,
}

/// A sentence on the entry in `folder` whose request is most like `asked`. It blocks.
pub(super) fn describe(folder: &Path, asked: &Value) -> String {
    let files = std::fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|file| file.path());
    let entries =
        files.filter(|path| path.extension().is_some_and(|end| end == "json") && path.is_file());
    let compared = entries.take(MOST_ENTRIES).filter_map(|path| {
        let entry: Value = serde_json::from_str(without_byte_order_mark(
            &std::fs::read_to_string(&path).ok()?,
        ))
        .ok()?;
        let mut differences = Vec::new();
        compare(entry.get("request")?, asked, "", &mut differences);
        Some((
            differences
                .iter()
                .map(|difference| difference.weight)
                .sum::<f64>(),
            path,
            differences,
        ))
    });
    let Some((_, path, differences)) =
        compared.min_by(|a, b| a.0.total_cmp(&b.0).then_with(|| a.1.cmp(&b.1)))
    else {
        return format!("The folder {folder:?} has no entries.");
    };
    let mut places: Vec<_> = differences
        .iter()
        .take(MOST_NAMED)
        .map(|difference| printable(&difference.place, 200))
        .collect();
    match differences.len().saturating_sub(MOST_NAMED) {
        // The hash differs although the JSON values are equal.
        0 if places.is_empty() => {
            places.push("only its file's name or the order of the schema's fields".into())
        }
        0 => {}
        more => places.push(format!("{more} more places")),
    }
    format!(
        "The nearest entry, {path:?}, differs in {}.",
        places.join(", ")
    )
}

fn compare(stored: &Value, asked: &Value, path: &str, differences: &mut Vec<Difference>) {
    // A new field is named once, and not for each of its keywords.
    let is_new_in_schema = path.starts_with("schema") && (stored.is_null() || asked.is_null());
    match (stored, asked) {
        _ if stored == asked => {}
        // Options are left out while they have their default, so an absent object counts as an
        // empty one.
        (Value::Object(_) | Value::Null, Value::Object(_) | Value::Null) if !is_new_in_schema => {
            let keys: BTreeSet<_> = [stored, asked]
                .into_iter()
                .filter_map(Value::as_object)
                .flat_map(|map| map.keys())
                .collect();
            for key in keys {
                let path = if path.is_empty() {
                    key.clone()
                } else {
                    format!("{path}.{key}")
                };
                compare(&stored[key], &asked[key], &path, differences);
            }
        }
        (Value::Array(before), Value::Array(now)) if before.len() == now.len() => {
            for (index, (stored, asked)) in before.iter().zip(now).enumerate() {
                compare(stored, asked, &format!("{path}[{index}]"), differences);
            }
        }
        (Value::String(stored), Value::String(asked)) => {
            let start = stored
                .chars()
                .zip(asked.chars())
                .take_while(|(a, b)| a == b)
                .count();
            let end = stored
                .chars()
                .rev()
                .zip(asked.chars().rev())
                .take_while(|(a, b)| a == b)
                .count();
            let longest = stored.chars().count().max(asked.chars().count());
            // The weight is the share that lies between the common start and end: "a cat sat" and
            // "a dog sat" give 3/9. It stays above 0 even if the start and the end overlap.
            let weight = 1.0 - (start + end).min(longest - 1) as f64 / longest as f64;
            // Another input is another request altogether, while another option is most likely a change to this one.
            let weight = if path.starts_with("messages") {
                weight * 100.0
            } else {
                weight
            };
            differences.push(Difference {
                place: format!("`{path}` from character {}", start + 1),
                weight,
            });
        }
        _ => differences.push(Difference {
            place: format!("`{path}`"),
            weight: 1.0,
        }),
    }
}
