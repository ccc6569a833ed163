use serde::Deserialize;
use strictly::structured_output;

use std::collections::BTreeMap;

#[structured_output]
#[derive(Deserialize)]
struct Plain {}

#[structured_output]
#[derive(Deserialize)]
struct Unsupported {
    /// Text.
    #[strictly(entries)]
    map: BTreeMap<String, i64>,
    /// Text.
    tuple: Vec<u8>,
    /// Text.
    value: String,
    /// Text.
    plain: Vec<Plain>,
    /// Text.
    #[strictly(entries)]
    not_a_map: Option<BTreeMap<u8, u8>>,
}

#[structured_output]
#[derive(Deserialize)]
struct Pair(u8);

#[structured_output]
#[derive(Deserialize)]
enum Never {
    Once,
}

#[structured_output]
#[derive(Deserialize)]
struct Unreadable {}
