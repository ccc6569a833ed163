//! What must hold for any text at all.

use std::fmt::Debug;

use serde_json::Value;
use strictly::{
    DecodeError, DecodeErrorKind, DecodeOptions, Decoded, Decoder, StructuredOutput, parse_with,
};

/// Feeds `reply` in pieces of the given sizes, and checks it against the whole and against `serde_json`.
///
/// # Panics
///
/// If a property does not hold.
pub fn hold<T: StructuredOutput + PartialEq + Debug>(
    reply: &str,
    mut piece_size: impl FnMut() -> usize,
) {
    for repairs in [true, false] {
        let options = DecodeOptions::new()
            .repairs(repairs)
            .max_whitespace(64)
            .max_depth(24);
        // A low limit shows that a reply is given up at the same byte, however it is split.
        let options = if repairs {
            options.max_prose(256)
        } else {
            options
        };
        let whole = parse_with::<T>(reply, &options);
        assert_eq!(
            in_pieces(reply, &options, &mut piece_size),
            whole,
            "pieces differ from the whole: {reply:?}"
        );

        if !repairs {
            let json = serde_json::from_str::<Value>(reply);
            // serde_json refuses a number beyond f64, which the grammar allows.
            let is_json = json.as_ref().map_or_else(
                |error| error.to_string().contains("number out of range"),
                |_| true,
            );
            match whole.as_ref().map_err(DecodeError::kind) {
                Ok(_) => assert!(json.is_ok(), "accepted what is not JSON: {reply:?}"),
                Err(DecodeErrorKind::WrongValues) => {
                    assert!(is_json, "not JSON, yet judged by its values: {reply:?}");
                }
                Err(
                    DecodeErrorKind::NotJson | DecodeErrorKind::CutOff | DecodeErrorKind::Empty,
                ) => {
                    assert!(json.is_err(), "JSON was refused for its grammar: {reply:?}");
                }
                Err(_) => {}
            }
        }
    }
}

fn in_pieces<T: StructuredOutput>(
    mut rest: &str,
    options: &DecodeOptions,
    piece_size: &mut impl FnMut() -> usize,
) -> Result<Decoded<T>, DecodeError> {
    let mut decoder = Decoder::<T>::with_options(options);
    let (mut shown, mut restarts) = (Value::Null, 0);
    while !rest.is_empty() {
        let piece;
        (piece, rest) = rest.split_at(rest.ceil_char_boundary(piece_size().max(1)));
        decoder.push(piece)?;
        let now = serde_json::to_value(decoder.partial()).expect("a partial value serialises");
        assert!(
            decoder.restarts() > restarts || extends(&now, &shown),
            "{shown} was taken back by {now}"
        );
        (shown, restarts) = (now, decoder.restarts());
    }
    decoder.finish_with_repairs()
}

fn extends(now: &Value, before: &Value) -> bool {
    match (now, before) {
        (_, Value::Null) => true,
        (Value::String(now), Value::String(before)) => now.starts_with(before),
        (Value::Array(now), Value::Array(before)) => {
            now.len() >= before.len()
                && now
                    .iter()
                    .zip(before)
                    .all(|(now, before)| extends(now, before))
        }
        (Value::Object(now), Value::Object(before)) => before
            .iter()
            .all(|(key, before)| now.get(key).is_some_and(|now| extends(now, before))),
        _ => now == before,
    }
}
