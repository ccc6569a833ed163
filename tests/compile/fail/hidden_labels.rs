#![allow(unreachable_patterns)]

use serde::Deserialize;
use strictly::structured_output;

#[structured_output]
#[derive(Deserialize)]
enum Aliased {
    #[strictly(skip)]
    #[serde(alias = "B")]
    A,
    B,
}

#[structured_output]
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Renamed {
    #[strictly(skip)]
    #[serde(rename = "new")]
    Old,
    New,
}

fn main() {}
