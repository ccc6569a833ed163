use fastrand::Rng;
use serde_json::{Value, json};

use super::*;

/// A string that begins with `#` stands for a number.
fn outline(value: &Value) -> Outline<'_> {
    match value {
        Value::Array(items) => Outline::List(items.iter().map(outline).collect()),
        Value::Object(fields) => Outline::Object(fields.values().map(outline).collect()),
        _ => {
            let text = value.as_str().unwrap();
            Outline::Leaf(
                text.strip_prefix('#')
                    .map_or(Sought::Text(text), Sought::Number),
            )
        }
    }
}

/// In `marked`, `@a` stands before the place of the first leaf, `@b` before that of the second, and so on.
#[track_caller]
fn assert_placed(marked: &str, value: Value) {
    let text: String = marked
        .split('@')
        .enumerate()
        .map(|(index, part)| &part[index.min(1)..])
        .collect();
    let places = Source::new(text.as_str().into()).place(&outline(&value));
    let mut marks: Vec<_> = places
        .iter()
        .zip('a'..)
        .filter_map(|(it, name)| Some((it.as_ref()?.span.start, name)))
        .collect();
    marks.sort_unstable();
    let mut actual = text;
    for (start, name) in marks.into_iter().rev() {
        actual.insert_str(start, &format!("@{name}"));
    }
    assert_eq!(actual, marked);
}

fn rows(rows: &[(&str, &str)]) -> Value {
    rows.iter()
        .map(|(first, second)| json!({"a": first, "b": second}))
        .collect()
}

#[test]
fn items_follow_the_source_and_may_nest() {
    assert_placed(
        "Bob, @aAnn, @bBob, @cAnn, @dBob",
        json!(["Ann", "Bob", "Ann", "Bob"]),
    );
    assert_placed(
        "@a@bAnn's @cdog, @dAnn",
        json!(["Ann", "Ann's dog", "dog", "Ann"]),
    );
    assert_placed("@ax @bx @cX", json!(["x", "x", "x"]));
    assert_placed("@a@bx @cx", json!(["x", "x", "x"]));
    assert_placed("we may go in @aMay", json!(["May"]));
    assert_placed("x @ay @cx", json!(["y", "missing", [], {}, "x"]));
}

#[test]
fn an_item_out_of_order_disturbs_no_other() {
    assert_placed(
        "x @aone @cx @dtwo @ex @blast",
        json!(["one", "last", "x", "two", "x"]),
    );
    assert_placed(
        "@aAnn @dRome @bBob @eOslo @cAnn @fRome",
        json!(["Ann", "Bob", "Ann", "Rome", "Oslo", "Rome"]),
    );
}

#[test]
fn a_repeated_field_stays_in_its_row() {
    let value = || rows(&[("apples", "#2"), ("pears", "#2"), ("plums", "#2")]);
    assert_placed("@aapples @b2, @cpears @d2, @eplums @f2", value());
    assert_placed("@b2 x @aapples, @d2 x @cpears, @f2 x @eplums", value());
    assert_placed(
        "Page 2\n@aapples, red ones   @b2\n@cpears, green ones   @d2\n@eplums, blue ones   @f2\n2",
        value(),
    );
    assert_placed(
        "Count: @b2\nFruit: @aapples\nCount: @d2\nFruit: @cpears\nCount: @f2\nFruit: @eplums",
        value(),
    );
    assert_placed(
        "@aapples\nred\nn: @b2\n@cpears\ngreen\nn: @d2\n@eplums\nblue\nn: @f2",
        value(),
    );
    assert_placed("@eplums @f2\n@aapples @b2\nfigs 2\n@cpears @d2", value());
    assert_placed("@aSize 2 bolt @b2", rows(&[("Size 2 bolt", "#2")]));
    assert_placed(
        "@abolt @b1 @c5.00 @d5.00",
        json!({"a": "bolt", "b": "#1", "c": "#5", "d": "#5"}),
    );
}

#[test]
fn a_row_goes_where_its_fields_meet() {
    assert_placed("bolt 2\nnut 3\n@abolt @b3\nnut 2", rows(&[("bolt", "#3")]));
    assert_placed(
        "@cbolt @d2\nnut 3\nbolt 4\n@anut @b2",
        rows(&[("nut", "#2"), ("bolt", "#2")]),
    );
    assert_placed(
        "@a@cMonday\n@bbolt\n@dbolt",
        rows(&[("Monday", "bolt"), ("Monday", "bolt")]),
    );
}

