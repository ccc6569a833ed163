//! Finding quotes in a source, beside rapidfuzz and at growing sizes. Every time includes folding the source.
//!
//! `PYTHON` names an interpreter that has rapidfuzz.

mod common;

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Instant;

use common::{median, shown};
use fastrand::Rng;
use serde::Deserialize;
use serde_json::json;
use strictly::{Cited, DecodeOptions, StructuredOutput, parse_with, structured_output};

#[structured_output]
#[derive(Deserialize)]
#[allow(dead_code)]
struct Line {
    /// What was bought.
    #[strictly(verbatim)]
    article: String,
    /// How many.
    #[strictly(verbatim)]
    count: u32,
}

/// Sentences from 5,000 made-up words, of which a few are very common.
fn prose(bytes: usize, random: &mut Rng) -> String {
    let words: Vec<String> = (0..5000)
        .map(|_| {
            (0..random.usize(2..9))
                .map(|_| random.lowercase())
                .collect()
        })
        .collect();
    let mut text = String::new();
    while text.len() < bytes {
        text += &words[5000_f64.powf(random.f64()) as usize - 1];
        text += [", ", ". ", ".\n"].get(random.usize(..24)).unwrap_or(&" ");
    }
    text
}

/// Quotes of three to ten words, evenly spread and in order.
fn quotes(text: &str, count: usize, random: &mut Rng) -> Vec<String> {
    let words = |index: usize| text[index * (text.len() / count)..].split(' ').skip(1);
    (0..count)
        .map(|index| {
            words(index)
                .take(random.usize(3..=10))
                .collect::<Vec<_>>()
                .join(" ")
        })
        .collect()
}

/// The median seconds to decode `items` against a fresh source.
fn seconds<T: StructuredOutput>(
    source: &str,
    items: Vec<serde_json::Value>,
    is_valid: bool,
    rounds: usize,
) -> f64 {
    let reply = json!({"value": items}).to_string();
    let round = |_| {
        let started = Instant::now();
        assert_eq!(
            parse_with::<Vec<T>>(&reply, &DecodeOptions::new().source(source)).is_ok(),
            is_valid
        );
        started.elapsed().as_secs_f64()
    };
    median((0..rounds).map(round).collect())
}

fn quoting(source: &str, quotes: &[String], is_valid: bool, rounds: usize) -> f64 {
    let items = quotes
        .iter()
        .map(|quote| json!({"quote": quote, "value": true}))
        .collect();
    seconds::<Cited<bool>>(source, items, is_valid, rounds)
}

fn rapidfuzz(source: &str, quotes: &[String]) -> Option<f64> {
    let mut python = Command::new(std::env::var_os("PYTHON")?);
    python
        .args(["-c", include_str!("source_rapidfuzz.py")])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut child = python.spawn().expect("PYTHON should name an interpreter");
    child
        .stdin
        .take()
        .unwrap()
        .write_all(json!([source, quotes]).to_string().as_bytes())
        .unwrap();
    Some(
        serde_json::from_slice(&child.wait_with_output().unwrap().stdout)
            .expect("rapidfuzz should be installed"),
    )
}

/// The seconds of each case, with one quote for every 1,000 bytes.
fn at_size(bytes: usize) -> Vec<(String, f64)> {
    let mut random = Rng::with_seed(2);
    let count = bytes / 1000;
    let text = prose(bytes, &mut random);
    let mut quotes = quotes(&text, count, &mut random);
    let mut cases = vec![(
        "Different quotes, in order".to_owned(),
        quoting(&text, &quotes, true, 5),
    )];
    random.shuffle(&mut quotes);
    cases.push(("Shuffled".into(), quoting(&text, &quotes, true, 5)));
    let invented: Vec<String> = quotes
        .iter()
        .map(|quote| format!("{quote} invented"))
        .collect();
    cases.push(("Invented".into(), quoting(&text, &invented, false, 5)));
    let repeated = format!("{} Acme Ltd ", &text[..990]).repeat(count);
    cases.push((
        "One string, repeated".into(),
        quoting(&repeated, &vec!["Acme Ltd".into(); count], true, 5),
    ));

    let lines: Vec<(String, u32)> = (0..count)
        .map(|_| (format!("Part-{}", random.uppercase()), random.u32(1..9)))
        .collect();
    let table: String = lines
        .iter()
        .map(|(article, count)| format!("{article} {count}\n{}\n", &text[..990]))
        .collect();
    let rows = lines
        .iter()
        .map(|(article, count)| json!({"article": article, "count": count}))
        .collect();
    cases.push((
        "Rows whose fields all repeat".into(),
        seconds::<Line>(&table, rows, true, 5),
    ));

    for (unit, is_valid) in [
        ("a", false),
        ("1", false),
        ("1,", true),
        ("\u{301}", false),
        ("北京", true),
    ] {
        let repeats = bytes / unit.len();
        let quotes = [unit.repeat(3), unit.repeat(repeats / 20)];
        cases.push((
            format!("Only {unit:?}, with a long quote"),
            quoting(&unit.repeat(repeats), &quotes, is_valid, 3),
        ));
    }
    cases
}

fn main() {
    let mut random = Rng::with_seed(1);
    let text = prose(100_000, &mut random);
    let quotes = quotes(&text, 100, &mut random);
    let ours = quoting(&text, &quotes, true, 51);
    println!("100 quotes in 100,000 characters: {}", shown(ours));
    match rapidfuzz(&text, &quotes) {
        Some(theirs) => println!(
            "rapidfuzz: {}, {:.0} times as long",
            shown(theirs),
            theirs / ours
        ),
        None => println!("Set PYTHON to compare with rapidfuzz."),
    }
    println!("\n| Case | 1 MB | 10 MB | Ratio |\n|---|---|---|---|");
    for ((name, small), (_, large)) in at_size(1_000_000).into_iter().zip(at_size(10_000_000)) {
        println!(
            "| {name} | {} | {} | {:.1} |",
            shown(small),
            shown(large),
            large / small
        );
    }
}
