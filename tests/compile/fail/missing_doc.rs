use serde::Deserialize;
use strictly::structured_output;

#[structured_output]
#[derive(Deserialize)]
struct Parcel {
    grams: u32,
    ///
    sender: String,
}

fn main() {}
