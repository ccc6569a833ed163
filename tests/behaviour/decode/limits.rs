//! The limits, and inputs on which anything worse than linear time would not finish.

use strictly::DecodeErrorKind::*;
use strictly::{DecodeOptions, Decoder, parse, parse_with};
use strictly_tests::{Medley, One};

use crate::support::refusal;

#[test]
fn a_reply_past_the_size_limit_is_refused_unread() {
    assert_eq!(refusal::<One<u8>>(&"x".repeat((16 << 20) + 1)), TooLarge);
    let mut decoder = Decoder::<One<String>>::with_options(&DecodeOptions::new().max_bytes(10));
    decoder.push(r#"{"n":"abc""#).unwrap();
    assert!(
        decoder
            .push("}")
            .unwrap_err()
            .to_string()
            .contains("10 bytes")
    );
    assert_eq!(decoder.push("").unwrap_err().kind(), TooLarge);
    assert_eq!(decoder.finish().unwrap_err().kind(), TooLarge);
}

#[test]
fn nesting_stops_at_128_levels_whether_or_not_the_type_wants_it() {
    let nested = |levels: usize| {
        format!(
            r#"{{"n":{}{}}}"#,
            "[".repeat(levels - 1),
            "]".repeat(levels - 1)
        )
    };
    assert_eq!(refusal::<One<u8>>(&nested(128)), WrongValues);
    assert_eq!(refusal::<One<u8>>(&nested(129)), TooDeep);
    assert_eq!(
        refusal::<Medley>(&r#"{"children":["#.repeat(100_000)),
        TooDeep
    );
    assert_eq!(
        parse_with::<One<u8>>(&nested(129), &DecodeOptions::new().max_depth(129))
            .unwrap_err()
            .kind(),
        WrongValues
    );
}

#[test]
fn endless_whitespace_is_stopped_outside_strings() {
    for start in [r#"{"n":"#, "", r#"{"n":1}"#] {
        let mut decoder = Decoder::<One<u8>>::new();
        decoder.push(start).unwrap();
        let taken = (0..5_000)
            .take_while(|_| decoder.push("\n").is_ok())
            .count();
        assert_eq!(
            (taken, decoder.finish().unwrap_err().kind()),
            (4_096, EndlessWhitespace)
        );
    }
    assert_eq!(
        parse::<One<String>>(&format!(r#"{{"n":"{}"}}"#, " ".repeat(5_000)))
            .unwrap()
            .n
            .len(),
        5_000
    );
}

#[test]
fn long_runs_of_anything_finish() {
    let cases = [
        ("", "a { b ", r#"{"n":1}"#, false),
        ("", "{", "", false),
        ("<think>", r#"{"n":"#, r#"</think>{"n":1}"#, true),
        ("", r#"{"n":1} "#, "", true),
        ("", r#"{"n":2}</think>"#, r#"{"n":1}"#, true),
        (r#"{"n":1."#, "0", "}", true),
        (r#"{""#, "k", r#"":1}"#, false),
        (r#"{"n":""#, r"\n", r#""}"#, false),
        ("{", r#""n":1,"#, "}", false),
    ];
    for (start, run, end, is_valid) in cases {
        let reply = format!("{start}{}{end}", run.repeat((1 << 19) / run.len()));
        let mut decoder =
            Decoder::<One<u8>>::with_options(&DecodeOptions::new().max_prose(usize::MAX));
        reply
            .as_bytes()
            .chunks(4)
            .for_each(|piece| decoder.push(str::from_utf8(piece).unwrap()).unwrap());
        assert_eq!(
            decoder.finish().ok(),
            is_valid.then_some(One { n: 1 }),
            "{run}"
        );
    }
}
