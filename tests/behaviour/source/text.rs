//! Which quotes are the same as a part of the source, and which are not.

use super::quoted;

/// Each case is a source in which `⟦` and `⟧` mark the span, and a quote.
fn assert_found(cases: &[(&str, &str)]) {
    let is_wrong = |(marked, quote): &&(&str, &str)| {
        let expected = marked.find('⟦').unwrap()..marked.find('⟧').unwrap() - '⟦'.len_utf8();
        quoted(&marked.replace(['⟦', '⟧'], ""), quote) != Some(expected)
    };
    assert_eq!(
        cases.iter().filter(is_wrong).collect::<Vec<_>>(),
        [] as [&(&str, &str); 0]
    );
}

fn assert_refused(cases: &[(&str, &str)]) {
    let found: Vec<_> = cases
        .iter()
        .filter(|(source, quote)| quoted(source, quote).is_some())
        .collect();
    assert_eq!(found, [] as [&(&str, &str); 0]);
}

#[test]
fn spacing_and_invisible_characters_make_no_difference() {
    assert_found(&[
        ("a ⟦red\r\n\t fox⟧ ran", " red fox\n"),
        ("\u{FEFF}⟦red\u{A0}fox⟧", "red fox"),
        ("a \u{200B}⟦re\u{200B}d fo\u{AD}x⟧\u{200E}.", "red fox"),
        ("⟦Lincoln 's Inn , London⟧ .", "Lincoln's Inn, London"),
        ("⟦Quoi\u{202F}?⟧", "Quoi?"),
        ("⟦in 1990 , 5 men⟧", "in 1990, 5 men"),
        ("⟦No.5⟧", "No. 5"),
        ("⟦5kg⟧", "5 kg"),
        ("我住在⟦北\n京 市⟧。", "北京市"),
        ("ฉันอยู่⟦กรุง\nเทพ⟧มหานคร", "กรุงเทพ"),
        ("⟦共 5 个 iPhone⟧", "共5个iPhone"),
        ("⟦100，200，3⟧", "100，200，3"),
        ("⟦2008，2009⟧", "2008, 2009"),
    ]);
    assert_refused(&[
        ("the rapist", "therapist"),
        ("therapist", "the rapist"),
        ("1 5", "15"),
        ("15", "1 5"),
        ("1, 250", "1,250"),
        ("5. 2", "5.2"),
        ("5 .2", "5.2"),
        ("the end. 5 more", ".5"),
        ("아버지가 방에", "아버지 가방에"),
    ]);
}

#[test]
fn a_hyphen_at_the_end_of_a_line_is_optional() {
    assert_found(&[
        ("a ⟦well-\nknown⟧ fact", "well-known"),
        ("a ⟦well-\nknown⟧ fact", "well- known"),
        ("an ⟦exam- \r\n  ple⟧", "example"),
        ("an ⟦exam\u{AD}\nple⟧", "example"),
        ("⟦well-\nknown exam-\nple⟧", "well-known example"),
        ("an ⟦example⟧", "exam-\nple"),
        ("⟦pages 5-\n10⟧", "pages 5-10"),
        ("Paris-\n⟦London⟧", "London"),
    ]);
    assert_refused(&[
        ("re-sign", "resign"),
        ("resign", "re-sign"),
        ("well-known", "well known"),
        ("pages 5-\n10", "510"),
        ("5\u{AD}\n10", "510"),
        ("an exam-\nple", "exam"),
        ("an exam-\nple", "ple"),
        ("re -\nsign", "resign"),
        ("re—\nsign", "resign"),
    ]);
}

#[test]
fn emphasis_marks_are_passed_over() {
    assert_found(&[
        ("a **⟦very** _big_ `dog⟧`", "very big dog"),
        ("a ⟦very big⟧ dog", "**very** *big*"),
        ("**⟦Total:** 5⟧", "Total: 5"),
        ("**⟦B**old⟧", "bold"),
        ("⟦2 * 3⟧", "2*3"),
        ("⟦snake_case⟧", "snake_case"),
        ("这是⟦很**重要**的⟧", "很重要的"),
        ("Name____⟦Ada⟧", "Ada"),
        ("an A or an ⟦A⟧*", "A*"),
        ("**⟦Total:** 5⟧", "Total:** 5"),
        ("_(⟦so⟧)_", "_so"),
        ("* ⟦milk⟧\n* eggs", "milk"),
    ]);
    assert_refused(&[
        ("2*3", "23"),
        ("2**3", "23"),
        ("2 * 3", "2 3"),
        ("12****34", "1234"),
        ("a*b", "ab"),
        ("snake_case", "snakecase"),
        ("snake_case", "snake case"),
        ("snake_case", "snake"),
        ("snake_case", "case"),
        ("**not**hing", "not"),
        ("grade A here", "grade A* here"),
        ("rm log", "log*"),
        ("the id", "_id"),
    ]);
}

