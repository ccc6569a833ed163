//! A sample text, and a few rules that read a piece of it as a model would.

use serde_json::{Value, json};
use strictly::testing::{FakeEndpoint, Reply};

pub fn contract() -> String {
    let payees = [
        "Harbour Freight Lines",
        "Northern Timber Ltd",
        "Café Müller",
        "Ash & Elm Surveyors",
    ];
    let terms = [
        " within 30 days",
        " within a fortnight",
        "",
        " within 90 days",
        " within 7 days",
    ];
    let clause = |number: usize| {
        let (payee, term, sum) = (payees[number % 4], terms[number % 5], 100 + number * 7);
        format!(
            "{number}. The work of this stage is inspected on site, and its defects are listed in writing. \
             Once they are mended, the buyer shall pay {payee} ${sum}.50{term}.\n\n"
        )
    };
    (1..=400).map(clause).collect()
}

pub fn endpoint() -> FakeEndpoint {
    FakeEndpoint::answering("Rules", |request| {
        // The piece is the first message after the system prompt, also in a follow-up.
        let words: Vec<&str> = request.body["messages"][1]["content"]
            .as_str()
            .unwrap_or("")
            .split_whitespace()
            .collect();
        let after_each_verb = words.split(|word| word.eq_ignore_ascii_case("pay")).skip(1);
        Reply::json(json!({"value": after_each_verb.filter_map(payment).collect::<Vec<_>>()}))
    })
}

/// Reads "NAME $SUM", and a term if one follows.
fn payment(words: &[&str]) -> Option<Value> {
    let sum = words
        .iter()
        .take(8)
        .position(|word| word.starts_with('$'))
        .filter(|&sum| sum > 0)?;
    let rest: Vec<&str> = words[sum..]
        .iter()
        .take(4)
        .map(|word| word.trim_end_matches(['.', ',', ';']))
        .collect();
    let days = match rest[1..]
        .join(" ")
        .to_lowercase()
        .split(' ')
        .collect::<Vec<_>>()[..]
    {
        ["within", "a", "fortnight"] => Some(14),
        ["within", count, "days"] => count.parse::<u32>().ok(),
        _ => None,
    };
    let days = days.map(|days| json!({"quote": rest[1..].join(" "), "value": days}));
    Some(json!({"payee": words[..sum].join(" "), "amount": rest[0], "days": days}))
}
