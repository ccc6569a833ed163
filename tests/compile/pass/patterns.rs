use serde::Deserialize;
use strictly::structured_output;

#[structured_output]
#[derive(Deserialize)]
struct Patterns {
    /// Text.
    #[strictly(pattern = "^(a)$")]
    a: String,
    /// Text.
    #[strictly(pattern = "^abc$")]
    b: String,
    /// Text.
    #[strictly(check(pattern = "^(a|b)$"))]
    c: String,
    /// Text.
    #[strictly(pattern = "^[1-9][0-9]*$")]
    d: String,
    /// Text.
    #[strictly(pattern = r"^(a)a$")]
    e: String,
    /// Text.
    #[strictly(check(pattern = r"^a\b.*$"))]
    f: String,
    /// Text.
    #[strictly(check(pattern = r"^\p{L}+$"))]
    g: String,
    /// Text.
    #[strictly(pattern = "^a{1,255}$")]
    h: String,
    /// Text.
    #[strictly(check(pattern = "(?i)^a$"))]
    i: String,
    /// Text.
    #[strictly(check(pattern = "^\"$"))]
    j: String,
}
