//! Spans that people labelled: LitBank's entities (Bamman and colleagues, CC BY 4.0) and XQuAD's answers
//! (Artetxe, Ruder and Yogatama, CC BY-SA 4.0). They are read from the folder in `STRICTLY_OUTSIDE_FILES`.

use std::collections::BTreeMap;
use std::ops::Range;

use fastrand::Rng;
use serde::Deserialize;
use strictly::DecodeOptions;
use unicode_normalization::UnicodeNormalization;

use super::quote_spans;

#[derive(Deserialize)]
struct Document {
    set: String,
    text: String,
    /// They count code points.
    spans: Vec<[usize; 2]>,
}

impl Document {
    fn all() -> Vec<Self> {
        let lines =
            std::fs::read_to_string(crate::recordings::folder().join("data/spans.jsonl")).unwrap();
        lines
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    fn byte_spans(&self) -> Vec<Range<usize>> {
        let offsets: Vec<usize> = self
            .text
            .char_indices()
            .map(|(at, _)| at)
            .chain([self.text.len()])
            .collect();
        self.spans
            .iter()
            .map(|&[start, end]| offsets[start]..offsets[end])
            .collect()
    }

    fn quotes(&self) -> Vec<&str> {
        self.byte_spans()
            .into_iter()
            .map(|span| &self.text[span])
            .collect()
    }
}

fn is_found(options: &DecodeOptions, quote: &str) -> bool {
    quote_spans(options, &[quote]).is_some()
}

fn share(name: &str, hits: usize, total: usize) -> f64 {
    let share = hits as f64 / total as f64;
    println!("{name}: {hits} of {total} ({:.2}%)", share * 100.0);
    share
}

#[test]
#[ignore = "needs STRICTLY_OUTSIDE_FILES"]
fn quotes_in_order_get_their_labelled_spans() {
    let mut sets = BTreeMap::<String, Vec<bool>>::new();
    for document in Document::all() {
        let options = DecodeOptions::new().source(&document.text);
        let labelled = document.byte_spans().into_iter();
        let (found, refused): (Vec<_>, Vec<_>) =
            labelled.partition(|span| is_found(&options, &document.text[span.clone()]));
        let quotes: Vec<&str> = found
            .iter()
            .map(|span| &document.text[span.clone()])
            .collect();
        let placed = quote_spans(&options, &quotes).unwrap();
        let are_exact = placed
            .iter()
            .zip(&found)
            .map(|(placed, labelled)| placed == labelled);
        sets.entry(document.set)
            .or_default()
            .extend(are_exact.chain(refused.iter().map(|_| false)));
    }
    for (set, are_exact) in sets {
        let share = share(
            &set,
            are_exact.iter().filter(|&&is_exact| is_exact).count(),
            are_exact.len(),
        );
        assert!(share >= if set == "litbank" { 0.99 } else { 0.96 });
    }
}

fn each_word(text: &str, mut change: impl FnMut(&str) -> String) -> String {
    text.split(' ')
        .map(&mut change)
        .collect::<Vec<_>>()
        .join(" ")
}

fn respelled(text: &str, way: &str, random: &mut Rng) -> String {
    let is_plain =
        |word: &str| word.len() > 5 && word.bytes().all(|byte| byte.is_ascii_alphabetic());
    let widened = |c: char| {
        if c.is_ascii_graphic() {
            char::from_u32(c as u32 + 0xFEE0).unwrap()
        } else {
            c
        }
    };
    match way {
        "spaces" => text
            .split(' ')
            .flat_map(|word| {
                [
                    word,
                    random.choice([" ", "  ", "\r\n", "\t", "\u{A0}"]).unwrap(),
                ]
            })
            .collect(),
        "hyphenated" => each_word(text, |word| {
            if is_plain(word) {
                format!("{}-\n{}", &word[..3], &word[3..])
            } else {
                word.into()
            }
        }),
        "emphasis" => each_word(text, |word| {
            if random.u8(..4) == 0 {
                format!("**{word}**")
            } else {
                word.into()
            }
        }),
        "typeset" => text
            .replace("--", "—")
            .replace('-', "‐")
            .replace('\'', "’")
            .replace('"', "”")
            .replace("fi", "ﬁ"),
        "punctuation" => text
            .replace(" ,", ",")
            .replace(" .", ".")
            .replace(" 's", "'s"),
        "invisible" => text
            .chars()
            .flat_map(|c| [Some(c), (random.u8(..9) == 0).then_some('\u{200B}')])
            .flatten()
            .collect(),
        "upper case" => text.to_uppercase(),
        "decomposed" => text.nfd().collect(),
        "full width" => text.chars().map(widened).collect(),
        _ => unreachable!(),
    }
}

#[test]
#[ignore = "needs STRICTLY_OUTSIDE_FILES"]
fn quotes_are_found_in_a_respelled_source() {
    let documents = Document::all();
    let mut random = Rng::with_seed(1);
    for way in [
        "spaces",
        "hyphenated",
        "emphasis",
        "typeset",
        "punctuation",
        "invisible",
        "upper case",
        "decomposed",
        "full width",
    ] {
        let mut are_found = Vec::new();
        for document in &documents {
            let options = DecodeOptions::new().source(&respelled(&document.text, way, &mut random));
            are_found.extend(
                document
                    .quotes()
                    .into_iter()
                    .map(|quote| is_found(&options, quote)),
            );
        }
        assert!(
            share(
                way,
                are_found.iter().filter(|&&is_found| is_found).count(),
                are_found.len()
            ) >= 0.99
        );
    }
}

/// The quote with a word changed, added or left out, with a digit changed or added, and with a sign added.
fn falsified(quote: &str) -> Vec<String> {
    let mut quotes = Vec::new();
    if let [first, second, rest] = quote.splitn(3, ' ').collect::<Vec<_>>()[..]
        && second.chars().all(char::is_alphanumeric)
    {
        quotes.extend(
            ["other ", "… ", "", &format!("not {second} ")]
                .map(|middle| format!("{first} {middle}{rest}")),
        );
    }
    if let Some(at) = quote.find(|character: char| character.is_ascii_digit()) {
        let (before, after) = quote.split_at(at);
        let other = (after.as_bytes()[0] - b'0' + 1) % 10;
        quotes.extend([
            format!("{before}{other}{}", &after[1..]),
            format!("{before}1{after}"),
            format!("{before} -{after}"),
        ]);
    }
    quotes
}

#[test]
#[ignore = "needs STRICTLY_OUTSIDE_FILES"]
fn no_quote_with_a_changed_word_digit_or_sign_is_found() {
    let mut count = 0;
    for document in Document::all() {
        let options = DecodeOptions::new().source(&document.text);
        let squeezed = |text: &str| text.to_lowercase().replace(char::is_whitespace, "");
        let source = squeezed(&document.text);
        // A change may by chance give words that stand elsewhere in the source.
        let quotes = document
            .quotes()
            .into_iter()
            .flat_map(falsified)
            .filter(|quote| !source.contains(&squeezed(quote)));
        for quote in quotes {
            assert!(!is_found(&options, &quote), "{quote}");
            count += 1;
        }
    }
    println!("none of {count} changed quotes was found");
    assert!(count > 1000);
}
