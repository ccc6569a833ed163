use super::Pattern;
use crate::feature::{HUGE_REPEAT, PATTERN_ESCAPES, PATTERN_QUOTE};

fn read(written: &str) -> Pattern {
    Pattern::new(written.into()).unwrap()
}

#[test]
fn a_quantifier_gets_something_that_every_engine_binds_it_to() {
    for (written, sent) in [
        (r"^Mr\.?X$", "^Mr[.]?X$"),
        (r"^a\^+b\]{2}$", r"^a[\x5E]+b[\]]{2}$"),
        ("^café?$", "^caf(é)?$"),
        ("^a+?b{1, 2}?$", "^a+b{1,2}$"),
        ("^a+??b{2}{3}$", "^(a+)?(b{2}){3}$"),
    ] {
        assert_eq!(read(written).explicit, sent);
        assert_eq!(read(sent).explicit, sent);
    }
}

#[test]
fn characters_that_json_escapes_are_found_however_they_are_written() {
    let escapes = [
        ".", r"\s", r"\S", r"\D", r"\W", "[^a]", r#"[^"]"#, "[A-z]", "[ -~]", r"\\", r"\x5C", "\t",
        r"(a|\n)",
    ];
    for part in escapes {
        assert_eq!(
            read(&format!("^a{part}+$")).features,
            [PATTERN_ESCAPES],
            "{part}"
        );
    }
    for part in ["\"", r"\x22", "[!-#]", "['\"]"] {
        assert_eq!(
            read(&format!("^a{part}+$")).features,
            [PATTERN_QUOTE],
            "{part}"
        );
    }
    for part in [r"\w", r#"[^"\\\x00-\x1F]"#, r"[^\W_]", "[ é]"] {
        assert_eq!(read(&format!("^a{part}+$")).features, [], "{part}");
    }
}

#[test]
fn counts_are_refused_where_llama_cpp_drops_the_grammar() {
    let is_huge = |written| read(written).features.contains(&HUGE_REPEAT);
    assert!(
        [
            "^a{1,5000}$",
            "^(a{1001,}){2}$",
            "^(a{1,900}b{1,900}c{1,900})?$"
        ]
        .into_iter()
        .all(is_huge)
    );
    assert!(
        ![
            "^a{1,1000}b{1,1000}$",
            "^(a{1,1000}b)+$",
            "^(a{1,200}b){1,200}$"
        ]
        .into_iter()
        .any(is_huge)
    );
}

#[test]
fn a_pattern_that_could_never_run_is_an_error() {
    for written in [
        r"^(\p{L}{1000}){1000}$",
        "^((a{4000000000}){4000000000}){4000000000}$",
    ] {
        assert!(
            Pattern::new(written.into())
                .err()
                .unwrap()
                .contains("too large")
        );
    }
    assert!(read(r"^\p{L}{1,1000}$").is_anchored);
}

#[test]
fn a_pattern_that_cannot_be_sent_is_still_respelled() {
    let pattern = read(r"(?ix) \d+ [\w&&[^a]] \ (?-i:b) # a comment");
    assert_eq!(
        pattern.explicit,
        r"(?ix)[0-9]+[0-9A-Za-z_&&[^a]]\x20(?-i:b)"
    );
    assert_eq!(
        (pattern.is_anchored, pattern.rust_only),
        (false, Some("inline flags"))
    );
}
