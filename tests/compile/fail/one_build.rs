use serde::Deserialize;
use strictly::structured_output;

#[structured_output]
#[derive(Deserialize)]
struct Faulty {
    undocumented: u8,
    /// Text.
    #[strictly(maximum = 9)]
    refused: u8,
    /// Text.
    #[strictly(patern = "^a$")]
    misspelt: String,
    /// Text.
    #[strictly(check(minimum = 1))]
    misplaced: String,
}

// None of these uses adds an error.
#[structured_output]
#[derive(Deserialize)]
struct Holder(Vec<Faulty>);

const SCHEMA: &str = <Holder as strictly::StructuredOutput>::SCHEMA;

fn glance(decoder: &strictly::Decoder<Faulty>) -> Option<u8> {
    decoder.partial().fields().refused.value()
}

fn main() {}
