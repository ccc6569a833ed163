//! Seeded replies, and a stopwatch that interleaves contenders.

#![allow(dead_code, reason = "each benchmark uses a part")]

pub mod checked;
pub mod process;

use std::time::{Duration, Instant};

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use strictly::{Partial, StructuredOutput, structured_output};

pub const SIZES: [(&str, usize); 4] = [
    ("300 B", 300),
    ("10 KB", 10_000),
    ("100 KB", 100_000),
    ("1 MB", 1_000_000),
];

pub trait Workload:
    StructuredOutput + Serialize + PartialEq + std::fmt::Debug + Send + 'static
{
    /// A value of about `bytes` of JSON.
    fn sample(bytes: usize, random: &mut Rng) -> Self;
    /// Looks at the newest part, as a display would.
    fn glance(partial: Partial<'_, Self>) -> usize;
}

macro_rules! types {
    ($($(#[$attribute:meta])* $name:ident { $($(#[$rule:meta])* $field:ident: $type:ty),+ $(,)? })+) => {$(
        #[structured_output(targets(openai))]
        #[derive(Debug, PartialEq, Deserialize, Serialize)]
        #[serde(deny_unknown_fields)]
        pub struct $name { $(#[doc = "A field."] $(#[$rule])* pub $field: $type),+ }
    )+};
}

types! {
    Invoice { number: String, vendor: Vendor, payment: Payment, lines: Vec<Line> }
    Vendor { name: String, vat_id: Option<String> }
    Line {
        #[strictly(pattern = "^[A-Z]{3}-[0-9]{4}$")] sku: String,
        #[strictly(min_length = 1, max_length = 200)] description: String,
        #[strictly(minimum = 1, maximum = 10000)] quantity: u32,
        #[strictly(minimum = 0)] unit_price: f64,
        discount: Option<f64>,
        unit: Unit,
    }
    Series { name: String, readings: Vec<Reading> }
    Reading { at: u64, is_valid: bool, values: Vec<f64>, tags: Vec<String> }
    Ledger { payments: Vec<Payment> }
    Article { title: String, sections: Vec<Section> }
    Section { heading: String, body: String }
}

#[structured_output]
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    Piece,
    Hour,
    Kilogram,
}

#[structured_output]
#[derive(Debug, PartialEq, Deserialize, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Payment {
    Card {
        /// Digits.
        last4: String,
        /// Cents.
        amount: u32,
    },
    Transfer {
        /// Reference.
        reference: String,
        /// Cents.
        amount: u32,
    },
    Cash,
}

/// One word in forty needs an escape, and one is not ASCII.
fn words(count: usize, random: &mut Rng) -> String {
    let word = |random: &mut Rng| match random.u8(..40) {
        0 => random.choice(["\"so\"", "end.\n"]).unwrap().to_owned(),
        1 => "größe".to_owned(),
        _ => (0..random.usize(2..10))
            .map(|_| random.lowercase())
            .collect(),
    };
    (0..count)
        .map(|_| word(random))
        .collect::<Vec<_>>()
        .join(" ")
}

fn fill<T>(bytes: usize, each: usize, item: impl FnMut() -> T) -> Vec<T> {
    std::iter::repeat_with(item)
        .take((bytes.saturating_sub(100) / each).max(1))
        .collect()
}

fn payment(random: &mut Rng) -> Payment {
    match random.u8(..5) {
        0 => Payment::Cash,
        1 | 2 => Payment::Card {
            last4: random.u32(1000..9999).to_string(),
            amount: random.u32(..99_999),
        },
        _ => Payment::Transfer {
            reference: words(3, random),
            amount: random.u32(..99_999),
        },
    }
}

impl Workload for Invoice {
    fn sample(bytes: usize, random: &mut Rng) -> Self {
        let (vendor, payment) = (
            Vendor {
                name: words(2, random),
                vat_id: None,
            },
            payment(random),
        );
        let lines = fill(bytes, 130, || Line {
            sku: format!("{}XY-{}", random.uppercase(), random.u32(1000..9999)),
            description: words(random.usize(2..7), random),
            quantity: random.u32(1..200),
            unit_price: f64::from(random.u32(..99_999)) / 100.0,
            discount: (random.u8(..4) == 0).then_some(0.15),
            unit: random
                .choice([Unit::Piece, Unit::Hour, Unit::Kilogram])
                .unwrap(),
        });
        Self {
            number: "2030-0042".into(),
            vendor,
            payment,
            lines,
        }
    }

    #[inline]
    fn glance(partial: Partial<'_, Self>) -> usize {
        partial
            .fields()
            .lines
            .items()
            .last()
            .and_then(|line| line.fields().description.text())
            .map_or(0, str::len)
    }
}

impl Workload for Series {
    fn sample(bytes: usize, random: &mut Rng) -> Self {
        let readings = fill(bytes, 88, || Reading {
            at: random.u64(1_800_000_000..1_900_000_000),
            is_valid: random.bool(),
            values: (0..random.usize(2..7))
                .map(|_| f64::from(random.i32(-9_999..9_999)) / 100.0)
                .collect(),
            tags: (0..random.usize(..3)).map(|_| words(1, random)).collect(),
        });
        Self {
            name: words(2, random),
            readings,
        }
    }

    #[inline]
    fn glance(partial: Partial<'_, Self>) -> usize {
        partial
            .fields()
            .readings
            .items()
            .last()
            .map_or(0, |reading| reading.fields().values.items().len())
    }
}

impl Workload for Ledger {
    fn sample(bytes: usize, random: &mut Rng) -> Self {
        Self {
            payments: fill(bytes, 50, || payment(random)),
        }
    }

    #[inline]
    fn glance(partial: Partial<'_, Self>) -> usize {
        let last = partial.fields().payments.items().last();
        last.and_then(|payment| payment.fields().Transfer?.reference.text())
            .map_or(0, str::len)
    }
}

impl Workload for Article {
    fn sample(bytes: usize, random: &mut Rng) -> Self {
        let length = bytes.min(3_000);
        let sections = fill(bytes + 100, length, || Section {
            heading: words(3, random),
            body: words((length - 90) * 2 / 13, random),
        });
        Self {
            title: words(4, random),
            sections,
        }
    }

    #[inline]
    fn glance(partial: Partial<'_, Self>) -> usize {
        partial
            .fields()
            .sections
            .items()
            .last()
            .and_then(|section| section.fields().body.text())
            .map_or(0, str::len)
    }
}

/// JSON in which each object has its keys in an order of its own.
pub fn shuffled(value: &Value, random: &mut Rng) -> String {
    match value {
        Value::Object(fields) => {
            let mut entries: Vec<_> = fields
                .iter()
                .map(|(key, value)| format!("{key:?}:{}", shuffled(value, random)))
                .collect();
            random.shuffle(&mut entries);
            format!("{{{}}}", entries.join(","))
        }
        Value::Array(items) => {
            format!(
                "[{}]",
                items
                    .iter()
                    .map(|item| shuffled(item, random))
                    .collect::<Vec<_>>()
                    .join(",")
            )
        }
        scalar => scalar.to_string(),
    }
}

pub fn pieces(mut text: &str, size: usize) -> Vec<&str> {
    std::iter::from_fn(|| {
        let piece;
        (piece, text) = text.split_at(text.ceil_char_boundary(size));
        (!piece.is_empty()).then_some(piece)
    })
    .collect()
}

/// The median seconds of each contender, over rounds in which they take turns.
pub fn race<const N: usize>(rounds: usize, mut contenders: [&mut dyn FnMut(); N]) -> [f64; N] {
    let mut times = [(); N].map(|()| Vec::new());
    for _ in 0..rounds {
        for (contender, times) in contenders.iter_mut().zip(&mut times) {
            let started = Instant::now();
            contender();
            let repeats =
                (Duration::from_millis(3).as_nanos() / started.elapsed().as_nanos().max(1)).max(1);
            let started = Instant::now();
            (0..repeats).for_each(|_| contender());
            times.push(started.elapsed().as_secs_f64() / repeats as f64);
        }
    }
    times.map(median)
}

pub fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

pub fn shown(seconds: f64) -> String {
    format!("{:.1?}", Duration::from_secs_f64(seconds))
}
