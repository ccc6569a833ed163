//! Numbers are found by their value.

use serde::Deserialize;
use strictly::{Cited, DecodeOptions, parse_with, structured_output};

use super::number;

/// Each case is a source, a number, and the text of its span if it is to be found.
fn check(cases: &[(&str, &str, Option<&str>)]) {
    let outcomes = cases
        .iter()
        .map(|case| (case, number(case.0, case.1).map(|span| &case.0[span])));
    let wrong: Vec<_> = outcomes.filter(|(case, found)| case.2 != *found).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn every_usual_notation_is_read() {
    let notations = [
        "1,250.50",
        "1.250,50",
        "1 250,50",
        "1\u{202F}250,5",
        "1'250.50",
        "1’250.5",
        "１，２５０．５",
        "١٬٢٥٠٫٥",
    ];
    for written in notations.into_iter().chain([
        "01250.500",
        "1250,5",
        "1.2505e3",
        "12505E-1",
        "1.2505×10³",
        "1 250.5",
    ]) {
        let source = format!("It costs ${written}, I think.");
        check(&[
            (&source, "1250.5", Some(written)),
            (&source, "1250.50", Some(written)),
        ]);
        for other in [
            "1250", "250.5", "1", "50", "5", "125050", "-1250.5", "1.2505",
        ] {
            check(&[(&source, other, None)]);
        }
    }
    check(&[
        ("₹12,34,567", "1234567", Some("12,34,567")),
        ("5kg", "5", Some("5")),
        ("the 3rd", "3", Some("3")),
        ("1920x1080", "1080", Some("1080")),
        ("about .5", "0.5", Some(".5")),
        ("1½ cups", "1.5", Some("1½")),
        ("1 1/2 cups", "1.5", Some("1 1/2")),
        ("¾", "0.75", Some("¾")),
        ("add 3/4 cups of milk", "0.75", Some("3/4")),
        ("add 3/4 cup", "4", None),
        ("on 3/4 we met", "4", Some("4")),
        ("on 3/4 we met", "0.75", None),
        ("Jan 5,2024", "2024", Some("2024")),
        ("Sept. 5,2024: 1,250 people", "1250", Some("1,250")),
        ("Kurs 1,2024", "2024", None),
        ("0x10", "10", None),
        ("0x1F", "0", None),
        ("2.0x3 m", "3", Some("3")),
        ("0.00", "0", Some("0.00")),
        (
            "1,000,000,000,000,000,000,000",
            "1e21",
            Some("1,000,000,000,000,000,000,000"),
        ),
        ("2024-01-15T10:30", "15", Some("15")),
        ("15.01.2024", "2024", Some("2024")),
        ("1½", "1", None),
        ("10²", "102", None),
        ("10²", "10", None),
        ("m²", "2", None),
        ("in 2020¹ we", "2020", Some("2020")),
        ("A4e5", "400000", None),
        ("1.2.3", "1.2", None),
        ("a3f9c2", "9", None),
        ("1 5", "15", None),
    ]);
}

#[test]
fn a_sign_is_neither_lost_nor_added() {
    for written in [
        "-5",
        "−5",
        "–5",
        "− 5",
        "-$5",
        "-US$5",
        "-€ 5",
        "(5.00)",
        "($5.00)",
        "(5,00 €)",
        "5,00-",
    ] {
        let source = format!("Balance: {written}\nThanks");
        check(&[(&source, "-5", Some(written)), (&source, "5", None)]);
    }
    for source in [
        "3-5",
        "3 - 5",
        "2024-05-15",
        "A-5",
        "- 5 apples",
        "+5",
        "(5)",
        "5- or 6-day",
        "5,- €",
        "so—5",
        "3°-5°",
    ] {
        assert!(number(source, "5").is_some(), "{source}");
        check(&[(source, "-5", None)]);
    }
    check(&[
        ("$-5", "-5", Some("-5")),
        ("$-5", "5", None),
        ("USD-5", "5", None),
        ("-CAD$5", "5", None),
        ("-₨5", "5", None),
        ("two seats (at $5.00)", "5", Some("5.00")),
        ("(1,250.00)", "1250", None),
        ("1.250,00- 300,00", "-1250", Some("1.250,00-")),
        ("1.250,00- 300,00", "300", Some("300,00")),
        ("5.00-6.00", "5", Some("5.00")),
        ("5.00->6.00", "5", Some("5.00")),
        ("5.00-> 6.00", "-5", None),
        ("twelve dollars ($12.00)", "12", Some("12.00")),
        ("45 patients (12.5%)", "12.5", Some("12.5")),
        ("Smith (2020)", "-2020", None),
        ("Loss (500)", "-500", Some("(500)")),
        ("it was —5", "-5", None),
    ]);
}

#[test]
fn the_document_decides_what_an_ambiguous_number_means() {
    check(&[
        ("1,250 at 3.50", "1250", Some("1,250")),
        ("1,250 at 3.50", "1.25", None),
        ("1,250 zu 3,50", "1.25", Some("1,250")),
        ("1,250 zu 3,50", "1250", None),
        ("1.250 von 2.000.000", "1250", Some("1.250")),
        ("1.250 von 2.000.000", "1.25", None),
        ("1.250 am 15.01.2024", "1250", Some("1.250")),
        ("1,250 people [1,2]", "1250", Some("1,250")),
        ("1,250", "1250", Some("1,250")),
        ("1,250", "1.25", Some("1,250")),
        ("0,250", "250", None),
    ]);
}

#[test]
fn numbers_side_by_side_are_found_where_that_is_plausible() {
    check(&[
        ("Widget 2 100 200.00", "2", Some("2")),
        ("Widget 2 100 200.00", "100", Some("100")),
        ("Widget 2 100 200.00", "200", Some("200.00")),
        ("Widget 2 100,00 200,00", "100", Some("100,00")),
        ("Widget 2 1 250,50", "2", Some("2")),
        ("1\t250,50", "250.5", Some("250,50")),
        ("1 250,50", "250.5", None),
        ("1 250,50 1 300,00", "250.5", None),
        ("1\u{A0}250", "250", None),
        ("some 1 250 people", "250", None),
        ("12 000", "12", None),
        ("in Q1 250 units", "250", Some("250")),
        ("in Q1 250 units", "1250", None),
        ("at 10:30 200 people", "30200", None),
        ("on 2024-01-15 250 units", "15250", None),
        ("900-1 250 units", "1250", Some("1 250")),
        ("3,100,7", "100", Some("100")),
        ("3,100,7", "3100", None),
        ("Widget,3,100", "100", Some("100")),
        ("Widget,3,100", "3100", None),
        ("3,100,Widget", "3", Some("3")),
        ("Widget,-3,100", "-3", Some("-3")),
        ("id,count\n1,100\n2,200", "200", Some("200")),
        ("Widget,\"1,250.00\",3", "250", None),
        ("[100,200]", "200", Some("200")),
        ("共计，1,250，其中", "250", None),
    ]);
}

#[test]
fn a_float_is_looked_for_with_the_digits_that_the_model_wrote() {
    #[structured_output]
    #[derive(Deserialize)]
    struct Floats {
        /// Amounts.
        #[strictly(verbatim)]
        singles: Vec<f32>,
        /// A total.
        #[strictly(verbatim)]
        total: Cited<f32>,
    }
    let source = "1,234,567.89 and 0.1, in all 16777217";
    let parse = |single: &str, total: &str| {
        let reply = format!(
            r#"{{"singles":[{single},0.10],"total":{{"quote":"all 16777217","value":{total}}}}}"#
        );
        parse_with::<Floats>(&reply, &DecodeOptions::new().source(source))
    };
    let found = parse("1234567.89", "16777217").unwrap();
    assert_eq!(
        (found.value.singles, found.value.total.value),
        (vec![1_234_567.9, 0.1], 16_777_216.0)
    );
    assert_eq!(&source[found.spans[0].span.clone()], "1,234,567.89");
    assert!(parse("1234567.9", "16777217").is_err() && parse("1234567.89", "16777216").is_err());
    check(&[
        (
            "id 12345678901234567890",
            "12345678901234567890",
            Some("12345678901234567890"),
        ),
        ("9007199254740992", "9007199254740993", None),
        ("0", "1e-999", None),
        ("1,500", "1.5E+3", Some("1,500")),
    ]);
}
