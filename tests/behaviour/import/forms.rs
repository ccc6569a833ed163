//! What each keyword lets through, and what the model is told.

use strictly::{OutputSchema, Target};

use super::{hold_replies, import, is_same, json, judge, round_trip};

/// Each value of the list `values` comes back unchanged if it is valid, and is refused if it is not.
#[track_caller]
fn agrees(original: &str, values: &str) {
    let schema = import(original);
    let judge = judge(&json(original)).unwrap();
    let values = json(values);
    let verdicts: Vec<bool> = values
        .as_array()
        .unwrap()
        .iter()
        .map(|value| judge.is_valid(value))
        .collect();
    assert!(
        verdicts.contains(&true) && verdicts.contains(&false),
        "{verdicts:?}"
    );
    for (value, is_valid) in values.as_array().unwrap().iter().zip(verdicts) {
        let back = round_trip(&schema, value);
        let is_right = back
            .as_ref()
            .map_or(!is_valid, |back| is_valid && is_same(back, value));
        assert!(is_right, "{value} gave {back:?}\n{}", schema.schema());
    }
    hold_replies(original, &schema, &judge, 40);
}

#[track_caller]
fn sends(original: &str, wanted: &str) {
    let schema = import(original);
    assert!(schema.schema().contains(wanted), "{}", schema.schema());
}

#[test]
fn properties_keep_their_order_and_optional_ones_are_left_out() {
    let original = r#"{"properties":{"z":{"type":"string"},"a":{"type":"integer"},"m":{"type":["string","null"]}},
        "required":["z"]}"#;
    sends(original, r#""required":["z","a","m"]"#);
    agrees(
        original,
        r#"[{"z":"x"},{"z":"x","a":1,"m":null},{"z":"x","m":"y"},{"a":1},{"z":1}]"#,
    );
}