#[test]
fn unicode_forms_and_case_make_no_difference() {
    assert_found(&[
        ("un ⟦cafe\u{301}⟧ noir", "CAFÉ"),
        ("⟦café⟧", "cafe\u{301}"),
        ("⟦Vie\u{302}\u{323}t⟧", "Việt"),
        ("⟦oﬃce⟧", "office"),
        ("⟦ＡＢＣ１２３⟧", "abc123"),
        ("⟦ｶﾞｽ⟧", "ガス"),
        ("⟦\u{1112}\u{1161}\u{11AB}\u{1100}\u{1173}\u{11AF}⟧", "한글"),
        ("⟦Straße⟧", "STRASSE"),
        ("⟦ΟΔΟΣ⟧", "οδος"),
        ("⟦İstanbul⟧", "istanbul"),
        ("⟦50 m²⟧", "50 m2"),
        ("⟦10²⟧", "10^2"),
        ("⟦10⁻²⟧", "10^-2"),
        ("⟦1½⟧ cups", "1 1/2"),
        ("⟦٢٠٢٤⟧", "2024"),
        ("⟦wait…⟧", "wait..."),
        ("⟦Acme⟧™ tools", "Acme"),
        ("as ⟦shown⟧² here", "shown"),
        ("①⟦5⟧", "5"),
    ]);
    assert_refused(&[
        ("café", "cafe"),
        ("cafe\u{301}", "cafe"),
        ("cafe", "café"),
        ("sık", "sik"),
        ("กิน", "ก"),
        ("ทำ", "ท"),
        ("か\u{3099}", "か"),
        ("👍🏽", "👍"),
        ("👩\u{200D}🚀", "🚀"),
        ("🇩🇪🇸🇪", "🇪🇸"),
        ("10²", "102"),
        ("10²", "10"),
        ("50 m²", "50 m"),
        ("1½", "11/2"),
        ("½", "1"),
        ("①5", "15"),
        ("①②", "12"),
    ]);
}

#[test]
fn styles_of_quotes_and_dashes_make_no_difference() {
    assert_found(&[
        ("he said ⟦“it’s so”⟧", "\"it's so\""),
        ("⟦« oui »⟧", "'oui'"),
        ("⟦``so''⟧", "“so”"),
        ("⟦wait -- no⟧", "wait—no"),
        ("⟦5–10⟧", "5 - 10"),
        ("at ⟦−5⟧ °C", "-5"),
        ("⟦he said—⟧and left", "he said--"),
        ("list:\n⟦- 5 apples⟧", "- 5 apples"),
        ("⟦5′ 10″⟧", "5' 10\""),
    ]);
    assert_refused(&[
        ("5' long", "5\" long"),
        ("he said and left", "he said—"),
        ("yes, no", "yes no"),
    ]);
}

#[test]
fn a_part_of_a_word_is_not_a_quote() {
    assert_found(&[
        ("cannot, ⟦not⟧", "not"),
        ("⟦Smith⟧'s dog", "Smith"),
        ("l’⟦Europe⟧", "Europe"),
        ("⟦Ankara⟧'da", "Ankara"),
        ("'⟦so⟧'", "so"),
        ("⟦London⟧-based", "London"),
        ("我的⟦iPhone⟧坏了", "iPhone"),
        ("于⟦2024⟧年", "2024"),
        ("⟦서울⟧에서는", "서울"),
        ("⟦Apple⟧은", "Apple"),
        ("وب⟦القاهرة⟧", "القاهرة"),
        ("ב⟦ירושלים⟧", "ירושלים"),
        ("5⟦kg⟧", "kg"),
        ("⟦EUR⟧250", "EUR"),
    ]);
    assert_refused(&[
        ("cannot", "not"),
        ("cannot", "can"),
        ("can't", "can"),
        ("couldn’t", "couldn"),
        ("O'Brien", "Brien"),
        ("невозможно", "возможно"),
        ("我的iPhone坏了", "Phone"),
        ("대학교", "대학"),
        ("불가능", "가능"),
        ("وزير", "زير"),
        ("AB123", "123"),
        ("AB123", "AB"),
        ("A123B", "A123"),
    ]);
}

