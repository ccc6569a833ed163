use serde::Deserialize;
use strictly::structured_output;

#[structured_output]
#[derive(Deserialize)]
struct Patterns {
    /// Text.
    #[strictly(pattern = "^(a$")]
    a: String,
    /// Text.
    #[strictly(pattern = "abc")]
    b: String,
    /// Text.
    #[strictly(check(pattern = "^a|b$"))]
    c: String,
    /// Text.
    #[strictly(pattern = "^(?!0)[0-9]+$")]
    d: String,
    /// Text.
    #[strictly(pattern = r"^(a)\1$")]
    e: String,
    /// Text.
    #[strictly(pattern = r"^a\b.*$")]
    f: String,
    /// Text.
    #[strictly(pattern = r"^\p{L}+$")]
    g: String,
    /// Text.
    #[strictly(pattern = "^a{1,1000}$")]
    h: String,
    /// Text.
    #[strictly(pattern = "(?i)^a$")]
    i: String,
    /// Text.
    #[strictly(pattern = "^\"$")]
    j: String,
}

fn main() {}
