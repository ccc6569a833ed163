//! What may stand around the answer. Each reply goes through `parse`, a `Decoder` and a call.

use std::fmt::Debug;
use std::time::Duration;

use serde::Deserialize;
use strictly::DecodeErrorKind::{self, *};
use strictly::testing::{FakeRouter, Reply};
use strictly::{
    DecodeOptions, Decoder, Mode, RepairKind, StructuredOutput, parse, parse_with,
    structured_output,
};
use strictly_tests::properties::hold;
use strictly_tests::{One, Shipment};

#[structured_output]
#[derive(Debug, PartialEq, Deserialize)]
struct Ship {
    /// The tracking number.
    tracking: String,
    /// Days until it arrives.
    #[serde(alias = "wait_days")]
    eta: Option<u8>,
}

pub const NOTATIONS: [(&str, &str); 9] = [
    ("<think>", "</think>"),
    ("<Thinking>", "</THINKING>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|channel>thought\n", "<channel|>"),
    (
        "<|channel|>analysis<|message|>",
        "<|end|><|start|>assistant<|channel|>final<|message|>",
    ),
];

/// The verdict, which must be the same by every way in.
async fn verdict<T: StructuredOutput + PartialEq + Debug>(
    reply: &str,
) -> Result<T, DecodeErrorKind> {
    let is_long = reply.len() > 4_000;
    let size = if is_long { 997 } else { 1 };
    hold::<T>(reply, || size);
    let parsed = parse::<T>(reply);
    let sent = Reply::text(reply).paced(size + 2, Duration::ZERO);
    for (sent, mode) in [
        (sent.clone(), Mode::JsonSchema),
        (sent.clone(), Mode::Tool),
        (sent.without_tool_call(), Mode::Tool),
    ] {
        let router = FakeRouter::replying([sent]);
        let called = router
            .client()
            .extract::<T>("input")
            .mode(mode)
            .max_attempts(1)
            .await;
        let expected = parsed.as_ref().map_err(|error| error.kind().into());
        assert_eq!(
            called.as_ref().map_err(strictly::Error::kind),
            expected,
            "{mode:?}: {reply:.200}"
        );
    }
    parsed.map_err(|error| error.kind())
}

