use serde::Deserialize;
use strictly::structured_output;

#[structured_output]
#[derive(Deserialize)]
struct Everything {
    /// Text.
    #[strictly(minimum = -1)]
    a: i32,
    /// Text.
    #[strictly(exclusive_minimum = 0.5)]
    b: f64,
    /// Text.
    #[strictly(exclusive_maximum = 1)]
    c: f64,
    /// Text.
    #[strictly(multiple_of = 5)]
    d: u32,
    /// Text.
    #[strictly(min_length = 1)]
    e: String,
    /// Text.
    #[strictly(max_length = 9)]
    f: String,
    /// Text.
    #[strictly(format = "uri")]
    g: String,
    /// Text.
    #[strictly(min_items = 2)]
    h: Vec<u8>,
    /// Text.
    #[strictly(max_items = 3)]
    i: Vec<u8>,
    /// Text.
    #[strictly(unique_items)]
    j: Vec<u8>,
}

#[structured_output(targets(open_weights))]
#[derive(Deserialize)]
struct Huge(#[strictly(maximum = 18446744073709551615)] u64);

#[structured_output(allow(maximum))]
#[derive(Deserialize)]
struct Waived(#[strictly(maximum = 9)] u8);

fn main() {}
