use serde::Deserialize;
use strictly::structured_output;

type Name = Option<String>;

#[structured_output(shared)]
#[derive(Deserialize)]
struct Code(String);

#[structured_output(targets(openai))]
#[derive(Deserialize)]
struct Misplaced {
    /// Text.
    #[strictly(max_length = 9)]
    a: Name,
    /// Text.
    #[strictly(check(maximum = 9))]
    b: u8,
    /// Text.
    #[strictly(max_items = 1)]
    c: Vec<String>,
    /// Text.
    #[strictly(min_items = 1)]
    d: Vec<bool>,
    /// Text.
    #[strictly(choices = "names")]
    e: Vec<String>,
    /// Text.
    #[strictly(check(format = "ipv4"))]
    f: std::net::Ipv4Addr,
    /// Text.
    #[strictly(check(pattern = "^a$"))]
    g: Code,
}
