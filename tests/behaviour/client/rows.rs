//! Asking again for only the faulty rows of a long list.

use std::time::Duration;

use futures_util::TryStreamExt;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use strictly::testing::{FakeRouter, Reply};
use strictly::{ErrorKind, Event, Mode, structured_output};

#[structured_output]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Line {
    /// What was sold.
    #[strictly(verbatim)]
    article: String,
    /// How many.
    count: u32,
}

#[structured_output]
#[derive(Debug, PartialEq, Deserialize)]
struct Bill {
    /// Its number.
    number: u32,
    /// What was sold.
    lines: Vec<Line>,
}

fn lines() -> Vec<Line> {
    (0..40)
        .map(|count| Line {
            article: format!("article A{count}"),
            count,
        })
        .collect()
}

fn text() -> String {
    lines()
        .iter()
        .map(|line| format!("{}: {}\n", line.article, line.count))
        .collect()
}

/// The lines, with an invented article in those at `faulty`.
fn spoilt(faulty: &[usize]) -> Value {
    let mut lines = json!(lines());
    faulty
        .iter()
        .for_each(|&index| lines[index]["article"] = json!(format!("invented {index}")));
    lines
}

fn bill(lines: Value) -> Reply {
    Reply::json(json!({"number": 7, "lines": lines}))
}

fn corrections(list: &str, corrected: &[usize], withdrawn: &[usize]) -> Reply {
    let path = |index: &usize| format!("{list}[{index}]");
    let corrected: Vec<_> = corrected
        .iter()
        .map(|index| json!({"path": path(index), "row": lines()[*index]}))
        .collect();
    Reply::json(
        json!({"corrected": corrected, "withdrawn": withdrawn.iter().map(path).collect::<Vec<_>>()}),
    )
}

