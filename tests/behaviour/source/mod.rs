//! How values are matched with the source, and where they are placed.

mod labelled;
mod numbers;
mod rows;
mod size;
mod text;

use std::ops::Range;

use serde::Deserialize;
use serde_json::json;
use strictly::{
    Cited, DecodeErrorKind, DecodeOptions, StructuredOutput, parse_with, structured_output,
};

#[structured_output]
#[derive(Deserialize)]
#[allow(dead_code)]
struct Amount {
    /// A number.
    #[strictly(verbatim)]
    amount: f64,
}

/// The spans of a reply's values, or `None` if one of them is not in the source.
fn spans<T: StructuredOutput>(options: &DecodeOptions, reply: &str) -> Option<Vec<Range<usize>>> {
    match parse_with::<T>(reply, options) {
        Ok(decoded) => Some(decoded.spans.into_iter().map(|place| place.span).collect()),
        Err(error) => {
            assert_eq!(error.kind(), DecodeErrorKind::WrongValues, "{error}");
            None
        }
    }
}

fn quote_spans(options: &DecodeOptions, quotes: &[&str]) -> Option<Vec<Range<usize>>> {
    let items: Vec<_> = quotes
        .iter()
        .map(|quote| json!({"quote": quote, "value": true}))
        .collect();
    spans::<Vec<Cited<bool>>>(options, &json!({"value": items}).to_string())
}

fn quoted(source: &str, quote: &str) -> Option<Range<usize>> {
    quote_spans(&DecodeOptions::new().source(source), &[quote])?.pop()
}

fn number(source: &str, number: &str) -> Option<Range<usize>> {
    spans::<Amount>(
        &DecodeOptions::new().source(source),
        &format!(r#"{{"amount":{number}}}"#),
    )?
    .pop()
}
