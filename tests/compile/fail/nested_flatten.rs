use serde::Deserialize;
use strictly::structured_output;

#[structured_output]
#[derive(Deserialize)]
struct Inner {
    /// Text.
    inner: u8,
}

#[structured_output]
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Middle {
    #[serde(flatten)]
    inner: Inner,
}

#[structured_output]
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Outer {
    #[serde(flatten)]
    middle: Middle,
}

#[structured_output]
#[derive(Deserialize)]
struct Beside {
    #[serde(flatten)]
    middle: Middle,
    #[serde(flatten)]
    other: Other,
}

#[structured_output]
#[derive(Deserialize)]
struct Other {
    /// Text.
    other: u8,
}

fn main() {}
