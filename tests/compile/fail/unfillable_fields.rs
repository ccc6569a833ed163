use serde::Deserialize;
use strictly::structured_output;

fn read<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<u8>, D::Error> {
    Option::deserialize(deserializer)
}

#[structured_output]
#[derive(Deserialize)]
struct Inner {}

#[structured_output]
#[derive(Deserialize)]
struct Hidden {
    #[strictly(skip)]
    #[serde(deserialize_with = "read")]
    custom: Option<u8>,
    #[strictly(skip)]
    #[serde(flatten)]
    inner: Inner,
}

#[structured_output]
#[derive(Deserialize)]
struct Lone(#[strictly(skip)] u8);

#[structured_output(targets(openai))]
#[derive(Deserialize)]
#[serde(tag = "op")]
enum Condition {
    Always,
    Not(Box<Condition>),
}

#[structured_output]
#[derive(Deserialize)]
#[serde(variant_identifier)]
enum Name {
    Only,
}

fn main() {}
