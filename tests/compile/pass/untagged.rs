use serde::Deserialize;
use strictly::structured_output;

#[structured_output]
#[derive(Deserialize)]
struct Named {
    /// Text.
    name: String,
    /// Text.
    note: Option<String>,
}

#[structured_output]
#[derive(Deserialize)]
struct Aged {
    /// Text.
    age: u8,
    /// Text.
    name: String,
}

#[structured_output]
#[derive(Deserialize)]
struct Titled {
    /// Text.
    title: u8,
    /// Text.
    rank: u8,
}

#[structured_output]
#[derive(Deserialize)]
#[serde(untagged)]
enum Shadowed {
    Aged(Aged),
    Named(Named),
}

#[structured_output]
#[derive(Deserialize)]
#[serde(untagged)]
enum Numbers {
    Fraction(f64),
    Text(String),
}

#[structured_output]
#[derive(Deserialize)]
#[serde(untagged)]
enum FromList {
    Many(Vec<String>),
    One(Aged),
}

#[structured_output]
#[derive(Deserialize)]
#[serde(untagged)]
enum FirstKey {
    Aged(Aged),
    Titled(Titled),
}

#[structured_output]
#[derive(Deserialize)]
#[serde(untagged)]
enum Wide {
    Text(String),
    Id(u64),
}

#[structured_output(options_as_lists)]
#[derive(Deserialize)]
#[serde(untagged)]
enum Listed {
    Maybe(Option<u8>),
    Text(String),
}

#[structured_output]
#[derive(Deserialize)]
enum Hidden {
    Known,
    #[serde(untagged)]
    #[strictly(skip)]
    Rest(String),
}
