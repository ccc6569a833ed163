use serde::Deserialize;
use strictly::structured_output;

#[structured_output]
#[derive(Deserialize)]
struct Wishes {
    /// Text.
    #[strictly(example = 1)]
    a: u8,
    /// Text.
    #[strictly(example = 1)]
    b: u8,
    /// Text.
    #[strictly(example = 1)]
    c: u8,
    /// Text.
    #[strictly(example = 1)]
    d: u8,
    /// Text.
    #[strictly(example = 1)]
    e: u8,
    /// Text.
    #[strictly(example = 1)]
    f: u8,
    /// Text.
    #[strictly(example = 1)]
    g: u8,
    /// Text.
    #[strictly(example = 1)]
    h: u8,
    /// Text.
    #[strictly(example = 1)]
    i: u8,
    /// Text.
    #[strictly(example = 1)]
    j: u8,
    /// Text.
    #[strictly(example = 1)]
    k: u8,
    /// Text.
    #[strictly(example = 1)]
    l: u8,
}