/// Puts the answer in place of `@`, and a draft in place of `§`.
fn filled(frame: &str) -> String {
    frame
        .replace('@', r#"{"tracking":"A","eta":2}"#)
        .replace('§', r#"{"tracking":"X","eta":1}"#)
}

async fn accepts(frames: &[&str]) {
    for frame in frames {
        assert_eq!(
            verdict(&filled(frame)).await,
            Ok(Ship {
                tracking: "A".into(),
                eta: Some(2)
            }),
            "{frame:.200}"
        );
    }
}

async fn refuses<T: StructuredOutput + PartialEq + Debug>(frames: &[&str]) {
    for frame in frames {
        assert!(verdict::<T>(&filled(frame)).await.is_err(), "{frame:.200}");
    }
}

#[tokio::test]
async fn a_lead_in_a_fence_or_an_answer_tag_may_come_first() {
    accepts(&[
        "Here is the JSON:\n@",
        "Sure! Here is the result:\r\n\r\n```JSON\r\n@\r\n```\r\n",
        "\u{feff}Certainly.\n\nHere's the data in the requested format: @",
        "**Answer:**\n~~~\n@\n~~~",
        "Here is the data from the sample: @",
        "Based on the document, here is the JSON (no ETA is given):\n@",
        "Based on your example, here's the result, with no extra text: @",
        "Here is the JSON for the parcel that was sent earlier: @",
        "Here is the JSON as you'd like it: @",
        "Final answer: @",
        "## Result:\n```json @```",
        "Here is Dr. Lee's 2.5 kg parcel from Acme Inc. as of 10:30, per notes.txt [1]:\n@",
        "好的！以下是结果：\n@",
        "`@`",
        "    @",
        "```json\n@",
        "@\n```",
        "<answer>\n```json\n@\n```\n</answer>",
        "<JSON>@</JSON>",
        "<tool_call>@</tool_call><tool_call>@</tool_call>",
        "@</answer>",
        "@<|im_end|>\n<|endoftext|>",
        "<|channel|>final <|constrain|>json<|message|>@<|return|>",
    ])
    .await;
}

#[tokio::test]
async fn an_object_in_prose_or_unknown_markup_is_no_answer() {
    refuses::<String>(&[r#"I refuse. An answer would look like {"value":"ABC"}."#]).await;
    refuses::<Ship>(&[
        "The note is blank. Here is the JSON:\n§",
        "The note is blank\nJSON:\n§",
        "It was sent to Acme Inc. Here it is: §",
        "备注是空的。结果：§",
        "**It is blank.** JSON: §",
        "## Result\n§",
        "The answer is §",
        "For example:\n```json\n§\n```",
        "A valid answer would be: §",
        "I can’t find a shipment, so here is the JSON: §",
        "**Draft:** §",
        "The expected format is: §",
        "Zum Beispiel: §",
        "例如：§",
        "The user wrote: §",
        "Reasoning: §",
        "Your last reply was: §",
        "User: §",
        "Option 1: §",
        "**Option B:** §",
        "My analysis: §",
        "Here is a sample: §",
        "Here is the JSON (not real): §",
        "Here is the JSON, as in the example: §",
        "There is no parcel, so here is the JSON: §",
        "> §",
        "Here:\n> §",
        "Here: \"§\"",
        "~~§~~",
        "<draft>§</draft>",
        "<plan>Answer: §",
        "[PLAN]Answer: §",
        "<!-- JSON: § -->",
        "```thinking\n§\n```",
        "<|channel|>commentary<|message|>§<|end|>",
    ])
    .await;
}

#[tokio::test]
async fn an_explanation_may_follow_on_later_lines() {
    accepts(&[
        "@\nThe note says \"two days\" [1], for a 5\" pipe.",
        "```json\n@\n```\r\n\r\n- **tracking**: the number on the label\n- `eta`: 2\n\nAnything else?<|eot_id|>",
        "@\nIt is \\frac{4}{2}, see [the note](a) and <b>this</b>.",
        "@\nSo the answer is @.",
        "@\nFinal answer:\n@",
        "@\nWait times may vary.",
        "@\nActually delivered parcels are marked separately.",
        "@\n- **tracking**: Taken from the header\n- **eta**: Stated",
        "@\n- tracking: Given\n- eta: Explicit",
        "@\nThe eta is 2 days, and the tracking is correct. It is made up of one letter.",
        "@\n```json\n@\n```",
        "<answer>@</answer>\nThat is all.",
    ])
    .await;
}

#[tokio::test]
async fn the_first_half_of_a_broken_object_is_no_answer() {
    refuses::<String>(&[
        r#"{"value":"printf("}");"}"#,
        "{\"value\":\"printf(\"}\n\");\"}",
        "{\"value\":\"printf(\"}\n\");",
        "{\"value\":\"if c == \"}\n{ stop\"}",
        "```json\n{\"value\":\"a\"}\nb\n```",
    ])
    .await;
    refuses::<Ship>(&[
        r#"{"tracking":"a 5"} pipe","eta":1}"#,
        "{\"tracking\":\"a\"}\n, 1",
        "§\n\"more\": 1",
    ])
    .await;
}

#[tokio::test]
async fn an_object_that_is_enclosed_or_taken_back_is_no_answer() {
    refuses::<Ship>(&[
        "§ is what I would say.",
        "§\n</draft>\nThere is no shipment.",
        "§\n[/PLAN]",
        "§\n<|end_of_plan|>",
        "§\n```\nThere is no shipment.",
        "```json\n§\nThere is no shipment.",
        "<answer>§\nThere is no shipment.",
        "Here:\n\n    §\n\nThere is no shipment.",
        "§\nRather: @",
        "§\nRather {'tracking': 'A'}",
        "§\nRather {tracking: A}",
        "§\nRather:\ntracking: A\neta: 2",
        "§\nRather Ship(tracking='A', eta=2)",
        "§\n<eta>2</eta>",
        "§\nWait, there is no shipment.",
        "§\nThis is just an example.",
        "§\nHere is the corrected version:",
        "§\n**Revised:**\n",
        "§\nFinal answer:<|im_end|>",
        "§\nI'm sorry, but I can't assist with that.",
        "§\nThe eta should be 5, not 3.",
        "§\nThe tracking should be B.",
        "§\nThe eta is 5 days.",
        "§\nNote: I made these values up.",
        "§\nActually it has no number.",
        "§\nwait_days: 5",
        "§\neta: five",
        "§<think>No.</think>@",
        "§\n<think>Or",
    ])
    .await;
}

#[test]
fn a_number_after_the_object_is_read_whole() {
    for (said, meant, other) in [
        ("3,000", 3000.0, 3.0),
        ("3 000 kg", 3000.0, 3.0),
        ("1,234,567.5", 1_234_567.5, 1.0),
        ("1.250,50", 1250.5, 1.25),
        ("2,5", 2.5, 2.0),
        ("3, as stated", 3.0, 30.0),
    ] {
        let read = |value: f64| {
            parse::<One<f64>>(&format!("{{\"n\":{value}}}\n- n: {said}"))
                .map_err(|error| error.kind())
        };
        assert_eq!(
            (read(meant), read(other)),
            (Ok(One { n: meant }), Err(Conflicting)),
            "{said}"
        );
    }
}

#[tokio::test]
async fn a_draft_in_any_notation_gives_way_to_the_answer() {
    for (opening, closing) in NOTATIONS {
        accepts(&[
            &format!("{opening}Maybe §? No.{closing}@"),
            &format!("Maybe §? No.\n{closing}\n\nHere it is:\n@"),
            &format!("{opening}§{closing}\n<scratchpad>§</scratchpad>\n@"),
            &format!("{opening}Others end with </scratchpad>\n§\n{closing}@"),
            &format!("Others begin with <scratchpad> and §{closing}@"),
            &format!(r#"{opening}{{"tracking":"{closing}"}}, no.{closing}@"#),
        ])
        .await;
        refuses::<Ship>(&[
            &format!(
                r#"{opening}Maybe {{"tracking":"X","eta":1}}? No.{closing}There is no shipment."#
            ),
            &format!("{opening}§"),
            &format!("§{closing}"),
            &format!("{opening}</scratchpad>§"),
            &format!("{opening}I end with {closing} and then write: §"),
        ])
        .await;
        let text = format!("{closing} and {opening}");
        assert_eq!(
            verdict(&serde_json::json!({"value": text}).to_string()).await,
            Ok(text)
        );
    }
}

#[test]
fn a_known_draft_is_never_shown() {
    for start in ["[THINK]§", "For example: §", "<draft>§", "No shipment. §"] {
        let mut decoder = Decoder::<Ship>::new();
        decoder.push(&filled(start)).unwrap();
        assert!(!decoder.partial().is_started(), "{start}");
    }
}

#[tokio::test]
async fn an_option_is_not_none_if_the_text_around_speaks_of_it() {
    for reply in [
        "{\"tracking\":\"A\"}\nThe ETA is three days.",
        "{\"tracking\":\"A\"}\n<parameter name=\"eta\">3</parameter>",
        "With an eta of 3: {\"tracking\":\"A\"}",
        "{\"tracking\":\"A\"}\n到货eta是3天",
        "{\"tracking\":\"A\"}\nIt has some wait days.",
        "{\"tracking\":\"A\"}\n(Other fields are left out for brevity.)",
    ] {
        assert_eq!(verdict::<Ship>(reply).await, Err(WrongValues), "{reply}");
    }
    for reply in [
        "{\"tracking\":\"A\"}\nSee the details.",
        "<think>No eta.</think>{\"tracking\":\"A\"}",
    ] {
        assert_eq!(
            verdict(reply).await,
            Ok(Ship {
                tracking: "A".into(),
                eta: None
            })
        );
    }
    // The omission comes after the record of repairs is full.
    let rows = r#"{"tracking_number":"1","carrier":"","eta_days":"1"},"#.repeat(150);
    let reply = format!(r#"{{"value":[{rows}{{"tracking_number":"1","carrier":""}}]}}"#);
    assert_eq!(
        verdict::<Vec<Shipment>>(&(reply + "\nIts etaDays is 3.")).await,
        Err(WrongValues)
    );
}

#[tokio::test]
async fn a_bare_list_of_anything_but_numbers_is_the_root() {
    #[structured_output]
    #[derive(Debug, PartialEq, Deserialize)]
    struct Cities(Vec<String>);

    let oslo = || vec!["Oslo".to_owned()];
    for reply in [
        r#"["Oslo"]"#,
        "From [the note] and [1]:\n```json\n[\n  \"Oslo\"\n]\n```\n",
        r#"[THINK]["Lima"][/THINK]["Oslo"]"#,
        r#"["Oslo"] {"value":["Oslo"]}"#,
    ] {
        assert_eq!(verdict(reply).await, Ok(oslo()), "{reply}");
    }
    assert_eq!(verdict(r#"["Oslo"]"#).await, Ok(Some(Cities(oslo()))));
    assert_eq!(verdict(r#"[{"n":1}]"#).await, Ok(vec![One { n: 1 }]));
    assert_eq!(verdict("[true]").await, Ok(vec![true]));
    assert_eq!(
        verdict::<Vec<One<u8>>>(r#"[{"n":-1}]"#).await,
        Err(WrongValues)
    );
    let repairs = parse_with::<Vec<String>>(r#"["Oslo"]"#, &DecodeOptions::new())
        .unwrap()
        .repairs;
    assert_eq!(repairs[0].kind, RepairKind::BareList);

    refuses::<Vec<String>>(&[
        "[]",
        "[link]",
        r#"["Oslo""#,
        r#"["a["]"]"#,
        r#"["Oslo"] ["Lima"]"#,
        "[\"Oslo\"]\n[]",
        "[\"a\"]\n(list truncated, 40 more items omitted)",
        "[\"a\"]\n- b\n- c",
        "[\"a\"]\n\"b\"",
        "A partial list: [\"a\"]",
        "{\"value\":[\"a\"]}\n(40 more items omitted)",
        r#"It might be ["Oslo"]"#,
        r#"{"cities": oops ["Oslo"]"#,
    ])
    .await;
    refuses::<Vec<u8>>(&["[1]", r#"["1"]"#]).await;
    refuses::<Vec<Option<f64>>>(&["[null]"]).await;
    refuses::<One<Vec<String>>>(&[r#"["Oslo"]"#]).await;
}

#[tokio::test]
async fn a_long_draft_is_read_to_its_closing_mark_within_the_limit() {
    let thought = |bytes: usize| "Hm, so. ".repeat(bytes / 8);
    for start in ["{value: x}", r#"{"title":"x"}"#, "§ @", ""] {
        accepts(&[
            &format!("{start}{}</think>@", thought(2_800)),
            &format!("{start}{}</think>@", thought(127 << 10)),
        ])
        .await;
        refuses::<Ship>(&[&format!("{start}{}</think>@", thought(150 << 10))]).await;
    }
    accepts(&[&format!("<think>{}</think>@", thought(300 << 10))]).await;
    let long = filled(&format!("{}</think>@", thought(150 << 10)));
    assert!(
        parse::<Ship>(&long)
            .unwrap_err()
            .to_string()
            .contains("`max_prose`")
    );
    assert!(parse_with::<Ship>(&long, &DecodeOptions::new().max_prose(1 << 20)).is_ok());
}

#[test]
fn endless_text_that_is_no_answer_ends_at_the_limit() {
    for (start, kind) in [
        ("", NotJson),
        ("@\n", NotJson),
        ("{oops", NotJson),
        (r#"{"essay":""#, OtherSchema),
    ] {
        let mut decoder = Decoder::<Ship>::new();
        decoder.push(&filled(start)).unwrap();
        let error = (0..15_000)
            .find_map(|_| decoder.push("and so on ").err())
            .expect(start);
        assert_eq!((error.kind(), decoder.finish().unwrap_err()), (kind, error));
    }
}

#[test]
fn long_runs_around_the_object_finish() {
    let options = DecodeOptions::new().max_prose(usize::MAX);
    for run in [
        "<answer>",
        "<",
        "[ ",
        "a",
        "\"",
        "x=",
        "x='",
        "<a>",
        "`",
        ". ",
        "*:",
        "<think></think>",
        "x\n",
    ] {
        let run = run.repeat((1 << 16) / run.len());
        for reply in [
            format!("{run}{{\"n\":1}}"),
            format!("{{\"n\":1}}\nSo {run}"),
        ] {
            let decoded = parse_with::<One<u8>>(&reply, &options);
            assert!(decoded.is_err() || decoded.is_ok_and(|decoded| decoded.value.n == 1));
        }
    }
}
