//! Halving, the spend cap, pieces and rows that fail, progress, and the options.

use futures_util::StreamExt;
use strictly::{Cited, ErrorKind, Mode, Objection};

use super::*;
use crate::support::eventually;

fn too_long() -> Reply {
    Reply::error(
        400,
        "This endpoint's maximum context length is 100 tokens. However, you requested more.",
        Value::Null,
    )
}

#[tokio::test]
async fn a_piece_that_is_too_long_is_halved_and_the_size_is_learnt() {
    for refusal in [too_long(), list(items(&ledger(9))).truncated()] {
        let router = replying(move |request| match piece_of(request) {
            piece if piece.len() > 1_000 => refusal.clone(),
            piece => list(items(piece)),
        });
        let text = ledger(600);
        let request = router
            .client()
            .extract_all::<Item>(&text)
            .piece_size(2_000)
            .overlap(50)
            .concurrency(1);
        let reading = request.with_report().await.unwrap();
        assert_eq!(places(&reading.rows), bracketed(&text));
        let wasted = reading
            .reports
            .iter()
            .filter(|piece| piece.span.len() > 1_000)
            .count();
        assert!(
            (2..=4).contains(&wasted) && reading.totals.failed == 0,
            "{wasted}"
        );
    }
}

#[tokio::test]
async fn halving_has_a_floor_and_a_hopeless_run_stops() {
    let (router, text) = (replying(|_| too_long()), ledger(4_000));
    let reading = router
        .client()
        .extract_all::<Item>(&text)
        .with_failures()
        .await;
    let error = &reading.unread[0].error;
    assert!(
        error.kind() == ErrorKind::ContextTooLong
            && error.to_string().contains("at most 128 bytes"),
        "{error}"
    );
    assert_eq!(
        reading
            .unread
            .iter()
            .map(|part| part.span.len())
            .sum::<usize>(),
        text.len()
    );
    assert!(router.request_count() < 150, "{}", router.request_count());
}

#[tokio::test]
async fn the_spend_cap_leaves_the_rest_unread_and_says_so() {
    let (router, text) = (
        replying(|request| list(items(piece_of(request))).cost(Some(0.01))),
        ledger(200),
    );
    let request = || {
        router
            .client()
            .extract_all::<Item>(&text)
            .piece_size(300)
            .spend_cap(0.05)
    };
    let reading = request().with_failures().await;
    assert_eq!(
        (router.request_count(), reading.totals.stopped),
        (5, Some(ErrorKind::SpendCap))
    );
    for row in bracketed(&text) {
        assert!(
            places(&reading.rows).contains(&row)
                || reading.unread.iter().any(|part| part.span.contains(&row.0))
        );
    }
    assert_eq!(request().await.unwrap_err().kind(), ErrorKind::SpendCap);
}

#[tokio::test]
async fn a_piece_that_fails_is_named_in_its_place() {
    let router = replying(|request| match piece_of(request) {
        piece if piece.contains("item015") => Reply::refusal("No."),
        piece => list(items(piece)),
    });
    let text = ledger(30);
    let request = || {
        router
            .client()
            .extract_all::<Item>(&text)
            .piece_size(270)
            .overlap(0)
    };
    let error = request().await.unwrap_err();
    assert_eq!(
        (error.kind(), error.span()),
        (ErrorKind::Refusal, Some(270..540))
    );
    assert!(
        error
            .to_string()
            .starts_with("bytes 270..540 of the document could not be read: "),
        "{error}"
    );
    let results: Vec<bool> = request().run().map(|result| result.is_ok()).collect().await;
    assert_eq!(results, [&[true; 10][..], &[false], &[true; 10]].concat());
}

fn with_invention(piece: &str) -> Vec<Value> {
    let spoil = |row: Value| {
        if row["name"] == "item015" {
            json!({"name": "invented"})
        } else {
            row
        }
    };
    items(piece).into_iter().map(spoil).collect()
}

