use serde::Deserialize;
use strictly::structured_output;

#[structured_output(targets(openai, gemini))]
#[derive(Deserialize)]
struct Typos {
    /// Text.
    #[strictly(maximum = 9)]
    a: u8,
    /// Text.
    #[strictly(max_length = 9)]
    b: String,
    /// Text.
    #[strictly(check(minimum = 1))]
    c: u8,
    /// Text.
    #[strictly(format = "date-time")]
    d: String,
    /// Text.
    #[strictly(format = "email")]
    e: String,
    /// Text.
    #[strictly(example = 1)]
    f: u8,
}
