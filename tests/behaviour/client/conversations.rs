//! Earlier turns, follow-ups, and tasks that generate.

use serde_json::{Value, json};
use strictly::testing::{FakeRouter, Reply};
use strictly::{Cited, ErrorKind, Turn};

/// The role and the text of each message of request number `index`, after the system prompt.
fn turns(router: &FakeRouter, index: usize) -> Value {
    let messages = router.requests()[index].body["messages"]
        .as_array()
        .unwrap()
        .clone();
    messages[1..]
        .iter()
        .map(|message| json!([message["role"], message["content"]]))
        .collect()
}

#[tokio::test]
async fn earlier_turns_go_before_the_input() {
    let router = FakeRouter::replying([Reply::text(r#"{"value":1}"#)]);
    let earlier = vec![Turn::user("Hello."), Turn::assistant("Hi.")];
    assert!(!format!("{earlier:?}").contains("Hello"));
    router
        .client()
        .extract::<u8>("One.")
        .conversation(earlier)
        .await
        .unwrap();
    assert_eq!(
        turns(&router, 0),
        json!([["user", "Hello."], ["assistant", "Hi."], ["user", "One."]])
    );
}

#[tokio::test]
async fn a_follow_up_shows_the_answer_as_it_was_written_and_keeps_the_source() {
    const LEDGER: &str = "A1 is paid. B2 is overdue.";
    const ALL: &str =
        r#"{"value": [{"quote": "A1", "value": true}, {"quote": "B2", "value": false}]}"#;
    let replies = [
        ALL,
        r#"{"value":[{"quote":"only","value":true}]}"#,
        r#"{"value":[{"quote":"B2","value":false}]}"#,
    ];
    let router = FakeRouter::replying(replies.map(Reply::text));
    let client = router.client();
    let all = client
        .extract::<Vec<Cited<bool>>>(LEDGER)
        .with_report()
        .await
        .unwrap();
    let overdue = client
        .extract::<Vec<Cited<bool>>>("Now only the overdue ones.")
        .after(LEDGER, &all.report);
    assert_eq!(overdue.await.unwrap(), all.value[1..]);
    assert_eq!(
        turns(&router, 1),
        json!([
            ["user", LEDGER],
            ["assistant", ALL],
            ["user", "Now only the overdue ones."]
        ])
    );

    let failed = client
        .extract::<u8>(LEDGER)
        .max_attempts(1)
        .await
        .unwrap_err();
    let error = client
        .extract::<u8>("Again.")
        .after(LEDGER, failed.report())
        .await
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidOptions);
}

#[tokio::test]
async fn a_task_that_generates_is_never_told_about_a_source() {
    let router = FakeRouter::replying([r#"{"value":-1}"#, r#"{"value":4}"#].map(Reply::text));
    router
        .client()
        .extract::<u8>("Roll a die.")
        .allow_invention(true)
        .await
        .unwrap();
    let sent = router.requests()[1].body["messages"].to_string();
    assert!(
        sent.contains("JSON") && !sent.contains("invent") && !sent.contains("source"),
        "{sent}"
    );
}
