use serde::Deserialize;
use strictly::structured_output;

#[structured_output]
#[derive(Deserialize)]
struct Inner {
    /// Text.
    id: u64,
}

#[structured_output]
#[derive(Deserialize)]
struct Optional {
    #[serde(flatten)]
    inner: Inner,
}

#[structured_output]
#[derive(Deserialize)]
struct Wide {
    #[serde(flatten)]
    inner: Inner,
}

#[structured_output]
#[derive(Deserialize)]
#[serde(tag = "kind", content = "data")]
enum Tagged {
    Text(String),
    Wide {
        /// Text.
        id: i128,
    },
}