#[test]
fn older_drafts_mean_what_they_meant() {
    let four = r#""$schema":"http://json-schema.org/draft-04/schema#""#;
    agrees(
        &format!(r#"{{{four},"type":"number","minimum":1,"exclusiveMinimum":true}}"#),
        "[1,1.5]",
    );
    let tuple = r#""items":[{"type":"string"},{"type":"integer"}],"additionalItems":false"#;
    agrees(
        &format!("{{{four},{tuple}}}"),
        r#"[["a",1],[1,"a"],["a",1,2]]"#,
    );
    let dependent = r#""properties":{"a":{"type":"integer"},"b":{"type":"integer"}},"dependencies":{"a":["b"]}"#;
    agrees(
        &format!("{{{four},{dependent}}}"),
        r#"[{"a":1},{"a":1,"b":2},{"b":2}]"#,
    );
    let sibling = r##""definitions":{"n":{"type":"integer"}},"items":{"$ref":"#/definitions/n","maximum":5}"##;
    agrees(&format!("{{{four},{sibling}}}"), "[[9],[1.5]]");
    agrees(&format!("{{{sibling}}}"), "[[9],[5]]");
}

#[test]
fn nullable_is_no_keyword_of_json_schema_and_gives_no_null() {
    let text = r#"{"type":"string","nullable":true}"#;
    let schema = import(&format!(
        r#"{{"properties":{{"a":{text},"b":{text}}},"required":["a"]}}"#
    ));
    assert_eq!(
        schema.parse(r#"{"a":"x","b":null}"#).unwrap(),
        json(r#"{"a":"x"}"#)
    );
    assert!(schema.parse(r#"{"a":null,"b":null}"#).is_err());
}

#[test]
fn values_of_any_kind_can_be_listed() {
    agrees(
        r#"{"enum":["a",1,2.5,true,null]}"#,
        r#"["a","b",1,2,2.5,true,false,null]"#,
    );
    agrees(
        r#"{"enum":[[1],{"a":1,"b":2}]}"#,
        r#"[[1.0],{"b":2,"a":1},[2],null]"#,
    );
    agrees(
        r#"{"type":"string","enum":["a","long",null],"maxLength":2}"#,
        r#"["a","long",null]"#,
    );
    let described = r#"{"oneOf":[{"const":"s","title":"Small"},{"const":"l","title":"Large"}]}"#;
    sends(described, r#""enum":["s","l"]"#);
    sends(described, "Small");
}

#[test]
fn maps_and_free_form_values_come_back_as_they_were() {
    agrees(
        r#"{"additionalProperties":{"type":"integer"},"minProperties":1}"#,
        r#"[{"a":1},{},{"a":"x"}]"#,
    );
    let by_pattern = r#"{"patternProperties":{"^n":{"type":"integer"},"^s":{"type":"string"}},"additionalProperties":false}"#;
    agrees(by_pattern, r#"[{"n1":1,"s1":"x"},{"n1":"x"},{"other":1}]"#);
    agrees(
        r#"{"type":"object","propertyNames":{"maxLength":1}}"#,
        r#"[{"a":[1,{"b":null}]},{"ab":1},null,3]"#,
    );
    agrees(
        r#"{"type":"object","required":["a"]}"#,
        r#"[{"a":null},{"a":[1]},{}]"#,
    );
}

#[test]
fn references_are_inlined_and_recursion_is_checked() {
    let named = r##"{"$id":"https://example.com/a/root","$defs":{"a/b%":{"type":"integer"},
        "x":{"$anchor":"text","type":"string"},"y":{"$id":"../flag","type":"boolean"}},
        "properties":{"a":{"$ref":"#/$defs/a~1b%25"},"b":{"$ref":"#text"},"c":{"$ref":"/flag"}}}"##;
    agrees(
        named,
        r#"[{"a":1,"b":"x","c":true},{"a":"x"},{"b":1},{"c":1}]"#,
    );
    let tree = r##"{"type":"object","properties":{"n":{"type":"integer"},"kids":{"type":"array","items":{"$ref":"#"}}}}"##;
    agrees(
        tree,
        r#"[{"kids":[{"n":1,"kids":[{"n":2}]}]},{"kids":[{"kids":[{"n":"x"}]}]},{"kids":[null]}]"#,
    );
    sends(tree, "of this same form");
}

#[test]
fn all_of_is_merged() {
    let merged = r#"{"allOf":[{"properties":{"a":{"type":"number","minimum":1,"multipleOf":2}}},
        {"properties":{"a":{"type":"integer","minimum":4,"multipleOf":3},"b":{"type":"string"}},"required":["a"]}]}"#;
    agrees(
        merged,
        r#"[{"a":6,"b":"x"},{"a":4},{"a":9},{"a":0},{"b":"x"}]"#,
    );
}

#[test]
fn a_tag_is_found_and_put_first() {
    let shapes = r#"{"oneOf":[
        {"properties":{"size":{"type":"number"},"kind":{"const":"circle"}},"required":["kind","size"]},
        {"properties":{"size":{"type":"string"},"kind":{"const":"shirt"}},"required":["kind","size"]}]}"#;
    sends(shapes, r#""required":["kind","size"]"#);
    agrees(
        shapes,
        r#"[{"kind":"circle","size":1},{"kind":"shirt","size":"L"},{"kind":"shirt","size":1}]"#,
    );
}

#[test]
fn branches_that_begin_alike_are_merged_only_for_openai() {
    let alike = r#"{"anyOf":[{"properties":{"id":{"type":"integer"},"a":{"type":"string"}},"required":["id","a"]},
        {"properties":{"id":{"type":"integer"},"b":{"type":"string"}},"required":["id","b"]}]}"#;
    sends(alike, r#""required":["id","a","b"]"#);
    agrees(alike, r#"[{"id":1,"a":"x"},{"id":1,"b":"x"},{"id":1}]"#);
    assert!(
        OutputSchema::from_json_for(alike, [Target::Gemini])
            .unwrap()
            .schema()
            .contains(r#""required":["id","b"]"#)
    );
}

#[test]
fn what_no_form_can_say_is_told_and_enforced() {
    let pair = r#""properties":{"a":{"type":"integer"},"b":{"type":"integer"}}"#;
    let objects = r#"[{},{"a":1},{"b":2},{"a":1,"b":2},{"a":2}]"#;
    for (rule, words) in [
        (
            r#""oneOf":[{"required":["a"]},{"required":["b"]}]"#,
            "exactly one of (an object that gives `a`)",
        ),
        (
            r#""not":{"required":["a","b"]}"#,
            "anything but (an object that gives `a`, `b`)",
        ),
        (
            r#""if":{"properties":{"a":{"const":1}}},"then":{"required":["b"]}"#,
            "(an object that gives `b`) if it is",
        ),
        (r#""dependentRequired":{"a":["b"]}"#, "if it gives `a`"),
        (r#""maxProperties":1"#, "at most 1 key."),
    ] {
        agrees(&format!("{{{pair},{rule}}}"), objects);
        sends(&format!("{{{pair},{rule}}}"), words);
    }
    agrees(
        r#"{"items":{"type":"number"},"uniqueItems":true}"#,
        "[[1,2.5],[1,1.0]]",
    );
    agrees(
        r#"{"items":{"type":"integer"},"contains":{"minimum":5},"maxContains":1}"#,
        "[[1,5],[1],[5,6]]",
    );
    agrees(
        r#"{"oneOf":[{"type":"integer"},{"type":"number","minimum":2}]}"#,
        "[1,2,2.5,1.5]",
    );
    agrees(
        r#"{"type":["string","null"],"not":{"type":"null"}}"#,
        r#"["a",null]"#,
    );
    agrees(
        r#"{"prefixItems":[{"type":"integer"}],"unevaluatedItems":false}"#,
        "[[1],[1,2]]",
    );
}

#[test]
fn a_key_that_only_a_condition_names_is_offered() {
    let conditional = r#"{"properties":{"kind":{"enum":["a","b"]}},"required":["kind"],
        "if":{"properties":{"kind":{"const":"a"}}},"then":{"properties":{"n":{"type":"integer"}},"required":["n"]},
        "unevaluatedProperties":false}"#;
    agrees(
        conditional,
        r#"[{"kind":"a","n":1},{"kind":"a"},{"kind":"b"},{"kind":"b","n":1}]"#,
    );
    agrees(
        r#"{"dependentRequired":{"a":["b"]}}"#,
        r#"[{"a":1,"b":2},{"a":1}]"#,
    );
}

#[test]
fn patterns_are_read_as_javascript_reads_them() {
    for (pattern, values) in [
        (r"^\\S+$", r#"["ab","a\u00a0b"]"#),
        (r"^[\\w.-]+$", r#"["a-b.c","a,b","é"]"#),
        (r"^\\cJ\\/$", r#"["\n/","J/"]"#),
        (r"^(?=.*\\d)(?!x).{3,}$", r#"["ab1","abc","xb1","a1"]"#),
        ("b", r#"["abc","ac"]"#),
    ] {
        agrees(
            &format!(r#"{{"type":"string","pattern":"{pattern}"}}"#),
            values,
        );
    }
    // Browsers take this hyphen and this brace as plain characters, and the judge cannot read the pattern.
    let lenient = import(r#"{"pattern":"^[\\w-.]+{x$"}"#);
    assert!(
        round_trip(&lenient, &"a-b.c{x".into()).is_some()
            && round_trip(&lenient, &"a,b{x".into()).is_none()
    );
}

#[test]
fn every_standard_format_is_enforced() {
    for (format, values) in [
        (
            "uri",
            r#"["https://[::1]:80/a?b#c","a:#b#c","http://[x","http://a:b/","/a"]"#,
        ),
        ("uri-reference", r#"["../a?b","//host","a b","1:b","%zz"]"#),
        ("iri", r#"["https://é.example/ü","é"]"#),
        ("json-pointer", r#"["/a~0","a","/~2"]"#),
        ("relative-json-pointer", r#"["1/a","0#","01"]"#),
        ("uri-template", r#"["/a/{b}{?c,d*}","/a/{b"]"#),
        ("regex", r#"["^a+$","(a"]"#),
        ("hostname", r#"["a.example","xn--x.example"]"#),
        ("duration", r#"["P1Y0M2D","P1D2H"]"#),
    ] {
        agrees(
            &format!(r#"{{"type":"string","format":"{format}"}}"#),
            values,
        );
    }
}

#[test]
fn annotations_go_in_the_description() {
    let schema = r#"{"properties":{"first_name":{"title":"First Name","type":"string"},
        "n":{"description":"How many","type":"integer","default":3,"examples":[1,2],"format":"int32","x-own":1}}}"#;
    sends(
        schema,
        "How many. In the format int32. The default is 3. For example: 1, 2.",
    );
    assert!(!import(schema).schema().contains("First Name"));
}

#[test]
fn a_fault_has_its_path_and_none_of_the_models_keys() {
    let schema = import(
        r#"{"properties":{"m":{"patternProperties":{"^s":{"type":"string"},"^n":{"type":"integer"}}}}}"#,
    );
    let error = schema
        .parse(r#"{"m":[{"key":"secret","value":1}]}"#)
        .unwrap_err()
        .to_string();
    assert!(
        error.contains("m.*") && error.contains("expected a string") && !error.contains("secret"),
        "{error}"
    );
}

#[test]
fn a_reply_that_a_value_cannot_hold_is_refused() {
    let mut accepted = Vec::new();
    for (original, value) in [
        // The nearest float is the bound itself.
        (r#"{"type":"number","exclusiveMinimum":0}"#, "1e-400"),
        (
            r#"{"type":"number","exclusiveMaximum":1}"#,
            "0.99999999999999999999",
        ),
        (
            r#"{"type":"number","multipleOf":7}"#,
            "1.00000000000000000000002e23",
        ),
        (r#"{"type":"number"}"#, "300000000000000000000000003"),
        (r#"{"type":"number"}"#, "1e400"),
        (r#"{"type":"integer"}"#, "18446744073709551617"),
        (
            r#"{"items":{"type":"integer"},"uniqueItems":true}"#,
            "[1,1.0]",
        ),
        (
            r#"{"additionalProperties":{"type":"integer"}}"#,
            r#"[{"key":"a","value":1},{"key":"a","value":2}]"#,
        ),
        ("{}", r#""{\"a\":1,\"a\":2}""#),
        ("{}", r#""18446744073709551617""#),
        ("{}", r#""1 2""#),
    ] {
        let result = import(original).parse(&format!(r#"{{"value":{value}}}"#));
        accepted.extend(result.map(|back| format!("{value} gave {back} for {original}")));
    }
    assert_eq!(accepted, [""; 0]);
    let long = json(r#"["\"", "18446744073709551617", 1e20, 0.1234567890123456]"#);
    assert_eq!(round_trip(&import("{}"), &long), Some(long));
}
