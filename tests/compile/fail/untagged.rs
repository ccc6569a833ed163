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
    age: u8,
    /// Text.
    rank: u8,
}

#[structured_output]
#[derive(Deserialize)]
#[serde(untagged)]
enum Shadowed {
    Named(Named),
    Aged(Aged),
}

#[structured_output]
#[derive(Deserialize)]
#[serde(untagged)]
enum Numbers {
    Whole(i64),
    Fraction(f64),
}

#[structured_output]
#[derive(Deserialize)]
#[serde(untagged)]
enum FromList {
    One(Aged),
    Many(Vec<String>),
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
    Id(u128),
}

fn main() {}

#[structured_output(options_as_lists)]
#[derive(Deserialize)]
#[serde(untagged)]
enum Listed {
    Maybe(Option<u8>),
    Surely(u8),
}

#[structured_output]
#[derive(Deserialize)]
enum Hidden {
    Known(u8),
    #[serde(untagged)]
    #[strictly(skip)]
    Rest(String),
}

#[structured_output]
#[derive(Deserialize)]
enum Label {
    Red,
    Green,
}

#[structured_output]
#[derive(Deserialize)]
#[serde(untagged)]
enum OpenLabel {
    Known(Label),
    Other(String),
}
