use serde::Deserialize;
use strictly::structured_output;

fn read<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<u8, D::Error> {
    u8::deserialize(deserializer)
}

#[structured_output]
#[derive(Deserialize)]
struct Fields {
    /// Text.
    #[serde(deserialize_with = "read")]
    #[strictly(schema_of = u8)]
    custom: u8,
    #[strictly(skip)]
    #[serde(default)]
    id: u64,
}

#[structured_output]
#[derive(Deserialize)]
enum Variants {
    Custom,
    #[serde(untagged)]
    #[strictly(skip)]
    Rest(String),
}

#[structured_output]
#[derive(Deserialize)]
struct Borrowing<'a> {
    /// Text.
    name: std::borrow::Cow<'a, str>,
}

#[structured_output]
#[derive(Deserialize)]
#[serde(from = "u8")]
struct Converted(u8);

impl From<u8> for Converted {
    fn from(number: u8) -> Self {
        Self(number)
    }
}
