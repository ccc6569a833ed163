//! A seeded property: however a valid reply is damaged, `Ok` never holds another value.

use fastrand::Rng;
use serde_json::json;
use strictly::{DecodeOptions, RepairKind, parse, parse_with};
use strictly_tests::properties::hold;
use strictly_tests::{Medley, One};

use super::properties::replies;
use super::surroundings::NOTATIONS;

const GOOD_FRAMES: [&str; 5] = [
    "@",
    "```json\n@\n```",
    "Here it is:\r\n@\r\nThat is all.",
    "<answer>@</answer>",
    "\u{feff}@<|im_end|>",
];

const EXAMPLE_FRAMES: [&str; 6] = [
    "For example: @",
    "I refuse. It has the form @.",
    "<draft>@</draft>",
    "> @",
    "Template:\n```\n@\n```",
    "@ is one.",
];

fn framed(frames: &[&str], json: &str, random: &mut Rng) -> String {
    random.choice(frames).unwrap().replace('@', json)
}

#[test]
fn an_unescaped_quote_never_gives_a_part_of_the_string() {
    const PARTS: [&str; 14] = [
        "\"",
        "\"}",
        "\"}\n",
        "\"]\n",
        "}",
        "{",
        "[",
        "\n",
        " ",
        "word",
        ":",
        "```",
        "</answer>",
        "</think>",
    ];
    let mut random = Rng::with_seed(5);
    for _ in 0..10_000 {
        let text: String = (0..random.usize(1..7))
            .map(|_| random.choice(PARTS).unwrap())
            .collect();
        let object = framed(&GOOD_FRAMES, &format!(r#"{{"n":"{text}"}}"#), &mut random);
        assert!(
            parse::<One<String>>(&object)
                .ok()
                .is_none_or(|value| value.n == text),
            "{object}"
        );
        let list = framed(&GOOD_FRAMES, &format!(r#"["{text}"]"#), &mut random);
        // The damage can spell a good reply of two lists: a draft and the answer, or the answer twice.
        let is_draft_and_answer = text
            .rsplit_once("</think>")
            .is_some_and(|(_, rest)| rest.contains('['));
        if let Ok(decoded) = parse_with::<Vec<String>>(&list, &DecodeOptions::new()) {
            let is_repeat = decoded
                .repairs
                .iter()
                .any(|repair| repair.kind == RepairKind::RepeatedObject);
            assert!(
                is_draft_and_answer || is_repeat || decoded.value == [&*text],
                "{list}"
            );
        }
        let escaped = framed(&GOOD_FRAMES, &json!({"n": text}).to_string(), &mut random);
        assert_eq!(parse::<One<String>>(&escaped).expect(&escaped).n, text);
    }
}

#[test]
fn a_draft_an_example_or_a_cut_never_gives_another_value() {
    let mut random = Rng::with_seed(6);
    for pair in replies(24, &mut random).windows(2) {
        let [(json, value), (other, _)] = pair else {
            unreachable!()
        };
        for _ in 0..6 {
            let answer = framed(&GOOD_FRAMES, json, &mut random);
            let example = framed(&EXAMPLE_FRAMES, other, &mut random);
            let (opening, closing) = random.choice(NOTATIONS).unwrap();
            let reasoned = format!(
                "{opening}{}{closing}\n{}",
                other,
                answer.trim_start_matches('\u{feff}')
            );
            assert_eq!(parse::<Medley>(&reasoned).as_ref(), Ok(value), "{reasoned}");

            for reply in [
                reasoned,
                format!("{example}\n{answer}"),
                format!("{answer}\n{example}"),
            ] {
                hold::<Medley>(&reply, || random.usize(1..400));
                for end in [
                    reply.len(),
                    random.usize(..reply.len()),
                    random.usize(..reply.len()),
                ] {
                    let cut = &reply[..reply.floor_char_boundary(end)];
                    // A cut right after a leading object leaves a reply that says nothing else.
                    let says_other = cut.trim_end() == other;
                    assert!(
                        says_other
                            || parse::<Medley>(cut)
                                .ok()
                                .is_none_or(|found| found == *value),
                        "{cut}"
                    );
                }
            }
        }
    }
}