#[tokio::test]
async fn one_faulty_row_in_forty_costs_at_most_a_fifth_more_output() {
    let clean = FakeRouter::replying([bill(spoilt(&[]))]);
    let clean = clean
        .client()
        .extract::<Bill>(text())
        .with_report()
        .await
        .unwrap();
    let clean_answer = clean.report.answer().map(str::to_owned);
    for mode in [Mode::JsonSchema, Mode::Tool, Mode::Prompt] {
        let router = FakeRouter::replying([bill(spoilt(&[17])), corrections("lines", &[17], &[])]);
        let mended = router
            .client()
            .extract::<Bill>(text())
            .mode(mode)
            .with_report()
            .await
            .unwrap();
        assert_eq!(
            (&mended.value, &mended.report.spans),
            (&clean.value, &clean.report.spans)
        );
        let [clean, spent] = [&clean, &mended].map(|call| call.report.usage().completion_tokens);
        assert!(
            clean < spent && spent * 10 <= clean * 12,
            "{spent} against {clean}"
        );

        let second = &router.requests()[1];
        assert!(
            second
                .last_message()
                .contains(r#"lines[17]: {"article":"invented 17""#),
            "{}",
            second.last_message()
        );
        assert!(
            second.body["messages"][0]["content"]
                .as_str()
                .unwrap()
                .contains("withdrawn")
        );
        assert!(
            mended.report.attempts[1]
                .reply()
                .starts_with(r#"{"corrected""#)
        );
        assert_eq!(
            (
                mended.report.answer(),
                format!("{:?}", mended.report).contains("A17")
            ),
            (clean_answer.as_deref(), false)
        );
    }
}

#[tokio::test]
async fn a_withdrawn_row_is_left_out_and_reported_as_one_change() {
    let router = FakeRouter::replying([
        Reply::json(spoilt(&[0, 1, 20, 39])).fenced(),
        corrections("", &[20], &[39, 0, 1]),
    ]);
    let mended = router
        .client()
        .extract::<Vec<Line>>(text())
        .with_report()
        .await
        .unwrap();
    assert_eq!(mended.value, lines()[2..39]);
    let changes: Vec<_> = mended
        .report
        .changes
        .iter()
        .map(|change| (&*change.path, change.after.is_some()))
        .collect();
    assert_eq!(
        changes,
        [
            ("[0]", false),
            ("[1]", false),
            ("[20].article", true),
            ("[39]", false)
        ]
    );
}

#[tokio::test]
async fn a_row_that_stays_faulty_is_asked_for_again_and_never_dropped() {
    let first = || bill(spoilt(&[3, 30]));
    let router = FakeRouter::replying([
        first(),
        corrections("lines", &[], &[3]),
        corrections("lines", &[], &[]),
    ]);
    let error = router.client().extract::<Bill>(text()).await.unwrap_err();
    assert_eq!(
        (error.kind(), error.violations()[0].path()),
        (ErrorKind::WrongValues, "lines[29].article")
    );
    assert_eq!(router.request_count(), 3);

    let router = FakeRouter::replying([
        first(),
        corrections("lines", &[3], &[]),
        corrections("lines", &[30], &[]),
    ]);
    assert_eq!(
        router.client().extract::<Bill>(text()).await.unwrap().lines,
        lines()
    );
}

#[tokio::test]
async fn corrections_that_cannot_be_used_lead_to_a_request_for_the_whole() {
    let strays = [
        corrections("lines", &[3], &[4]),
        corrections("lines", &[3], &[3]),
        corrections("rows", &[3], &[]),
    ];
    for stray in strays
        .into_iter()
        .chain([Reply::text("No."), Reply::provider_error(400, "bad schema")])
    {
        let router = FakeRouter::replying([bill(spoilt(&[3])), stray, bill(spoilt(&[]))]);
        let extracted = router
            .client()
            .extract::<Bill>(text())
            .with_report()
            .await
            .unwrap();
        assert_eq!(
            (extracted.value.lines, extracted.report.attempts.len()),
            (lines(), 3)
        );
        assert!(
            router.requests()[2]
                .last_message()
                .contains("the whole answer again")
        );
    }
}

#[tokio::test]
async fn a_correction_that_doubles_a_row_is_taken_only_if_the_list_repeats_rows_anyway() {
    let doubling = || {
        Reply::json(
            json!({"corrected": [{"path": "lines[3]", "row": lines()[4]}], "withdrawn": []}),
        )
    };
    let router = FakeRouter::replying([bill(spoilt(&[3])), doubling(), bill(spoilt(&[]))]);
    assert_eq!(
        router.client().extract::<Bill>(text()).await.unwrap().lines,
        lines()
    );

    let mut repeating = spoilt(&[3]);
    repeating[9] = json!(lines()[8]);
    let router = FakeRouter::replying([bill(repeating), doubling()]);
    assert_eq!(
        router.client().extract::<Bill>(text()).await.unwrap().lines[3],
        lines()[4]
    );
}

#[tokio::test]
async fn a_whole_answer_is_taken_in_place_of_corrections() {
    let router = FakeRouter::replying([bill(spoilt(&[3])), bill(spoilt(&[]))]);
    assert_eq!(
        router.client().extract::<Bill>(text()).await.unwrap().lines,
        lines()
    );
    assert_eq!(router.request_count(), 2);
}

#[tokio::test]
async fn the_whole_answer_is_asked_for_if_many_rows_or_anything_else_is_faulty() {
    let many: Vec<_> = (0..20).collect();
    for first in [
        bill(spoilt(&many)),
        Reply::json(json!({"number": -7, "lines": spoilt(&[3])})),
    ] {
        let router = FakeRouter::replying([first, bill(spoilt(&[]))]);
        router.client().extract::<Bill>(text()).await.unwrap();
        assert!(
            router.requests()[1]
                .last_message()
                .contains("the whole answer again")
        );
    }
}

#[tokio::test]
async fn rows_of_several_inner_lists_are_mended_together() {
    let bills =
        |first: &[usize], second: &[usize]| json!({"value": [spoilt(first), spoilt(second)]});
    let rows =
        json!([{"path": "[1][5]", "row": lines()[5]}, {"path": "[0][9]", "row": lines()[9]}]);
    let replies = [
        bills(&[9], &[5]),
        json!({"corrected": rows, "withdrawn": []}),
    ]
    .map(Reply::json);
    let router = FakeRouter::replying(replies);
    assert_eq!(
        router
            .client()
            .extract::<Vec<Vec<Line>>>(text())
            .await
            .unwrap(),
        [lines(), lines()]
    );
}

#[tokio::test]
async fn streams_show_the_mended_value_and_never_the_corrections() {
    let router = || {
        let replies = [bill(spoilt(&[17])), corrections("lines", &[17], &[])];
        FakeRouter::replying(replies.map(|reply| reply.paced(50, Duration::ZERO)))
    };
    let (for_items, for_events) = (router(), router());
    let items = for_items
        .client()
        .extract::<Bill>(text())
        .items_of(|bill| bill.fields().lines);
    assert_eq!(items.try_collect::<Vec<_>>().await.unwrap(), lines());

    let (mut stream, mut after_restart) =
        (for_events.client().extract::<Bill>(text()).stream(), None);
    while let Some(event) = stream.next().await {
        match (event.unwrap(), &mut after_restart) {
            (Event::Restart(_), _) => after_restart = Some(Vec::new()),
            (Event::Partial(bill), Some(lengths)) => {
                lengths.push(bill.fields().lines.items().len())
            }
            _ => {}
        }
    }
    assert_eq!(after_restart, Some(vec![40]));
}

#[tokio::test]
async fn a_failure_while_mending_keeps_the_first_reply_as_the_partial_value() {
    let router = FakeRouter::replying([
        bill(spoilt(&[3])),
        corrections("lines", &[3], &[]).truncated(),
    ]);
    let error = router.client().extract::<Bill>(text()).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::TokenLimit);
    assert!(error.partial().unwrap().starts_with(r#"{"number":7"#));
}

#[tokio::test]
async fn a_second_answer_may_drop_only_the_rows_that_were_at_fault() {
    #[strictly::structured_output]
    #[derive(Debug, serde::Deserialize)]
    struct Sheet {
        /// The readings.
        #[strictly(check(max_items = 4))]
        readings: Option<Vec<u8>>,
    }
    let lost = Err(strictly::ErrorKind::WrongValues);
    let cases = [
        (vec!["[1,2,-3]", "[1,2]"], Ok(2)),
        (vec!["[1,2,-3]", "[1]", "[1,2,3]"], Ok(3)),
        (vec!["[1,2,-3]", "[]"], lost),
        (vec!["[1,2,-3]", "null"], lost),
        (vec!["[1,2,-3]", "[-3]", "[3]"], lost),
        // The list itself was too long, so good rows had to go.
        (vec!["[1,2,3,4,5,-6]", "[1,2,3,4]"], Ok(4)),
    ];
    for (lists, expected) in cases {
        let sheet = |list| Reply::text(format!(r#"{{"readings":{list}}}"#));
        let router = FakeRouter::replying(lists.iter().map(sheet));
        let result = router.client().extract::<Sheet>("1, 2 and 3").await;
        let count = result.map(|sheet| sheet.readings.unwrap_or_default().len());
        assert_eq!(count.map_err(|error| error.kind()), expected, "{lists:?}");
    }
}
