#![allow(unreachable_patterns)]

use serde::Deserialize;
use strictly::structured_output;

#[structured_output]
#[derive(Deserialize)]
enum Size {
    #[serde(rename = "12\"")]
    Foot,
    Mb,
    MB,
    #[serde(rename = "Mb")]
    Kilobit,
}

fn main() {}
