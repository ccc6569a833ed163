use std::collections::HashMap;

use serde::Deserialize;
use strictly::structured_output;

#[structured_output]
#[derive(Deserialize)]
struct Entries(#[strictly(entries)] HashMap<String, u32>);
