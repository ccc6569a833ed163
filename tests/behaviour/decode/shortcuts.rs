//! Plain values are read by shortcuts, but only once they have arrived whole. So a reply that comes a
//! character at a time takes the general way, and both ways must agree.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use serde::Deserialize;
use strictly::{DecodeErrorKind, DecodeOptions, Decoder, parse, parse_with, structured_output};

#[structured_output]
#[derive(Debug, PartialEq, Deserialize)]
struct Sheet {
    /// The rows.
    rows: Vec<Row>,
    /// It keeps the last row away from the end, where no shortcut is taken.
    footer: String,
}

#[structured_output]
#[derive(Debug, PartialEq, Deserialize)]
struct Row {
    /// A code.
    #[strictly(check(pattern = "^[A-Z]-[0-9]{2}$"))]
    code: String,
    /// Readings.
    #[strictly(check(max_items = 5000))]
    a_key_longer_than_sixteen_bytes: Vec<Option<i16>>,
    /// A flag.
    done: Option<bool>,
}

/// How many readings the first row has, or why the reply fails.
fn readings(row: &str, options: &DecodeOptions) -> Result<usize, DecodeErrorKind> {
    let row = row.replace("KEY", "a_key_longer_than_sixteen_bytes");
    let reply = format!(r#"{{"rows":[{row}],"footer":"the end of the sheet"}}"#);
    let whole = parse_with::<Sheet>(&reply, options);
    let mut decoder = Decoder::<Sheet>::with_options(options);
    let mut characters = reply.split_inclusive(|_| true);
    let pushed = characters.try_for_each(|character| decoder.push(character));
    assert_eq!(pushed.and_then(|()| decoder.finish_with_repairs()), whole);
    whole
        .map(|sheet| sheet.value.rows[0].a_key_longer_than_sixteen_bytes.len())
        .map_err(|error| error.kind())
}

#[test]
fn a_row_that_is_nearly_plain_is_judged_as_any_other() {
    use DecodeErrorKind::{NotJson, WrongValues};
    let cases = [
        (r#"{"code":"A-12","KEY":[1,null,-3],"done":true}"#, Ok(3)),
        (
            r#"{ "done" : null , "KEY" : [ ] , "code" : "A-12" }"#,
            Ok(0),
        ),
        (
            r#"{"code":"\u0041-12","KEY":[1,"2",3e0,],"done":false,}"#,
            Ok(3),
        ),
        (r#"{"code":"A-12","KEY":[1]}"#, Ok(1)),
        (r#"{"code":"a-12","KEY":[],"done":true}"#, Err(WrongValues)),
        (
            r#"{"code":"A-12","KEY":[32768],"done":true}"#,
            Err(WrongValues),
        ),
        (
            r#"{"code":"A-12","KEY":[],"code":"B-34"}"#,
            Err(WrongValues),
        ),
        (r#"{"code":"A-12","KEYS":[],"done":true}"#, Err(WrongValues)),
        (
            r#"{"code":"A-12","KEY":[],"done":true,"more":1}"#,
            Err(WrongValues),
        ),
        (r#"{"code":"A-12","KEY":[+1],"done":true}"#, Err(NotJson)),
        (r#"{"code":"A-12","KEY":[.5],"done":true}"#, Err(NotJson)),
        (r#"{"code":"A-12","KEY":[01],"done":true}"#, Err(NotJson)),
        (r#"{"code":"A-12","KEY":[1 2],"done":true}"#, Err(NotJson)),
        (r#"{"code":"A-12","KEY":[],"done":truer}"#, Err(NotJson)),
        (
            "{\"code\":\u{1}\"A-12\",\"KEY\":[],\"done\":true}",
            Err(NotJson),
        ),
    ];
    for (row, expected) in cases {
        assert_eq!(readings(row, &DecodeOptions::new()), expected, "{row}");
    }
}

#[test]
fn shortcuts_keep_to_every_limit() {
    let row = r#"{"code": "A-12","KEY":[1,  2],"done":true}"#;
    let options = DecodeOptions::new;
    assert_eq!(
        readings(row, &options().max_depth(4).max_whitespace(2)),
        Ok(2)
    );
    for depth in 0..4 {
        let verdict = readings(row, &options().max_depth(depth));
        assert_eq!(verdict, Err(DecodeErrorKind::TooDeep));
    }
    for bytes in 0..2 {
        let verdict = readings(row, &options().max_whitespace(bytes));
        assert_eq!(verdict, Err(DecodeErrorKind::EndlessWhitespace));
    }
    // From 4,096 items on, a list is kept in another place.
    for count in [4095, 4096, 4097, 5000, 5001] {
        let row = row.replace("1,  2", &vec!["7"; count].join(","));
        let expected = (count <= 5000).then_some(count);
        let verdict = readings(&row, &options());
        assert_eq!(verdict, expected.ok_or(DecodeErrorKind::WrongValues));
    }
}

#[test]
fn a_set_that_is_not_built_twice_still_drops_no_item() {
    let carried = |items: &str| format!(r#"{{"value":[{items}]}}"#);
    let strings = |items| parse::<HashSet<String>>(&carried(items)).map(|set| set.len());
    assert_eq!(strings(r#""a","b","ab""#), Ok(3));
    assert!(strings(r#""a","b","\u0061""#).is_err());
    let integers = |items| parse::<BTreeSet<i8>>(&carried(items)).map(|set| set.len());
    assert_eq!(integers("1,-1,0"), Ok(3));
    for twice in ["1,2,1.0", "0,-0", "-1,-1", r#"1,"1""#] {
        assert!(integers(twice).is_err(), "{twice}");
    }
    assert!(parse::<BTreeSet<PathBuf>>(&carried(r#""a/b","a//b""#)).is_err());
}
