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
    #[strictly(maximum = 9)]
    a: Name,
    /// Text.
    #[strictly(check(max_length = 9))]
    b: u8,
    /// Text.
    #[strictly(pattern = "^a$")]
    c: Vec<String>,
    /// Text.
    #[strictly(min_items = 1)]
    d: bool,
    /// Text.
    #[strictly(choices = "names")]
    e: u8,
    /// Text.
    #[strictly(format = "ipv4")]
    f: std::net::Ipv4Addr,
    /// Text.
    #[strictly(pattern = "^a$")]
    g: Code,
}

fn main() {}
