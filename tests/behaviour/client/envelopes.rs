//! Replies in every framing, and with the quirks that servers have.

use serde_json::{Value, json};
use strictly::ErrorKind::{self, *};
use strictly::Mode;
use strictly_tests::Shipment;

use crate::scripted::{Response, Server};
use crate::support::{GOOD, NOTE, PATIENCE};

const FRONT: &str = r#"{"tracking_number":"1","eta_days":3,"carrier":"U"#;
const BACK: &str = r#"PS"}"#;
const STOP: &str = r#"{"choices":[{"delta":{},"finish_reason":"stop"}]}"#;

fn delta(delta: Value) -> String {
    json!({"choices": [{"delta": delta}]}).to_string()
}

fn text(content: &str) -> String {
    delta(json!({"content": content}))
}

/// The carrier or the kind, which must be the same wherever the body is cut.
async fn carrier(response: Response, mode: Mode) -> Result<String, ErrorKind> {
    let server = Server::replying(
        (0..4)
            .map(|seed| response.clone().cut_at_random(seed))
            .chain([response.clone()]),
    );
    let client = server.plain().mode(mode).max_attempts(1).build().unwrap();
    let mut outcomes = Vec::new();
    for _ in 0..5 {
        let outcome = client.extract::<Shipment>(NOTE).await;
        outcomes.push(
            outcome
                .map(|shipment| shipment.carrier)
                .map_err(|error| error.kind()),
        );
    }
    outcomes.dedup();
    assert_eq!(outcomes.len(), 1, "{outcomes:?}");
    outcomes.remove(0)
}

async fn carrier_in_events(events: &[String], mode: Mode) -> Result<String, ErrorKind> {
    carrier(
        Response::events(events.iter().map(String::as_str).chain([STOP, "[DONE]"])),
        mode,
    )
    .await
}

#[tokio::test]
async fn every_framing_is_read_whatever_its_label() {
    let (front, back) = (text(FRONT), text(BACK));
    let whole =
        json!({"choices": [{"delta": {}, "message": {"content": GOOD}, "finish_reason": "stop"}]});
    let bodies = [
        format!("data: {front}\n\ndata: {back}\n\ndata: [DONE]"),
        format!("data: {front}\ndata:{back}\ndata: {STOP}\ndata: [DONE]\n"),
        format!("data: {front}\nevent: ping\ndata: {{}}\nevent: chunk\ndata: {back}\n{STOP}\n"),
        format!(": hi\n\ndata: {front}\n\n  data: {back}\n\ndata: : wait\n\ndata: {STOP}\n\n"),
        format!(
            "data: {front}\n\ndata: {{\ndata: {}\n\ndata: {STOP}\n\n",
            &back[1..]
        ),
        format!("{front}\n{back}\n{STOP}\n"),
        format!("{front}{back}{STOP}"),
        format!("[{front},\n{back},\n{STOP}]"),
        format!("\n \n{whole:#}\n"),
    ];
    for body in bodies {
        for (start, line_end) in [("", "\n"), ("\u{feff}", "\r\n"), ("", "\r")] {
            let body = start.to_owned() + &body.replace('\n', line_end);
            let response = Response::new(200)
                .header("content-type", "text/html")
                .body(&*body);
            assert_eq!(
                carrier(response, Mode::JsonSchema).await.as_deref(),
                Ok("UPS"),
                "{body:?}"
            );
        }
    }
}

#[tokio::test]
async fn an_error_is_found_in_every_framing_even_after_a_whole_object() {
    let error = json!({"error": {"code": 400, "message": "prompt is too long"}});
    let tails = [
        format!("\ndata: {error}\n\n"),
        format!("data: {error}\n"),
        format!("error: {}\n\n", error["error"]),
        "event: error\ndata: prompt is too long\n\n".to_owned(),
        "\ndata: Error: prompt is too long\n\n".to_owned(),
        format!("{error}\n"),
        format!("\n{error:#}\n"),
    ];
    for tail in tails {
        let response =
            Response::new(200).body(format!("data: {}\n{tail}data: [DONE]\n\n", text(GOOD)));
        assert_eq!(
            carrier(response, Mode::JsonSchema).await,
            Err(ContextTooLong),
            "{tail}"
        );
    }
}

