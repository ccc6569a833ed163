//! Imported schemas: their memory, and `parse` against serde_json followed by the `jsonschema` crate.

mod common;

use std::hint::black_box;
use std::time::Instant;

use common::process::peak_megabytes;
use common::{Article, Invoice, Ledger, SIZES, Series, Workload, race, shown};
use fastrand::Rng;
use serde_json::{Value, json};
use strictly::OutputSchema;

/// No two customers share a key, a label or a pattern. `dependentRequired` needs the importer's own validator.
fn make_use_and_drop(customer: usize) {
    let key = format!("field_{customer}");
    let original = json!({
        "properties": {
            &key: {"type": "string", "pattern": format!("^C{customer}-[0-9]+$")},
            "tier": {"enum": ["free", format!("plan {customer}")]},
            "seats": {"type": "integer", "minimum": 1},
        },
        "dependentRequired": {"seats": ["tier"]},
    });
    let value = json!({key: format!("C{customer}-7"), "tier": "free", "seats": 3});
    let schema = OutputSchema::from_json(&original.to_string()).unwrap();
    assert_eq!(schema.parse(&value.to_string()).unwrap(), value);
}

fn memory() {
    println!("| Schemas made, used and dropped | Peak memory | Time for each |\n|---|---|---|");
    let started = Instant::now();
    for count in 1..=100_000 {
        make_use_and_drop(count);
        if [1_000, 10_000, 100_000].contains(&count) {
            let each = shown(started.elapsed().as_secs_f64() / count as f64);
            println!("| {count} | {:.1} MB | {each} |", peak_megabytes());
        }
    }
}

fn parsing<T: Workload>(name: &str) {
    let schema = OutputSchema::from_json(T::SCHEMA).unwrap();
    let validator = jsonschema::validator_for(&serde_json::from_str(T::SCHEMA).unwrap()).unwrap();
    let cells = SIZES.map(|(_, bytes)| {
        let reply = serde_json::to_string(&T::sample(bytes, &mut Rng::with_seed(777))).unwrap();
        let plain = || serde_json::from_str::<Value>(black_box(&reply)).unwrap();
        assert_eq!(schema.parse(&reply).unwrap(), plain());
        let [ours, validated, unvalidated] = race(
            21,
            [
                &mut || drop(black_box(schema.parse(black_box(&reply)).unwrap())),
                &mut || assert!(validator.is_valid(&plain())),
                &mut || drop(black_box(plain())),
            ],
        );
        format!("{:.2} ({:.2})", validated / ours, unvalidated / ours)
    });
    println!("| {name} | {} |", cells.join(" | "));
}

fn main() {
    memory();
    println!("\nTimes as fast as serde_json with jsonschema (and as serde_json alone)\n");
    println!(
        "| Reply | {} |\n|---|---|---|---|---|",
        SIZES.map(|(name, _)| name).join(" | ")
    );
    parsing::<Invoice>("Invoice");
    parsing::<Series>("Numbers");
    parsing::<Ledger>("Tagged unions");
    parsing::<Article>("Long text");
}
