//! `parse` and `Decoder` beside their peers, as ratios to one unvalidated `serde_json::from_str`.

mod common;

use std::hint::black_box;

use common::checked::Bookings;
use common::{Article, Invoice, Ledger, SIZES, Series, Workload, pieces, race, shown, shuffled};
use fastrand::Rng;
use serde_json::Value;
use strictly::{DecodeOptions, Decoder, parse, parse_with};

fn main() {
    let seed = std::env::var("SEED").map_or(1, |seed| seed.parse().expect("SEED is a number"));
    let peer = if cfg!(feature = "validator") {
        "jsonschema + serde"
    } else {
        "`Value` + serde"
    };
    println!(
        "| Reply | Size | serde_json | `parse` | sonic-rs | {peer} | `Decoder` | jsonmodem | jiter, re-parsing |"
    );
    println!("|---|---|---|---|---|---|---|---|---|");
    for layout in ["compact", "pretty", "shuffled"] {
        rows::<Invoice>("Invoice", layout, seed);
        rows::<Series>("Numbers", layout, seed);
        rows::<Ledger>("Tagged enums", layout, seed);
    }
    rows::<Article>("Long text", "compact", seed);
    rows::<Bookings>("Validators", "compact", seed);
    hostile_prose();
}

fn is_wanted(row: &str) -> bool {
    std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with('-'))
        .all(|filter| row.contains(&filter))
}

fn rows<T: Workload>(name: &str, layout: &str, seed: u64) {
    #[cfg(feature = "validator")]
    let validator = jsonschema::validator_for(&serde_json::from_str(T::SCHEMA).unwrap()).unwrap();
    for (size, bytes) in SIZES
        .into_iter()
        .filter(|(size, _)| is_wanted(&format!("{name} {layout} {size}")))
    {
        let mut random = Rng::with_seed(seed);
        let value = T::sample(bytes, &mut random);
        let reply = &*match layout {
            "compact" => serde_json::to_string(&value).unwrap(),
            "pretty" => serde_json::to_string_pretty(&value).unwrap(),
            _ => shuffled(&serde_json::to_value(&value).unwrap(), &mut random),
        };
        let pieces = pieces(reply, 4);
        assert_eq!(
            (parse::<T>(reply).as_ref(), &stream::<T>(&pieces)),
            (Ok(&value), &value)
        );

        // Re-parsing after every piece would take hours, so twenty evenly spaced prefixes stand for all.
        let prefixes: Vec<&[u8]> = (0..20)
            .map(|step| &reply.as_bytes()[..reply.len() * (2 * step + 1) / 40])
            .collect();
        let [plain, ours, sonic, validated, streamed, events, sampled] = race(
            15,
            [
                &mut || {
                    drop(black_box(
                        serde_json::from_str::<T>(black_box(reply)).unwrap(),
                    ))
                },
                &mut || drop(black_box(parse::<T>(black_box(reply)).unwrap())),
                &mut || {
                    drop(black_box(
                        sonic_rs::from_str::<T>(black_box(reply)).unwrap(),
                    ))
                },
                &mut || {
                    let value: Value = serde_json::from_str(black_box(reply)).unwrap();
                    #[cfg(feature = "validator")]
                    assert!(validator.is_valid(&value));
                    black_box(serde_json::from_value::<T>(value).unwrap());
                },
                &mut || drop(black_box(stream::<T>(&pieces))),
                &mut || {
                    let mut parser =
                        jsonmodem::StreamingParser::new(jsonmodem::ParserOptions::default());
                    for piece in &pieces {
                        parser.feed(piece);
                        parser
                            .by_ref()
                            .for_each(|event| drop(black_box(event.unwrap())));
                    }
                },
                &mut || {
                    for prefix in &prefixes {
                        black_box(
                            jiter::JsonValue::parse_with_config(
                                prefix,
                                false,
                                jiter::PartialMode::TrailingStrings,
                            )
                            .ok(),
                        );
                    }
                },
            ],
        );
        let reparsed = sampled / prefixes.len() as f64 * pieces.len() as f64;
        let [ours, sonic, validated, streamed, events, reparsed] =
            [ours, sonic, validated, streamed, events, reparsed].map(|time| time / plain);
        println!(
            "| {name}, {layout} | {size} | {} | {ours:.2} | {sonic:.2} | {validated:.2} | \
             {streamed:.1} | {events:.0} | {reparsed:.0} |",
            shown(plain)
        );
    }
}

fn stream<T: Workload>(pieces: &[&str]) -> T {
    let mut decoder = Decoder::<T>::new();
    for piece in pieces {
        decoder.push(piece).unwrap();
        black_box(T::glance(decoder.partial()));
    }
    decoder.finish().unwrap()
}

fn hostile_prose() {
    let options = DecodeOptions::new().max_prose(usize::MAX);
    println!("\n| Before the object | ns a byte at 1 MiB | at 16 MiB |\n|---|---|---|");
    for run in ["a { b ", "{", "{\"value\":1}</think>", "[ { ] "]
        .into_iter()
        .filter(|_| is_wanted("hostile"))
    {
        let [small, large] = [1 << 20, 16 << 20].map(|bytes: usize| {
            let reply = run.repeat((bytes - 20) / run.len()) + r#"{"value":1}"#;
            race(
                3,
                [&mut || drop(black_box(parse_with::<u8>(&reply, &options)))],
            )[0] * 1e9
                / bytes as f64
        });
        println!("| `{run}` | {small:.1} | {large:.1} |");
    }
}