#[test]
fn rows_whose_words_repeat_follow_each_other() {
    let filler = "blah ".repeat(12);
    assert_placed(
        &format!("@aBob {filler}@b1. @cBob @d1. @eBob @f2. @gAnn {filler}@h1."),
        rows(&[("Bob", "#1"), ("Bob", "#1"), ("Bob", "#2"), ("Ann", "#1")]),
    );
    // The text begins and ends within rows that are not listed.
    assert_placed(
        &format!("1. @aBob {filler}@b1. @cAnn @d2. @eBob @f2. @gAnn {filler}@h1. Ann"),
        rows(&[("Bob", "#1"), ("Ann", "#2"), ("Bob", "#2"), ("Ann", "#1")]),
    );
    let bob = |sums| json!({"a": "Bob", "b": sums});
    assert_placed(
        &format!("@aBob {filler}@b1 @c1. @dBob @e1 @f2. @gBob {filler}@h2 @i1."),
        json!([bob(["#1", "#1"]), bob(["#1", "#2"]), bob(["#2", "#1"])]),
    );
}

#[test]
fn a_list_in_a_row_stays_in_that_row() {
    let value = || json!([{"a": "Ann", "b": ["red", "big"]}, {"a": "Bob", "b": ["red", "big"]}]);
    assert_placed(
        "Cy: red, big\n@aAnn: @bred, @cbig\nDi: red, big\n@dBob: @ered, @fbig",
        value(),
    );
    assert_placed("@bred @cbig @aAnn\n@ered @fbig @dBob", value());
    assert_placed("@ax @by\n@cx @dy", json!([["x", "y"], ["x", "y"]]));
    let invoice = json!({"a": "Acme", "b": rows(&[("bolt", "#5")]), "c": "#5"});
    assert_placed("@aAcme\n@bbolt @c5.00\nTotal @d5.00", invoice);
}

#[test]
fn find_starts_at_a_byte_and_wraps_around() {
    let source = Source::new("a b a".into());
    let find = |quote, from| {
        source
            .find(Sought::Text(quote), from)
            .map(|place| (place.span, place.is_choice))
    };
    assert_eq!(
        [find("a", 1), find("a", 5), find("b", 3)],
        [Some((4..5, true)), Some((0..1, true)), Some((2..3, false))]
    );
}

#[test]
fn numbers_are_compared_to_their_last_digit() {
    let source = Source::new("12,345,678,901,234,567,891".into());
    assert!(
        source
            .find(Sought::Number("12345678901234567891"), 0)
            .is_some()
    );
    assert!(
        source
            .find(Sought::Number("12345678901234567892"), 0)
            .is_none()
    );
}

#[test]
fn a_cut_splits_no_word_number_or_grapheme() {
    let is_safe = |marked: &str| is_safe_cut(&marked.replace('|', ""), marked.find('|').unwrap());
    let safe = [
        "|a",
        "a|",
        "a |b",
        "a| b",
        "北|京",
        "a.\n|b",
        "1\n|250",
        "a,|b",
        "12 |34",
        "好。|5",
        "a;|b",
        "bob@example.com;|jim@example.com",
        "note:|b",
        "🇩🇪|🇸🇪",
    ];
    let words = [
        "a|b",
        "can|'t",
        "can'|t",
        "e|\u{301}",
        "ก|ิ",
        "\r|\n",
        "exam-\n|ple",
        "exam-|\nple",
        "a\u{200B}|b",
        "🇩|🇪",
        "jim.bob@|example.com",
        "jim.bob|@example.com",
        "https:|//example.com",
        "https://example.com/a?|b=1",
        "https://example.com/a?b|=1",
    ];
    let numbers = [
        "1|2",
        "1,|250",
        "1|.5",
        "1 |250",
        "1| 250",
        "-|5",
        "-$|5",
        "-$ |5",
        "− |5",
        "(|5.00)",
        "5|-10",
        "1 |½",
        "1| 1/2",
        "1 |**1/2**",
        "1 |**250**",
        "6 |× 10²³",
        "6×|10²³",
        "−  |5",
    ];
    assert_eq!(safe.into_iter().find(|marked| !is_safe(marked)), None);
    assert_eq!(
        words
            .into_iter()
            .chain(numbers)
            .find(|marked| is_safe(marked)),
        None
    );
    assert!(!is_safe_cut("é", 1) && !is_safe_cut("a", 2));
}

