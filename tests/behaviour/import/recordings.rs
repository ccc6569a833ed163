//! Public sets of real schemas, and the JSON Schema Test Suite, from the folder in `STRICTLY_OUTSIDE_FILES`.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;
use strictly::OutputSchema;

use super::{hold_replies, is_same, json, judge, round_trip};

#[derive(Deserialize)]
struct Real {
    set: String,
    name: String,
    schema: Box<RawValue>,
}

#[derive(Deserialize)]
struct Group {
    schema: Box<RawValue>,
    tests: Vec<Example>,
}

#[derive(Deserialize)]
struct Example {
    data: Value,
    valid: bool,
}

fn lines<T: DeserializeOwned>(name: &str) -> Vec<T> {
    let text =
        std::fs::read_to_string(crate::recordings::folder().join("data").join(name)).unwrap();
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// With `--nocapture` it prints each form that is sent, for other tools to check.
#[test]
#[ignore = "needs outside files"]
fn real_schemas_import_and_give_only_valid_values() {
    let all: Vec<Real> = lines("schemas.jsonl");
    for (set, least_percent) in [("mcp", 98), ("glaive", 95), ("github-easy", 75)] {
        let schemas: Vec<&Real> = all.iter().filter(|real| real.set == set).collect();
        let [mut imported, mut judged, mut accepted] = [0; 3];
        for Real {
            name,
            schema: original,
            ..
        } in &schemas
        {
            let result = OutputSchema::from_json(original.get());
            let Ok(schema) = result.inspect_err(|error| println!("refused {name}: {error}")) else {
                continue;
            };
            println!("sent {}", schema.schema());
            imported += 1;
            if let Some(judge) = judge(&json(original.get())) {
                judged += 1;
                accepted += hold_replies(original.get(), &schema, &judge, 100);
            }
        }
        println!(
            "{set}: {imported} of {} import; {judged} judged, on {accepted} accepted replies",
            schemas.len()
        );
        assert!(imported * 100 >= schemas.len() * least_percent && accepted > 10 * judged);
    }
}

#[test]
#[ignore = "needs outside files"]
fn the_suites_invalid_values_are_refused_and_valid_ones_are_unchanged() {
    let groups: Vec<Group> = lines("schema-suite.jsonl");
    let [mut imported, mut valid, mut returned] = [0; 3];
    for Group {
        schema: original,
        tests,
    } in &groups
    {
        let result = OutputSchema::from_json(original.get());
        let Ok(schema) = result.inspect_err(|error| println!("refused {original}: {error}")) else {
            continue;
        };
        println!("sent {}", schema.schema());
        imported += 1;
        for Example {
            data,
            valid: is_valid,
        } in tests
        {
            valid += usize::from(*is_valid);
            match round_trip(&schema, data) {
                Some(value) => {
                    assert!(
                        *is_valid && is_same(data, &value),
                        "{data} gave {value}\nschema: {original}"
                    );
                    returned += 1;
                }
                None if *is_valid => println!("narrowed {data} in {original}"),
                None => {}
            }
        }
        if let Some(judge) = judge(&json(original.get())) {
            hold_replies(original.get(), &schema, &judge, 100);
        }
    }
    println!(
        "suite: {imported} of {} groups import; {returned} of their {valid} valid values return",
        groups.len()
    );
    assert!(imported * 4 >= groups.len() * 3 && returned * 2 >= valid);
}
