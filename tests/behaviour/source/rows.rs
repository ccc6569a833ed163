//! Rows whose words repeat, with uneven filler between their fields.

use std::ops::Range;

use fastrand::Rng;
use serde::Deserialize;
use serde_json::{Value, json};
use strictly::{DecodeOptions, structured_output};

use super::spans;

#[structured_output]
#[derive(Deserialize)]
#[allow(dead_code)]
struct Payment {
    /// Who is paid.
    #[strictly(verbatim)]
    name: String,
    /// How much.
    #[strictly(verbatim)]
    sum: u64,
}

#[derive(Default)]
struct Ledger {
    text: String,
    rows: Vec<Value>,
    /// The name and the sum of each row.
    spans: Vec<Range<usize>>,
}

impl Ledger {
    fn new(random: &mut Rng) -> Self {
        let mut ledger = Self::default();
        let separator = random.choice([". ", "\n", "\r\n", " "]).unwrap();
        // The share of rows that have the sum first: none, half or all.
        let halves_reversed = random.u8(..3);
        let kinds = random.usize(1..=3);
        for _ in 0..random.usize(2..30) {
            let name = ["Ann", "Bob", "Zoë"][random.usize(..kinds)];
            let sum = random.usize(1..=kinds);
            let is_reversed = random.u8(..2) < halves_reversed;
            let mut words = [name.to_owned(), sum.to_string()];
            words.rotate_left(usize::from(is_reversed));
            let mut spans = words.map(|word| {
                ledger.text += &"blah ".repeat(random.choice([1, 1, 4, 12, 70]).unwrap());
                let start = ledger.text.len();
                ledger.text += &format!("{word} ");
                start..start + word.len()
            });
            spans.rotate_left(usize::from(is_reversed));
            ledger.text += &format!("end{separator}");
            ledger.rows.push(json!({"name": name, "sum": sum}));
            ledger.spans.extend(spans);
        }
        ledger
    }

    fn placed(&self) -> Vec<Range<usize>> {
        let reply = json!({"value": self.rows}).to_string();
        spans::<Vec<Payment>>(&DecodeOptions::new().source(&self.text), &reply).unwrap()
    }
}

#[test]
fn a_complete_list_gets_exactly_its_own_places() {
    for seed in 0..300 {
        let ledger = Ledger::new(&mut Rng::with_seed(seed));
        assert_eq!(ledger.placed(), ledger.spans, "seed {seed}");
    }
}

#[test]
fn a_list_that_leaves_rows_out_still_follows_the_source() {
    for seed in 0..300 {
        let mut random = Rng::with_seed(seed);
        let mut ledger = Ledger::new(&mut random);
        ledger.rows.retain(|_| random.u8(..4) > 0);
        let placed = ledger.placed();
        let rows: Vec<_> = placed
            .chunks(2)
            .map(|row| row[0].start.min(row[1].start)..row[0].end.max(row[1].end))
            .collect();
        assert!(
            rows.is_sorted_by(|first, second| first.end <= second.start),
            "seed {seed}: {rows:?}"
        );
    }
}
