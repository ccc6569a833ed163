use serde::Deserialize;
use strictly::structured_output;

#[structured_output]
#[derive(Deserialize)]
struct Inner {
    /// Text.
    id: u128,
}

#[structured_output]
#[derive(Deserialize)]
struct Optional {
    #[serde(flatten)]
    inner: Option<Inner>,
}

#[structured_output]
#[derive(Deserialize)]
struct Wide {
    #[serde(flatten)]
    inner: Inner,
}

#[structured_output]
#[derive(Deserialize)]
#[serde(tag = "kind")]
enum Tagged {
    Text(String),
    Wide {
        /// Text.
        id: i128,
    },
}

fn main() {}
