//! How long it takes to score two long lists. Each time is of a whole evaluation, with its call to the fake router.

mod common;

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use serde_json::json;
use strictly::testing::{FakeRouter, Reply};
use strictly::{Comparison, structured_output};

#[structured_output]
#[derive(Clone, Deserialize, Serialize)]
struct Row {
    /// A field.
    name: String,
    /// A field.
    quantity: u32,
    /// A field.
    price: f64,
    /// A field.
    unit: u8,
    /// A field.
    tags: Vec<u8>,
}

fn distinct(number: u32, random: &mut Rng) -> Row {
    let (price, tags) = (
        f64::from(random.u32(..100_000)) / 100.0,
        vec![random.u8(..20), random.u8(..20)],
    );
    Row {
        name: format!("part {number}"),
        quantity: random.u32(..50),
        price,
        unit: random.u8(..3),
        tags,
    }
}

fn alike(_: u32, _: &mut Rng) -> Row {
    Row {
        name: "part".into(),
        quantity: 1,
        price: 1.0,
        unit: 0,
        tags: vec![1, 2],
    }
}

fn dearer(row: Row, _: &mut Rng) -> Row {
    Row {
        price: row.price + 0.25,
        ..row
    }
}

type Case = (
    &'static str,
    fn(u32, &mut Rng) -> Row,
    fn(Row, &mut Rng) -> Row,
    Comparison,
);

fn main() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let cases: [Case; 6] = [
        ("Shuffled", distinct, |row, _| row, Comparison::exact()),
        (
            "Every row differs a little",
            distinct,
            dearer,
            Comparison::exact(),
        ),
        (
            "The same, with a tolerance",
            distinct,
            dearer,
            Comparison::within(0.5),
        ),
        (
            "All alike, and all a little wrong",
            alike,
            dearer,
            Comparison::exact(),
        ),
        (
            "Unrelated rows",
            distinct,
            |_, random| distinct(u32::MAX, random),
            Comparison::exact(),
        ),
        // Every label prefers the same half of the answers, so the labels have to compete for them.
        (
            "Half are unrelated to all",
            alike,
            |row, random| {
                if random.bool() {
                    dearer(row, random)
                } else {
                    distinct(0, random)
                }
            },
            Comparison::exact(),
        ),
    ];
    println!("| Lists | Rows | Seconds | Right | Best pairing |\n|---|---|---|---|---|");
    for (name, make, change, comparison) in cases {
        for rows in [1_000, 2_000, 20_000] {
            let mut random = Rng::with_seed(1);
            let label: Vec<Row> = (0..rows).map(|number| make(number, &mut random)).collect();
            let mut answer: Vec<Row> = label
                .iter()
                .map(|row| change(row.clone(), &mut random))
                .collect();
            random.shuffle(&mut answer);
            let router = FakeRouter::replying([Reply::json(json!({"value": answer}))]);
            let mut found = (0, false);
            let [seconds] = common::race(
                3,
                [&mut || {
                    let evaluation = router
                        .client()
                        .evaluate([("rows", label.clone())])
                        .stream_on_wire(false);
                    let report = runtime
                        .block_on(
                            evaluation
                                .compare("[].price", comparison.clone())
                                .into_future(),
                        )
                        .unwrap();
                    let result = &report.models[0].examples[0];
                    assert_eq!(result.problem, None);
                    found = (result.score.right, !result.is_approximate);
                }],
            );
            println!(
                "| {name} | {rows} | {seconds:.2} | {} | {} |",
                found.0, found.1
            );
        }
    }
}
