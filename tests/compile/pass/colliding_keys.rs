use serde::Deserialize;
use strictly::structured_output;

#[structured_output]
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Renamed {
    /// Text.
    user_id: u8,
    /// Text.
    #[serde(rename = "other")]
    other: u8,
    /// Text.
    #[serde(rename = "a_b")]
    quoted: u8,
}

#[structured_output]
#[derive(Deserialize)]
struct Inner {
    /// Text.
    name: String,
}

#[structured_output]
#[derive(Deserialize)]
struct Flattened {
    /// Text.
    title: String,
    #[serde(flatten)]
    inner: Inner,
}

#[structured_output]
#[derive(Deserialize)]
#[serde(tag = "kind")]
enum Tagged {
    One(Inner),
}