/// Text made of the pieces that folding treats specially, and of any other characters.
fn awkward_text(random: &mut Rng, pieces: usize) -> String {
    let special: Vec<&str> =
        "a|b|The|e|x|1|25|250|0| | | |\n|-\n|-|--|—|−|.|,|，|'|\"|*|**|_|`|$|USD|(|)|/|^|%|²|⁻|½|①|™|ß|İ|ﬁ|\
        é|\u{301}|\u{AD}|\u{200D}|\u{A0}|北|ก|ำ|한|는|و|٢|🇩|👩|¨|…|＊"
            .split('|')
            .collect();
    let piece = |_| match random.u8(..30) {
        0 => random.char('\0'..'\u{3400}').to_string(),
        1 => random.char(..).to_string(),
        _ => special[random.usize(..special.len())].to_owned(),
    };
    (0..pieces).map(piece).collect()
}

fn excerpt(random: &mut Rng, text: &str) -> String {
    text.chars()
        .skip(random.usize(..=text.chars().count()))
        .take(random.usize(1..40) >> random.u8(..4))
        .collect()
}

#[test]
fn a_span_folds_to_its_quote() {
    // What a mark at the edge of a span means can depend on what stands outside the span.
    let core = |text: &str| {
        fold::fold(text)
            .text
            .replace(['*', '_', '\'', '"', ' '], "")
    };
    let mut random = Rng::with_seed(1);
    let mut found = 0;
    for _ in 0..3000 {
        let text = awkward_text(&mut random, 24);
        let source = Source::new(text.as_str().into());
        for quote in [
            text.clone(),
            excerpt(&mut random, &text),
            excerpt(&mut random, &text).to_uppercase(),
        ] {
            for span in source.spans(Sought::Text(&quote)).iter() {
                assert_eq!(
                    core(&text[span.range()]),
                    core(&quote),
                    "{quote:?} in {text:?}"
                );
                found += 1;
            }
        }
        let is_wordless = fold::fold(&text)
            .text
            .chars()
            .all(characters::is_punctuation);
        assert!(
            is_wordless || source.find(Sought::Text(&text), 0).is_some(),
            "{text:?} is not in itself"
        );
        for number in [
            "1",
            "-1",
            "25",
            "250",
            "-250",
            "1250",
            "0.5",
            "1e99999999999",
        ] {
            assert!(
                source
                    .spans(Sought::Number(number))
                    .iter()
                    .all(|span| text[span.range()].contains(char::is_numeric))
            );
        }
    }
    assert!(found > 3000);
}

#[test]
fn the_index_finds_what_a_scan_finds() {
    let mut random = Rng::with_seed(2);
    let text = awkward_text(&mut random, 600).repeat(20);
    let source = Source::new(text.as_str().into());
    for _ in 0..1500 {
        let quote = excerpt(&mut random, &text);
        let folded = fold::fold(&quote);
        if !folded.text.chars().all(characters::is_punctuation) {
            let scanned = Searcher::default().spans(
                &text,
                source.folded(),
                &folded,
                &super::emphasis::lone_marks(&quote),
                usize::MAX >> 8,
            );
            assert!(
                scanned.starts_with(&source.spans(Sought::Text(&quote))),
                "{quote:?}"
            );
            assert_eq!(
                scanned.is_empty(),
                source.find(Sought::Text(&quote), 0).is_none(),
                "{quote:?}"
            );
        }
    }
}

#[test]
fn any_outline_is_placed_on_its_own_values() {
    fn value(random: &mut Rng, depth: u8) -> Value {
        match random.u8(..if depth == 0 { 1 } else { 3 }) {
            0 => json!(random.choice(["a", "b", "a b", "#1", "missing"]).unwrap()),
            1 => (0..random.u8(..5))
                .map(|_| value(random, depth - 1))
                .collect(),
            _ => (0..random.u8(..4))
                .map(|key| (key.to_string(), value(random, depth - 1)))
                .collect(),
        }
    }
    fn leaves<'a>(outline: &Outline<'a>) -> Vec<Sought<'a>> {
        match outline {
            Outline::Leaf(sought) => vec![*sought],
            Outline::List(parts) | Outline::Object(parts) => {
                parts.iter().flat_map(leaves).collect()
            }
        }
    }
    let mut random = Rng::with_seed(3);
    for _ in 0..500 {
        let text: String = (0..30)
            .map(|_| random.choice(["a ", "b ", "1 ", "\n", "c. "]).unwrap())
            .collect();
        let source = Source::new(text.into());
        let value = value(&mut random, 4);
        let places = source.place(&outline(&value));
        let leaves = leaves(&outline(&value));
        assert_eq!(places.len(), leaves.len());
        for (place, sought) in places.into_iter().zip(leaves) {
            let found = source.find(sought, place.as_ref().map_or(0, |place| place.span.start));
            assert_eq!(found.map(|place| place.span), place.map(|place| place.span));
        }
    }
}
