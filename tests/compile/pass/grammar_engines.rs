use serde::Deserialize;
use strictly::structured_output;

#[structured_output(targets(openai, open_weights))]
#[derive(Deserialize)]
struct Engines {
    /// Text.
    #[strictly(check(pattern = "^.*$"))]
    a: String,
    /// Text.
    #[strictly(pattern = r"^\w+ \w+$")]
    b: String,
    /// Text.
    #[strictly(pattern = r#"^[^,"\\\x00-\x1F]+$"#)]
    c: String,
    /// Text.
    #[strictly(check(pattern = r"^C:\\temp$"))]
    d: String,
    /// Text.
    #[strictly(check(pattern = "^[!-/]$"))]
    e: String,
    /// Text.
    #[strictly(pattern = "^a{1,1000}$")]
    f: String,
    /// Text.
    #[strictly(check(pattern = "^(a{1,900}b{1,900}c{1,900})?$"))]
    g: String,
    /// Text.
    #[strictly(max_items = 1000)]
    h: Vec<u8>,
    /// Text.
    #[strictly(check(min_items = 1001))]
    i: Vec<u8>,
    /// Text.
    #[strictly(check(minimum = 9000000000000000))]
    j: u64,
    /// Text.
    #[strictly(check(maximum = 1))]
    k: f64,
    /// Text.
    #[strictly(check(multiple_of = 0.25))]
    l: Option<f32>,
    /// Text.
    #[strictly(minimum = 1)]
    m: u8,
    /// Text.
    #[strictly(check(exclusive_maximum = -2.5))]
    n: Option<i64>,
}

#[structured_output]
#[derive(Deserialize)]
struct Words(#[strictly(check(pattern = r"^(\p{L}+ )+$"))] String);