#[tokio::test]
async fn the_valid_rows_beside_a_faulty_one_are_kept() {
    let (router, text) = (model(with_invention), ledger(40));
    for (size, mode) in [
        (100, Mode::JsonSchema),
        (430, Mode::Tool),
        (2_000, Mode::Prompt),
    ] {
        let request = || {
            router
                .client()
                .extract_all::<Item>(&text)
                .piece_size(size)
                .mode(mode)
        };
        let reading = request().with_failures().await;
        let mut expected = bracketed(&text);
        let (start, _) = expected.remove(15);
        assert_eq!(places(&reading.rows), expected);
        let [row] = &reading.rejected[..] else {
            panic!("{:?}", reading.rejected)
        };
        assert_eq!(
            (&*row.json, row.is_withdrawn, reading.is_complete()),
            (r#"{"name":"invented"}"#, false, false)
        );
        assert!(row.span.contains(&start) && row.violations[0].path().ends_with("].name"));
        let error = request().await.unwrap_err();
        assert_eq!(
            (error.kind(), error.span()),
            (ErrorKind::WrongValues, Some(row.span.clone()))
        );
    }
}

#[tokio::test]
async fn a_withdrawn_row_is_listed_and_a_corrected_one_is_not() {
    let text = ledger(40);
    let whole = |skipped| {
        items(&text)
            .into_iter()
            .filter(|row| row["name"] != skipped)
            .collect()
    };
    let corrected = json!([{"path": "[15]", "row": {"name": "item015"}}]);
    let answers = [
        (
            Reply::json(json!({"corrected": [], "withdrawn": ["[15]"]})),
            1,
        ),
        (list(whole("item015")), 1),
        (
            Reply::json(json!({"corrected": corrected, "withdrawn": []})),
            0,
        ),
    ];
    for (answer, withdrawn) in answers {
        let router = FakeRouter::replying([list(with_invention(&text)), answer]);
        let reading = router
            .client()
            .extract_all::<Item>(&text)
            .with_report()
            .await
            .unwrap();
        assert_eq!(
            (reading.rows.len(), reading.rejected.len()),
            (40 - withdrawn, withdrawn)
        );
        assert!(
            reading.is_complete()
                && reading
                    .rejected
                    .iter()
                    .all(|row| row.json.contains("invented"))
        );
    }
}

#[tokio::test]
async fn a_validator_rejects_single_rows() {
    let (router, text) = (model(items), ledger(30));
    let request = router
        .client()
        .extract_all::<Item>(&text)
        .piece_size(200)
        .validate(|row| async move {
            if row.name == "item007" {
                Err(Objection::ask_again("that was returned"))
            } else {
                Ok(())
            }
        });
    let reading = request.with_failures().await;
    assert_eq!((reading.rows.len(), reading.rejected.len()), (29, 1));
    assert_eq!(
        reading.rejected[0].violations[0].message(),
        "that was returned"
    );
}

#[tokio::test]
async fn progress_rises_to_the_end_and_blank_pieces_send_nothing() {
    let (router, mut done) = (model(items), Vec::new());
    let text = format!("<first>{}<last>", "\n".repeat(5_000));
    let request = router.client().extract_all::<Item>(&text).piece_size(100);
    let rows = request
        .on_progress(|progress| done.push(progress.done_bytes))
        .await
        .unwrap();
    assert_eq!(
        (rows.len(), router.request_count(), done.last()),
        (2, 2, Some(&text.len()))
    );
    assert!(done.len() > 50 && done.is_sorted());
    for blank in ["", " \r\n", "\u{feff}"] {
        assert_eq!(
            router.client().extract_all::<Item>(blank).await.unwrap(),
            []
        );
    }
    assert_eq!(router.request_count(), 2);
}

#[tokio::test]
async fn the_run_stays_near_its_reader_and_stops_when_dropped() {
    let router = replying(|request| match piece_of(request) {
        piece if piece.contains("item012") => Reply::hang(),
        piece => list(items(piece)),
    });
    let mut run = router
        .client()
        .extract_all::<Item>(ledger(900))
        .piece_size(270)
        .overlap(0)
        .concurrency(2)
        .run();
    assert_eq!(run.by_ref().take(10).count().await, 10);
    tokio::select! {
        row = run.next() => panic!("{row:?}"),
        () = eventually(|| router.request_count() == 9 && router.open_replies() == 1) => {}
    }
    drop(run);
    eventually(|| router.open_replies() == 0).await;
    assert_eq!(router.request_count(), 9);
}

#[tokio::test]
async fn the_model_is_told_its_task_and_wrong_options_send_nothing() {
    let router = FakeRouter::replying([list(Vec::new())]);
    let request = || router.client().extract_all::<Item>("\u{feff}one\r\ntwo");
    for wrong in [
        request().piece_size(0),
        request().overlap(usize::MAX),
        request().concurrency(0),
        request().decode_options(strictly::DecodeOptions::new().source("other")),
    ] {
        assert_eq!(wrong.await.unwrap_err().kind(), ErrorKind::InvalidOptions);
    }
    let example = [Item { name: "pen".into() }];
    request()
        .system("Be brief.")
        .example("a <pen>", example)
        .piece_size(usize::MAX)
        .await
        .unwrap();
    let [sent] = &router.requests()[..] else {
        panic!()
    };
    let content = |index: usize| sent.body["messages"][index]["content"].as_str().unwrap();
    assert!(content(0).starts_with("Be brief.\n\nThe text is a part of a longer document."));
    assert_eq!(
        (content(2), content(3)),
        (r#"{"value":[{"name":"pen"}]}"#, "one\ntwo")
    );
}

#[test]
fn the_blocking_client_waits_and_iterates_and_quotes_count_the_callers_bytes() {
    let router = model(|piece| {
        bracketed(piece)
            .iter()
            .map(|(_, name)| json!({"quote": name, "value": 1}))
            .collect()
    });
    let (client, text) = (
        router.builder().build_blocking().unwrap(),
        format!("\u{feff}{}", ledger(30).replace('\n', "\r\n")),
    );
    let request = || {
        client
            .as_async()
            .extract_all::<Cited<u8>>(text.as_str())
            .piece_size(100)
    };
    let rows = client.wait(request()).unwrap();
    assert_eq!(
        rows.iter()
            .map(|row| (row.span.start, &text[row.span.clone()]))
            .collect::<Vec<_>>(),
        bracketed(&text)
    );
    assert_eq!(
        client
            .iter(request().run())
            .map(|row| row.unwrap().value)
            .collect::<Vec<_>>(),
        rows
    );
}

#[tokio::test]
async fn a_second_answer_that_drops_good_rows_loses_none() {
    let text = ledger(40);
    let router = FakeRouter::replying([list(with_invention(&text)), list(Vec::new())]);
    let reading = router
        .client()
        .extract_all::<Item>(&text)
        .with_failures()
        .await;
    assert_eq!((reading.rows.len(), reading.rejected.len()), (39, 1));
    assert!(!reading.is_complete());
}
