//! Long sources, and text that repeats itself.

use strictly::DecodeOptions;

use super::{quote_spans, quoted};

#[test]
fn identical_quotes_take_the_places_in_turn() {
    let options = DecodeOptions::new().source(&"Acme Ltd paid.\n".repeat(3000));
    let expected: Vec<_> = (0..3000).map(|line| line * 15..line * 15 + 8).collect();
    assert_eq!(quote_spans(&options, &["ACME LTD"; 3000]), Some(expected));
}

#[test]
fn many_different_quotes_are_found_in_any_order() {
    let mut lines: Vec<String> = (0..3000)
        .map(|number| format!("The same long opening words, then no. {number}"))
        .collect();
    let source = lines.join("\n");
    fastrand::Rng::with_seed(1).shuffle(&mut lines);
    let quotes: Vec<&str> = lines.iter().map(String::as_str).collect();
    let options = DecodeOptions::new().source(&source);
    let found: Vec<&str> = quote_spans(&options, &quotes)
        .unwrap()
        .into_iter()
        .map(|span| &source[span])
        .collect();
    assert_eq!(found, quotes);
    assert_eq!(
        quote_spans(&options, &["The same long opening words, then no. 3000"]),
        None
    );
}

/// Each of these would take hours if a step were quadratic.
#[test]
fn a_long_quote_in_repetitive_text_is_judged_rightly() {
    for (unit, is_found) in [
        ("a", false),
        ("я", false),
        ("1", false),
        ("\u{301}", false),
        ("1,", true),
        ("a-", true),
    ] {
        let span = quoted(&unit.repeat(200_000), &unit.repeat(70_000));
        assert_eq!(span, is_found.then_some(0..140_000), "{unit}");
    }
}

#[test]
fn prose_takes_a_few_times_its_size_in_memory() {
    let source =
        "On 5 May, the “well-known” firm of Smith & Sons paid $1,250.00 for twelve crates.\n"
            .repeat(5000);
    let memory =
        allocation_counter::measure(|| assert!(quoted(&source, "twelve crates").is_some()));
    assert!(
        memory.bytes_max < 10 * source.len() as u64,
        "{}",
        memory.bytes_max
    );
}
