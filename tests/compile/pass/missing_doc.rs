use serde::Deserialize;
use strictly::structured_output;

#[structured_output]
#[derive(Deserialize)]
struct Parcel {
    /// Weight in grams.
    grams: u32,
    /// Who sent it.
    sender: String,
}
