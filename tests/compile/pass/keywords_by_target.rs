use serde::Deserialize;
use strictly::structured_output;

#[structured_output]
#[derive(Deserialize)]
struct Everything {
    /// Text.
    #[strictly(check(minimum = -1))]
    a: i32,
    /// Text.
    #[strictly(check(exclusive_minimum = 0.5))]
    b: f64,
    /// Text.
    #[strictly(check(exclusive_maximum = 1))]
    c: f64,
    /// Text.
    #[strictly(check(multiple_of = 5))]
    d: u32,
    /// Text.
    #[strictly(check(min_length = 1))]
    e: String,
    /// Text.
    #[strictly(check(max_length = 9))]
    f: String,
    /// Text.
    #[strictly(check(format = "uri"))]
    g: String,
    /// Text.
    #[strictly(min_items = 1)]
    h: Vec<u8>,
    /// Text.
    #[strictly(check(max_items = 3))]
    i: Vec<u8>,
    /// Text.
    #[strictly(check(unique_items))]
    j: Vec<u8>,
}

#[structured_output(targets(open_weights))]
#[derive(Deserialize)]
struct Huge(#[strictly(maximum = 1000)] u64);

#[structured_output(allow(anthropic_maximum))]
#[derive(Deserialize)]
struct Waived(#[strictly(maximum = 9)] u8);
