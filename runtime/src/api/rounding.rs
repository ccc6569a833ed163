//! Servers that parse a tool's arguments and write them anew, with every number as a float.

use super::sink::Sink;
use crate::call::failure::Failure;
use crate::call::kind::ErrorKind;

const FIRST_INEXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
/// A float that stands for a longer whole number is nearly always written with this many digits.
const ROUNDED_DIGITS: usize = 15;

/// Fails the attempt if a whole number in `arguments` may not be the one that the model wrote.
pub(super) fn check(server: &str, arguments: &str, sink: &mut Sink<'_>) {
    // Without its escapes, every other stretch between quotes is a string.
    let unescaped = arguments.replace("\\\\", "").replace("\\\"", "");
    let is_separator = |next: char| !next.is_ascii_digit() && !".eE+-".contains(next);
    if unescaped
        .split('"')
        .step_by(2)
        .flat_map(|text| text.split(is_separator))
        .any(is_rounded)
    {
        let cause = format!(
            "{server} may have rounded a long number in the tool's call, which the other modes avoid"
        );
        sink.fail(Failure::new(ErrorKind::Garbled, cause));
    }
}

/// 1234567890123456789 comes back as 1234567890123456800 from Ollama, and as 1.2345678901234568e+18 from Gemini.
fn is_rounded(written: &str) -> bool {
    let written = written.trim_start_matches('-');
    let Some(number) = written
        .parse()
        .ok()
        .filter(|number: &f64| *number >= FIRST_INEXACT)
    else {
        return false;
    };
    match written.split_once(['e', 'E']) {
        // A figure such as 6.02e23 never had more digits.
        Some((digits, _)) => digits.len() > ROUNDED_DIGITS || number <= u64::MAX as f64,
        // If a float cannot be written with exactly these digits, it has not been through one.
        None => number.to_string() == written || format!("{number:.0}") == written,
    }
}
