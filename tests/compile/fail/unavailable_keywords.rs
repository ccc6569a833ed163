use serde::Deserialize;
use strictly::structured_output;

#[structured_output]
#[derive(Deserialize)]
struct Wishes {
    /// Text.
    #[strictly(one_of(1, 2))]
    a: u8,
    /// Text.
    #[strictly(any_of)]
    b: u8,
    /// Text.
    #[strictly(allOf)]
    c: u8,
    /// Text.
    #[strictly(not = 3)]
    d: u8,
    /// Text.
    #[strictly(default = 1)]
    e: u8,
    /// Text.
    #[strictly(additional_properties = true)]
    f: u8,
    /// Text.
    #[strictly(pattern_properties)]
    g: u8,
    /// Text.
    #[strictly(contains = 1)]
    h: u8,
    /// Text.
    #[strictly(prefix_items)]
    i: u8,
    /// Text.
    #[strictly(const = 1)]
    j: u8,
    /// Text.
    #[strictly(nullable)]
    k: u8,
    /// Text.
    #[strictly(examples = 1)]
    l: u8,
}

fn main() {}
