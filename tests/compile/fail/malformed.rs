use serde::Deserialize;
use strictly::structured_output;

#[structured_output(targets(), skip)]
#[derive(Deserialize)]
struct Malformed {
    /// Text.
    #[strictly(check(maximum))]
    a: u8,
    /// Text.
    #[strictly(check(maximum = "9", minimum = LIMIT))]
    b: u8,
    /// Text.
    #[strictly(check(max_length = -1))]
    c: String,
    /// Text.
    #[strictly(check(multiple_of = 0))]
    d: u8,
    /// Text.
    #[strictly(check(maximum = 9, maximum = 8))]
    e: u8,
    /// Text.
    #[strictly(shared, check)]
    f: u8,
    /// Text.
    #[strictly(description = text!())]
    g: u8,
    /// Text.
    #[strictly(description = include_str!("missing.md"))]
    h: u8,
}

fn main() {}
