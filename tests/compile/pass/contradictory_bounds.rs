use serde::Deserialize;
use strictly::structured_output;

#[structured_output]
#[derive(Deserialize)]
struct Impossible {
    /// Text.
    #[strictly(check(minimum = 9, maximum = 9))]
    a: u8,
    /// Text.
    #[strictly(check(exclusive_minimum = 1, maximum = 2))]
    b: f64,
    /// Text.
    #[strictly(check(min_length = 3, max_length = 3))]
    c: String,
    /// Text.
    #[strictly(check(minimum = 300))]
    d: u16,
    /// Text.
    #[strictly(check(min_items = 2))]
    e: [u8; 2],
}
