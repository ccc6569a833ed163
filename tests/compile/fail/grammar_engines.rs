use serde::Deserialize;
use strictly::structured_output;

#[structured_output(targets(openai, open_weights))]
#[derive(Deserialize)]
struct Engines {
    /// Text.
    #[strictly(pattern = "^.*$")]
    a: String,
    /// Text.
    #[strictly(pattern = r"^\w+\s\w+$")]
    b: String,
    /// Text.
    #[strictly(pattern = "^[^,]+$")]
    c: String,
    /// Text.
    #[strictly(pattern = r"^C:\\temp$")]
    d: String,
    /// Text.
    #[strictly(pattern = "^[!-/]$")]
    e: String,
    /// Text.
    #[strictly(pattern = "^a{1,5000}$")]
    f: String,
    /// Text.
    #[strictly(pattern = "^(a{1,900}b{1,900}c{1,900})?$")]
    g: String,
    /// Text.
    #[strictly(max_items = 5000)]
    h: Vec<u8>,
    /// Text.
    #[strictly(min_items = 1001)]
    i: Vec<u8>,
    /// Text.
    #[strictly(minimum = 9000000000000000)]
    j: u64,
    /// Text.
    #[strictly(maximum = 1)]
    k: f64,
    /// Text.
    #[strictly(multiple_of = 0.25)]
    l: Option<f32>,
    /// Text.
    #[strictly(minimum = 0.5)]
    m: u8,
    /// Text.
    #[strictly(exclusive_maximum = -2.5)]
    n: Option<i64>,
}

#[structured_output]
#[derive(Deserialize)]
struct Words(#[strictly(check(pattern = r"^(\p{L}{1,500} ){1,500}$"))] String);

fn main() {}
