//! The pairing of list items, against brute force and at its limits.

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use strictly::testing::Reply;
use strictly::{Comparison, structured_output};

use super::{counts, scripted};

#[structured_output]
#[derive(Clone, Deserialize, Serialize)]
struct Row {
    /// A field.
    a: Option<u8>,
    /// A field.
    b: Option<u8>,
    /// A field.
    lists: Vec<Vec<u8>>,
}

fn some<T>(random: &mut Rng, most: usize, mut make: impl FnMut(&mut Rng) -> T) -> Vec<T> {
    (0..random.usize(..=most)).map(|_| make(random)).collect()
}

fn rows(random: &mut Rng) -> Vec<Row> {
    let maybe = |random: &mut Rng| Some(random.u8(..5)).filter(|&number| number < 4);
    let lists =
        |random: &mut Rng| some(random, 2, |random| some(random, 3, |random| random.u8(..4)));
    some(random, 5, |random| Row {
        a: maybe(random),
        b: maybe(random),
        lists: lists(random),
    })
}

/// The most right leaves, and then the most wrong ones, that any pairing gives.
fn best(label: &Value, answer: &Value, tolerance: u64) -> [usize; 2] {
    let plus = |one: [usize; 2], other: [usize; 2]| [one[0] + other[0], one[1] + other[1]];
    match (label, answer) {
        (Value::Number(label), Value::Number(answer)) => {
            if label.as_u64().unwrap().abs_diff(answer.as_u64().unwrap()) <= tolerance {
                [1, 0]
            } else {
                [0, 1]
            }
        }
        (Value::Object(label), _) => label
            .iter()
            .map(|(key, value)| best(value, &answer[key], tolerance))
            .fold([0, 0], plus),
        (Value::Array(labels), Value::Array(answers)) => {
            let row = |label| {
                answers
                    .iter()
                    .map(|answer| best(label, answer, tolerance))
                    .collect()
            };
            best_of_table(&labels.iter().map(row).collect::<Vec<_>>(), 0)
        }
        _ => [0, 0],
    }
}

fn best_of_table(table: &[Vec<[usize; 2]>], taken: u32) -> [usize; 2] {
    let Some((first, rest)) = table.split_first() else {
        return [0, 0];
    };
    let paired = (0..first.len())
        .filter(|column| taken >> column & 1 == 0)
        .map(|column| {
            let [right, wrong] = best_of_table(rest, taken | 1 << column);
            [right + first[column][0], wrong + first[column][1]]
        });
    paired.fold(best_of_table(rest, taken), Ord::max)
}

fn leaves(value: &Value) -> usize {
    match value {
        Value::Array(items) => items.iter().map(leaves).sum(),
        Value::Object(members) => members.values().map(leaves).sum(),
        _ => usize::from(!value.is_null()),
    }
}

#[tokio::test]
async fn the_pairing_agrees_with_brute_force() {
    let mut random = Rng::with_seed(15);
    for tolerance in [0, 1] {
        let labels: Vec<Vec<Row>> = (0..300).map(|_| rows(&mut random)).collect();
        let answer = |label: &Vec<Row>| {
            let mut answer = rows(&mut random);
            // Equal rows take a short cut, which has to be as good as the long way.
            answer.extend(random.choice(label).cloned());
            random.shuffle(&mut answer);
            json!(answer)
        };
        let answers: Vec<Value> = labels.iter().map(answer).collect();
        let replies = answers.clone();
        let router = scripted(move |_, number| Reply::json(json!({"value": replies[number]})));
        let examples = labels
            .iter()
            .enumerate()
            .map(|(number, label)| (number.to_string(), label.clone()));
        let comparison = if tolerance == 0 {
            Comparison::exact()
        } else {
            Comparison::within(tolerance as f64)
        };
        let report = router
            .client()
            .evaluate::<Vec<Row>>(examples)
            .compare("", comparison)
            .await
            .unwrap();

        for (result, (label, answer)) in report.models[0]
            .examples
            .iter()
            .zip(labels.iter().zip(&answers))
        {
            let label = json!(label);
            let [right, wrong] = best(&label, answer, tolerance);
            let expected = [
                right,
                wrong,
                leaves(answer) - right - wrong,
                leaves(&label) - right - wrong,
            ];
            assert_eq!(
                (counts(result.score), result.is_approximate),
                (expected, false),
                "{label} against {answer}"
            );
        }
    }
}

#[tokio::test]
async fn past_the_limit_unequal_items_are_paired_in_order_and_the_report_says_so() {
    let label: Vec<[u32; 2]> = (0..2_001).map(|number| [number, 10_000 + number]).collect();
    let mut shuffled = label.clone();
    shuffled.reverse();
    shuffled[0][1] = 99_999;
    let all_changed: Vec<[u32; 2]> = label.iter().map(|row| [row[0], 99_999]).collect();
    let router = scripted(move |_, number| {
        Reply::json(json!({"value": ([&shuffled, &all_changed][number])}))
    });

    let report = router
        .client()
        .evaluate([("0", label.clone()), ("1", label)])
        .await
        .unwrap();
    let results: Vec<_> = report.models[0]
        .examples
        .iter()
        .map(|one| (counts(one.score), one.is_approximate))
        .collect();
    assert_eq!(
        results,
        [([4_001, 1, 0, 0], false), ([2_001, 2_001, 0, 0], true)]
    );
    assert!(report.to_string().contains("the score may be too low"));
}
