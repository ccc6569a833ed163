use serde::Deserialize;
use strictly::structured_output;

#[structured_output]
#[derive(Deserialize)]
struct Ten<T> {
    /// Text.
    a: T,
    /// Text.
    b: T,
    /// Text.
    c: T,
    /// Text.
    d: T,
    /// Text.
    e: T,
    /// Text.
    f: T,
    /// Text.
    g: T,
    /// Text.
    h: T,
    /// Text.
    i: T,
    /// Text.
    j: T,
}

#[structured_output]
#[derive(Deserialize)]
enum Label {
    A,
    B,
    C,
    D,
    E,
    F,
    G,
    H,
    I,
    J,
    K,
}

#[structured_output]
#[derive(Deserialize)]
struct Long {
    /// Text.
    #[serde(rename = "a_key_that_is_long_a_key_that_is_long_a_key_that_is_long_a_key_that_is_long_a_key_that_is_long_a_key_that_is_long_a_key_that_is_long_")]
    key: u8,
}

#[structured_output]
#[derive(Deserialize)]
struct Deep {
    /// Text.
    rows: Vec<Vec<Vec<Vec<Vec<Vec<Vec<Vec<Vec<Vec<u8>>>>>>>>>>,
}

#[structured_output]
#[derive(Deserialize)]
struct Properties(Ten<Ten<Ten<Ten<u8>>>>);

#[structured_output]
#[derive(Deserialize)]
struct Labels(Ten<Ten<Label>>);

#[structured_output]
#[derive(Deserialize)]
struct Characters(Ten<Ten<Ten<Long>>>);

fn main() {}
