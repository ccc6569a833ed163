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
    #[serde(deserialize_with = "read", default)]
    custom: Option<u8>,
    #[serde(flatten)]
    inner: Inner,
}

#[structured_output]
#[derive(Deserialize)]
struct Lone(u8);

#[structured_output(targets(openai))]
#[derive(Deserialize)]
#[serde(tag = "op", content = "of")]
enum Condition {
    Always,
    Not(Box<Condition>),
}

#[structured_output]
#[derive(Deserialize)]
enum Name {
    Only,
}
