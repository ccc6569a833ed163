use serde::Deserialize;
use strictly::structured_output;

#[structured_output(targets(open_ai, gemini))]
#[derive(Deserialize)]
struct Typos {
    /// Text.
    #[strictly(maximun = 9)]
    a: u8,
    /// Text.
    #[strictly(maxLength = 9)]
    b: String,
    /// Text.
    #[strictly(check(min = 1))]
    c: u8,
    /// Text.
    #[strictly(format = "datetime")]
    d: String,
    /// Text.
    #[strictly(format = "phone")]
    e: String,
    /// Text.
    #[strictly(colour = 1)]
    f: u8,
}

fn main() {}
