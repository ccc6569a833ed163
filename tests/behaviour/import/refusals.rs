//! Schemas that cannot be imported, and those that are past a limit.

use strictly::{OutputSchema, Target};

use super::{import, refusal};

/// `levels` definitions, each made by `level` from a reference to the next.
fn chain(levels: usize, root: &str, level: impl Fn(&str) -> String) -> String {
    let reference = |index: usize| format!(r##"{{"$ref":"#/$defs/{index}"}}"##);
    let all: String = (0..levels)
        .map(|index| format!(r#""{index}":{},"#, level(&reference(index + 1))))
        .collect();
    format!(
        r#"{{{},"$defs":{{{all}"{levels}":{{"type":"string"}}}}}}"#,
        root.replace('@', &reference(0))
    )
}

#[test]
fn every_problem_is_given_with_its_pointer_and_a_remedy() {
    let schema = r##"{"properties":{"a":{"$ref":"other.json"},"b/c":{"type":"text"},"d":{"pattern":"(a)\\1"},
        "e":{"$ref":"#/nowhere"},"f":{"minLength":-1}}}"##;
    let error = OutputSchema::from_json(schema).unwrap_err();
    let paths: Vec<_> = error
        .problems()
        .iter()
        .map(|problem| &problem.path()["#/properties/".len()..])
        .collect();
    assert_eq!(
        paths,
        ["a/$ref", "b~1c/type", "d/pattern", "e/$ref", "f/minLength"]
    );
    assert!(
        error
            .problems()
            .iter()
            .all(|problem| problem.message().contains("\nhelp: "))
    );
}

#[test]
fn what_cannot_be_sent_met_or_enforced_is_an_error() {
    for (schema, cause) in [
        ("false", "no value can meet"),
        (
            r#"{"allOf":[{"type":"string"},{"type":"integer"}]}"#,
            "no value can meet",
        ),
        (r#"{"type":"integer","enum":["1"]}"#, "no value can meet"),
        (
            r#"{"properties":{"a":{"minimum":2,"maximum":1}},"required":["a"]}"#,
            "`#/properties/a`: no value",
        ),
        (
            r#"{"required":["a"],"additionalProperties":false}"#,
            "no value can meet",
        ),
        (
            r#"{"required":["a","b"],"maxProperties":1}"#,
            "no value can meet",
        ),
        (
            r#"{"properties":{"a\"b":{"type":"string"}}}"#,
            "a key with a quote",
        ),
        (r##"{"anyOf":[{"$ref":"#"}]}"##, "defined as itself"),
        (r#"{"pattern":"a(?=b)"}"#, "lookaround"),
        (
            r#"{"$schema":"http://json-schema.org/draft-03/schema#"}"#,
            "drafts before 4",
        ),
        (
            r#"{"$schema":"http://json-schema.org/draft-04/schema#","not":{"const":1}}"#,
            "has no `const`",
        ),
    ] {
        assert!(
            refusal(schema).contains(cause),
            "{schema}: {}",
            refusal(schema)
        );
    }
}

#[test]
fn a_providers_limit_binds_only_its_target() {
    let deep = chain(12, r#""allOf":[@]"#, |next| {
        format!(r#"{{"properties":{{"a":{next}}},"required":["a"]}}"#)
    });
    assert!(refusal(&deep).contains("OpenAI"));
    assert!(OutputSchema::from_json_for(&deep, [Target::Gemini]).is_ok());
}

#[test]
fn hostile_schemas_end_on_a_small_stack() {
    let test = || {
        let root = r#""allOf":[@]"#;
        let laughs = chain(25, root, |next| {
            format!(r#"{{"properties":{{"a":{next},"b":{next}}}}}"#)
        });
        assert!(refusal(&laughs).contains("too large once"));
        assert!(
            refusal(&chain(5_000, root, |next| format!(r#"{{"items":{next}}}"#)))
                .contains("levels deep")
        );
        assert!(
            refusal(&format!(
                "{}{{}}{}",
                r#"{"not":"#.repeat(9_000),
                "}".repeat(9_000)
            ))
            .contains("levels deep")
        );
        assert!(
            refusal(&format!(r#"{{"description":"{}"}}"#, "a".repeat(3 << 20))).contains("2 MiB")
        );
        assert_eq!(
            import(&chain(5_000, root, str::to_owned))
                .parse(r#"{"value":"a"}"#)
                .unwrap(),
            "a"
        );

        let doubling = chain(60, r#""type":"string","not":{"not":@}"#, |next| {
            format!(r#"{{"allOf":[{next},{next}]}}"#)
        });
        assert!(
            import(&doubling)
                .parse(r#"{"value":"a"}"#)
                .unwrap_err()
                .to_string()
                .contains("too long to check")
        );
    };
    std::thread::Builder::new()
        .stack_size(512 << 10)
        .spawn(test)
        .unwrap()
        .join()
        .unwrap();
}