#[test]
fn a_part_of_a_number_is_not_a_quote() {
    assert_found(&[
        ("$⟦1,250.00⟧.", "1,250.00"),
        ("5-⟦10⟧", "10"),
        ("5%-⟦10%⟧", "10%"),
        ("$5-⟦$10⟧", "$10"),
        ("3月-⟦5月⟧", "5月"),
        ("2024-⟦01⟧-15", "01"),
        ("A-⟦5⟧", "5"),
        ("⟦2024-01-15⟧ 250 units", "2024-01-15"),
        ("⟦2.5⟧- to 3.5-inch", "2.5"),
        ("- ⟦5 apples⟧", "5 apples"),
        ("-⟦$⟧5", "$"),
        ("15.01.⟦2024⟧", "2024"),
        ("3,⟦100⟧,7", "100"),
        ("Rs.⟦500⟧", "500"),
        ("⟦1.250,00-⟧", "1.250,00-"),
    ]);
    assert_refused(&[
        ("1,250.00", "250.00"),
        ("1,250.00", "1,250"),
        ("1,250.00", "1,"),
        ("1 250,50", "250,50"),
        ("about 1 250 people", "250 people"),
        ("about .5", "5"),
        ("5.2", "5"),
        ("5.2", "2"),
        ("1.2.3", "1.2"),
        ("-5", "5"),
        ("at −5 degrees", "5 degrees"),
        ("at − 5", "5"),
        ("温度-5度", "5度"),
        ("-$5", "$5"),
        ("-$5", "5"),
        ("$-5", "5"),
        ("owes -USD 5", "USD 5"),
        ("is -**5**", "5"),
        ("1.250,00-", "1.250,00"),
        ("5-10", "-10"),
        ("5", "-5"),
        ("at -5", "at 5"),
        ("1.5e3", "1.5"),
        ("3/4 cup", "4 cup"),
        ("一千二百人", "二百人"),
    ]);
}

#[test]
fn a_quote_needs_more_than_punctuation() {
    let source = "Well... **so** - \"yes\", 5%。";
    assert_refused(
        &["", " ", "\u{200B}", "**", "...", "-", "\",", "。"].map(|quote| (source, quote)),
    );
    assert_refused(&[
        ("", "a"),
        ("one two three", "one three"),
        ("one two three", "one … three"),
    ]);
    assert_found(&[("5⟦%⟧", "%")]);
}

#[test]
fn a_part_of_an_address_does_not_pass_for_the_address() {
    assert_found(&[
        (
            "jim.bob@example.com or ⟦bob@example.com⟧.",
            "bob@example.com",
        ),
        ("Ask me—⟦bob@example.com⟧.Thanks", "bob@example.com"),
        ("mailto:⟦bob@example.com⟧?subject=Hi", "bob@example.com"),
        ("bob@⟦example.com⟧", "example.com"),
        ("https://⟦example.com⟧/a", "example.com"),
        ("(see ⟦https://example.com/a⟧/).", "https://example.com/a"),
    ]);
    assert_refused(&[
        ("jim.bob@example.com", "bob@example.com"),
        ("mary-ann@example.com", "ann@example.com"),
        ("to bob@example.com.au", "to bob@example.com"),
        ("https://example.com.test/", "https://example.com"),
        ("https://example.com/a/b", "https://example.com/a"),
        ("https://example.com/a/b", "https://example.com/a/"),
        ("https://example.com/a?id=5", "https://example.com/a"),
    ]);
}

#[test]
fn the_source_shows_that_an_escape_is_no_forgotten_backslash() {
    assert_found(&[
        ("See ⟦Exhibit C:\nthe terms⟧.", "Exhibit C:\nthe terms"),
        ("on ⟦the next\u{C}page⟧", "the next\u{C}page"),
    ]);
    assert_refused(&[("$\\theta$ and heta", "\theta")]);
}
