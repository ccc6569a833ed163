use serde::Deserialize;
use strictly::structured_output;

fn is_short(_: &u8) -> Result<(), String> {
    Ok(())
}

#[structured_output]
#[derive(Deserialize)]
struct Note {
    /// Text.
    #[strictly(validate = is_short)]
    text: String,
}

fn glance(decoder: &strictly::Decoder<Note>) -> Option<&str> {
    decoder.partial().fields().txet.text()
}

fn main() {}
