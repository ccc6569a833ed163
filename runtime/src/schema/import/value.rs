//! Compares values as JSON Schema does: `1.0` equals `1`, and the order of keys does not count.

use std::cmp::Ordering;

use serde_json::{Number, Value};

use super::with_stack;

/// A text that two values share only if they are equal.
pub fn canonical(value: &Value) -> String {
    with_stack(|| match value {
        Value::Number(number) => {
            whole(number).map_or_else(|| float(number).to_string(), |whole| whole.to_string())
        }
        Value::Array(items) => format!(
            "[{}]",
            items.iter().map(canonical).collect::<Vec<_>>().join(",")
        ),
        Value::Object(members) => {
            let mut texts: Vec<_> = members
                .iter()
                .map(|(key, value)| format!("{key:?}:{}", canonical(value)))
                .collect();
            texts.sort_unstable();
            format!("{{{}}}", texts.join(","))
        }
        other => other.to_string(),
    })
}

/// Roughly the work of reading all of `value` once.
pub fn size(value: &Value) -> usize {
    1 + match value {
        Value::String(text) => text.len() / 16,
        Value::Array(items) => with_stack(|| items.iter().map(size).sum()),
        Value::Object(members) => with_stack(|| {
            members
                .iter()
                .map(|(key, value)| key.len() / 16 + size(value))
                .sum()
        }),
        _ => 0,
    }
}

pub fn compare(left: &Number, right: &Number) -> Ordering {
    match (whole(left), whole(right)) {
        // Floats cannot tell large integers apart.
        (Some(left), Some(right)) => left.cmp(&right),
        _ => float(left).total_cmp(&float(right)),
    }
}

/// Divides the numbers as they are written in decimal, so that 0.3 is a multiple of 0.1. `step` is above zero.
pub fn is_multiple(number: &Number, step: &Number) -> bool {
    let (Some((digits, exponent)), Some((divisor, step_exponent))) =
        (decimal(number), decimal(step))
    else {
        return false;
    };
    // The zeros are appended one at a time, modulo the divisor, so that 1e300 cannot overflow. A
    // number with more decimals than the step, as 0.25 has for 0.1, is never a multiple.
    let remainder =
        (step_exponent..exponent).fold(digits % divisor, |remainder, _| remainder * 10 % divisor);
    digits == 0 || (exponent >= step_exponent && remainder == 0)
}

/// The significant digits and their power of ten: 1.25 gives 125 and -2.
fn decimal(number: &Number) -> Option<(u128, i32)> {
    let text = number.as_i128().map_or_else(
        || format!("{:e}", float(number)),
        |integer| format!("{integer:e}"),
    );
    let (mantissa, exponent) = text.trim_start_matches('-').split_once('e')?;
    let digits = mantissa.replace('.', "");
    Some((
        digits.parse().ok()?,
        exponent.parse::<i32>().ok()? + 1 - digits.len() as i32,
    ))
}

pub fn float(number: &Number) -> f64 {
    number.as_f64().unwrap_or(f64::NAN)
}

fn whole(number: &Number) -> Option<i128> {
    let float = float(number);
    number
        .as_i128()
        .or((float.fract() == 0.0 && float.abs() < 1e38).then_some(float as i128))
}