#[tokio::test]
async fn a_part_that_cannot_be_read_fails_the_attempt() {
    let not_utf8 = Response::events([text(FRONT)])
        .body(&b"data: {\"choices\":[{\"delta\":{\"content\":\"\xFC\"}}]}\n\n"[..]);
    let not_utf8 = not_utf8.body(format!("data: {}\n\ndata: {STOP}\n\n", text(BACK)));
    assert_eq!(carrier(not_utf8, Mode::JsonSchema).await, Err(Garbled));
    let lone_half = text("@").replace('@', r"\ud83d");
    for part in [
        delta(json!({"content": 7})),
        delta(json!({"content": false})),
        lone_half,
        "{\"choi".into(),
    ] {
        assert_eq!(
            carrier_in_events(&[text(FRONT), part, text(BACK)], Mode::JsonSchema).await,
            Err(Garbled)
        );
    }
    let with_gap = format!(r#"[{},{{"choices":7}},{},{STOP}]"#, text(FRONT), text(BACK));
    assert_eq!(
        carrier(Response::json(200, with_gap), Mode::JsonSchema).await,
        Err(Connection)
    );
}

#[tokio::test]
async fn quirks_of_content_do_not_change_the_answer() {
    let other =
        json!({"choices": [{"index": 1, "delta": {"content": "X"}, "finish_reason": "length"}]})
            .to_string();
    let whole =
        |content: String| json!({"choices": [{"message": {"content": content}}]}).to_string();
    let no_error = json!({"error": {"code": 0, "message": ""}, "choices": []}).to_string();
    let cases = [
        (vec![text(FRONT), other, no_error, text(BACK)], Ok("UPS")),
        (
            vec![
                text(FRONT),
                text("@").replace('@', r"\ud83d"),
                text("@").replace('@', r"\ude00"),
                text(BACK),
            ],
            Ok("U😀PS"),
        ),
        (
            vec![
                text("Here:\n"),
                text(FRONT),
                text(BACK),
                whole(format!("Here:\n{FRONT}{BACK}")),
            ],
            Ok("UPS"),
        ),
        (
            vec![text(FRONT), whole(format!("{FRONT}{BACK}"))],
            Ok("UPS"),
        ),
        (
            vec![text(FRONT), text(BACK), text(&format!("{FRONT}{BACK}"))],
            Ok("UPS"),
        ),
        (
            vec![text(FRONT), text(BACK), whole(format!("{FRONT}X{BACK}"))],
            Err(Garbled),
        ),
    ];
    for (events, expected) in cases {
        assert_eq!(
            carrier_in_events(&events, Mode::JsonSchema).await,
            expected.map(str::to_owned),
            "{events:?}"
        );
    }
}

#[tokio::test]
async fn quirks_of_tool_calls_do_not_change_the_answer() {
    let call = |index: Value, id: Option<&str>, arguments: Value| {
        let function = json!({"name": id.map(|_| "Shipment"), "arguments": arguments});
        delta(json!({"tool_calls": [{"index": index, "id": id, "function": function}]}))
    };
    let first = |arguments: Value| call(json!(0), Some("a"), arguments);
    let more = |arguments: &str| call(json!(0), None, json!(arguments));
    let cases = [
        (vec![first(serde_json::from_str(GOOD).unwrap())], Ok("UPS")),
        (vec![first(json!({})), more(FRONT), more(BACK)], Ok("UPS")),
        (vec![first(json!("{ }")), more(GOOD), more("{}")], Ok("UPS")),
        (
            vec![first(json!(FRONT)), more("{}"), more(BACK)],
            Ok("U{}PS"),
        ),
        (
            vec![
                call(json!(null), Some("a"), json!(FRONT)),
                call(json!(null), None, json!(BACK)),
            ],
            Ok("UPS"),
        ),
        (
            vec![first(json!(FRONT)), call(json!(1), None, json!(BACK))],
            Ok("UPS"),
        ),
        (
            vec![first(json!(GOOD)), call(json!(0), Some("b"), json!(GOOD))],
            Ok("UPS"),
        ),
        (
            vec![
                first(json!(GOOD)),
                call(json!(0), Some("b"), json!(GOOD.replace("UPS", "DHL"))),
            ],
            Err(Garbled),
        ),
        (
            vec![first(json!(FRONT)), call(json!(1), Some("b"), json!(BACK))],
            Err(Garbled),
        ),
        (
            vec![delta(
                json!({"function_call": {"name": "Shipment", "arguments": GOOD}}),
            )],
            Ok("UPS"),
        ),
    ];
    for (events, expected) in cases {
        assert_eq!(
            carrier_in_events(&events, Mode::Tool).await,
            expected.map(str::to_owned),
            "{events:?}"
        );
    }
}

#[tokio::test]
async fn new_output_in_any_field_is_progress_and_a_repeated_label_is_not() {
    let outcome = async |event: fn(u32) -> Value| {
        let paced = |response: Response, step| {
            response
                .body(format!("data: {}\n", json!({"choices": [event(step)]})))
                .pause(PATIENCE / 6)
        };
        let server = Server::replying([(0..10)
            .fold(Response::new(200), paced)
            .body(format!("data: {}\ndata: [DONE]\n", text(GOOD)))]);
        let client = server
            .plain()
            .first_token_timeout(PATIENCE)
            .max_attempts(1)
            .build()
            .unwrap();
        crate::support::let_the_others_set_up().await;
        client
            .extract::<Shipment>(NOTE)
            .await
            .map(drop)
            .map_err(|error| error.kind())
    };
    let outcomes = tokio::join!(
        outcome(|step| json!({"delta": {"agent": "a", "musing": step}})),
        outcome(|step| json!({"delta": {"reasoning": {"text": step.to_string()}}})),
        outcome(|step| json!({"delta": {}, "musing": step})),
        outcome(|_| json!({"delta": {"agent": "a"}})),
    );
    assert_eq!(outcomes, (Ok(()), Ok(()), Ok(()), Err(Stalled)));
}

#[test]
fn a_huge_envelope_takes_at_most_twenty_times_its_size() {
    let many = |item: &str| item.repeat((1 << 20) / item.len());
    let nested = (0..8).fold(many("x"), |inner, _| {
        json!({"error": {"message": inner}}).to_string()
    });
    let bodies = [
        (200, format!(r#"{{"choices":[{}{{}}]}}"#, many("{},"))),
        (
            200,
            format!(
                r#"{{"choices":[{{"message":{{"tool_calls":[{}{{}}]}}}}]}}"#,
                many("{},")
            ),
        ),
        (
            200,
            format!(
                r#"{{"error":{{"message":"x","details":[{}0]}}}}"#,
                many("[0],")
            ),
        ),
        (200, many("data: {}\n")),
        (400, nested),
        (400, many("'a ")),
    ];
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap();
    for (status, body) in bodies {
        let server = Server::replying([Response::json(status, &body)]);
        let client = server.plain().max_attempts(1).build().unwrap();
        let call = || {
            assert!(
                runtime
                    .block_on(async { client.extract::<Shipment>(NOTE).await })
                    .is_err()
            )
        };
        let times = allocation_counter::measure(call).bytes_max as f64 / body.len() as f64;
        assert!(
            times <= 20.0,
            "{} took {times:.1} times its size",
            &body[..40]
        );
    }
}
