use serde::Deserialize;
use strictly::structured_output;

use std::collections::BTreeMap;

#[derive(Deserialize)]
struct Plain {}

#[structured_output]
#[derive(Deserialize)]
struct Unsupported {
    /// Text.
    map: BTreeMap<String, i64>,
    /// Text.
    tuple: (u8, u8),
    /// Text.
    value: serde_json::Value,
    /// Text.
    plain: Vec<Plain>,
    /// Text.
    #[strictly(entries)]
    not_a_map: String,
}

#[structured_output]
#[derive(Deserialize)]
struct Pair(u8, u8);

#[structured_output]
#[derive(Deserialize)]
enum Never {}

#[structured_output]
struct Unreadable {}

fn main() {}
