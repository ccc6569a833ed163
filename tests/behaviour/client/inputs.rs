//! Messages and attachments.

use serde_json::json;
use strictly::testing::{FakeRouter, Reply};
use strictly::{Attachment, ErrorKind, Event, Input, PdfEngine};
use strictly_tests::Shipment;

use crate::support::{NOTE, WRONG, good};

#[tokio::test]
async fn earlier_messages_and_examples_come_in_order() {
    let router = FakeRouter::replying([Reply::json(json!({"value": [2]}))]);
    let client = router
        .builder()
        .system("Be brief.")
        .example("One.", [1])
        .build()
        .unwrap();
    client
        .extract::<Vec<u8>>("Two.")
        .user_message("Ready?")
        .assistant_message("Yes.")
        .await
        .unwrap();
    let body = &router.requests()[0].body;
    let messages = body["messages"].as_array().unwrap();
    assert!(
        messages[0]["content"]
            .as_str()
            .unwrap()
            .starts_with("Be brief.\n\nAnswer")
    );
    let turns = [
        ("user", "One."),
        ("assistant", r#"{"value":[1]}"#),
        ("user", "Ready?"),
        ("assistant", "Yes."),
        ("user", "Two."),
    ];
    assert_eq!(
        messages[1..],
        turns.map(|(role, content)| json!({"role": role, "content": content}))
    );
}

#[tokio::test]
async fn attachments_come_from_bytes_a_path_or_a_url_also_when_streaming() {
    let path = format!("{}/SCAN 1.PDF", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(&path, "\u{feff}%PDF-1").unwrap();
    let input = Input::from("Read.")
        .and(Attachment::path(path))
        .and(Attachment::bytes(*b"\xFF\xD8\xFF"))
        .and(Attachment::image_url("https://example.com/a.png"))
        .and(Attachment::pdf_url("https://example.com/a"));
    let router = FakeRouter::replying([good()]);
    let mut stream = router
        .client()
        .extract::<Shipment>(input)
        .pdf_engine(PdfEngine::CloudflareAi)
        .stream();
    while !matches!(stream.next().await.unwrap().unwrap(), Event::Done(_)) {}

    let body = &router.requests()[0].body;
    let expected = json!([
        {"type": "text", "text": "Read."},
        {"type": "file", "file": {"filename": "SCAN 1.PDF", "file_data": "data:application/pdf;base64,77u/JVBERi0x"}},
        {"type": "image_url", "image_url": {"url": "data:image/jpeg;base64,/9j/"}},
        {"type": "image_url", "image_url": {"url": "https://example.com/a.png"}},
        {"type": "file", "file": {"filename": "document-5.pdf", "file_data": "https://example.com/a"}},
    ]);
    assert_eq!(body["messages"][1]["content"], expected);
    assert_eq!(
        body["plugins"][2],
        json!({"id": "file-parser", "pdf": {"engine": "cloudflare-ai"}})
    );
}

#[tokio::test]
async fn a_retry_sends_the_parsed_file_back() {
    let annotations = json!([{"type": "file", "file": {"hash": "h1", "content": []}}]);
    let failed = Reply::error(
        502,
        "Provider returned error",
        json!({"file_annotations": annotations}),
    );
    for first in [
        Reply::text(WRONG).parsed_file("h1", "text"),
        Reply::text("No.").parsed_file("h1", "text").unstreamed(),
        failed,
    ] {
        let router = FakeRouter::replying([first, good()]);
        router
            .client()
            .extract::<Shipment>(Attachment::bytes("%PDF-1"))
            .await
            .unwrap();
        let messages = &router.requests()[1].body["messages"];
        assert_eq!(
            (
                &messages[2]["annotations"][0]["file"]["hash"],
                &messages[3]["role"]
            ),
            (&json!("h1"), &json!("user"))
        );
    }
}

#[tokio::test]
async fn bad_input_is_named_before_anything_is_sent() {
    let router = FakeRouter::replying([good()]);
    let cases: [(Input, _); 6] = [
        ("\u{feff} \r\n".into(), "empty"),
        (
            Attachment::path("no/such.pdf").into(),
            "\"no/such.pdf\" cannot be read",
        ),
        (Attachment::bytes(NOTE).into(), "not a PDF"),
        (Attachment::bytes([]).into(), "is empty"),
        (Attachment::bytes(vec![0; (64 << 20) + 1]).into(), "64 MiB"),
        (
            Attachment::pdf_url("file:///a.pdf").into(),
            "Attachment::path",
        ),
    ];
    for (input, words) in cases {
        let error = router
            .client()
            .extract::<Shipment>(input)
            .await
            .unwrap_err();
        assert!(
            error.kind() == ErrorKind::InvalidInput && error.to_string().contains(words),
            "{error}"
        );
    }
    assert_eq!(router.request_count(), 0);
}
