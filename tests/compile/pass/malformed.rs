use serde::Deserialize;
use strictly::structured_output;

#[structured_output(targets(openai))]
#[derive(Deserialize)]
struct Malformed {
    /// Text.
    #[strictly(check(maximum = 9))]
    a: u8,
    /// Text.
    #[strictly(check(maximum = 9, minimum = 1))]
    b: u8,
    /// Text.
    #[strictly(check(max_length = 1))]
    c: String,
    /// Text.
    #[strictly(check(multiple_of = 2))]
    d: u8,
    /// Text.
    #[strictly(check(maximum = 9))]
    e: u8,
    /// Text.
    #[strictly(check(minimum = 1))]
    f: u8,
    /// Text.
    #[strictly(description = "Text.")]
    g: u8,
    /// Text.
    #[strictly(description = concat!("Te", "xt."))]
    h: u8,
}
