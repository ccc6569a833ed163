//! A server refuses something that the client added, and the request is sent in another form.

use serde_json::{Value, json};
use strictly::{ErrorKind, Mode};
use strictly_tests::Shipment;

use crate::scripted::{Response, Server, chat_reply};
use crate::support::{GOOD, NOTE};

/// What the server does not take, its status, and its error.
fn refusals() -> Vec<(&'static str, u16, Value)> {
    let printed = "[{'type': 'extra_forbidden', 'loc': ('body', 'stream_options'), 'msg': 'No', 'input': {}}]";
    vec![
        (
            "stream_options",
            400,
            json!("Unknown parameter: 'stream_options'."),
        ),
        (
            "stream_options",
            422,
            json!({"detail": [{"loc": ["body", "stream_options"], "msg": "Not permitted"}]}),
        ),
        (
            "stream_options",
            400,
            json!({"message": "Unknown parameter.", "param": "stream_options"}),
        ),
        ("stream_options", 400, json!(printed)),
        (
            "repeat_penalty",
            400,
            json!("Unrecognized request argument supplied: repeat_penalty"),
        ),
        (
            "\"max_tokens\"",
            400,
            json!("'max_tokens' is not supported. Use 'max_completion_tokens' instead."),
        ),
        (
            "tool_choice",
            400,
            json!("Thinking mode does not support this tool_choice"),
        ),
        (
            "tool_choice",
            400,
            json!("This model doesn't support the toolConfig.toolChoice.any field."),
        ),
        (
            "\"system\"",
            400,
            json!("Developer instruction is not enabled for models/tiny"),
        ),
        (
            "\"system\"",
            400,
            json!({"message": "Unsupported value.", "param": "messages[0].role"}),
        ),
        (
            "\"system\"",
            500,
            json!("Conversation roles must alternate user/assistant/user/assistant/..."),
        ),
        (
            "\"system\"",
            500,
            json!("Error rendering prompt with jinja template"),
        ),
        (
            "\"stream\"",
            400,
            json!("Your organization must be verified to stream this model."),
        ),
        ("\"stream\"", 501, json!("Streaming is not implemented")),
    ]
}

#[tokio::test]
async fn a_refused_addition_is_taken_back_and_remembered_and_the_users_settings_stay() {
    for (refused, status, error) in refusals() {
        let refusal = Response::json(status, json!({"error": error}));
        let server = Server::start(move |request| {
            if request.body.contains(refused) {
                refusal.clone()
            } else {
                chat_reply(GOOD)
            }
        });
        let builder = server
            .plain()
            .mode(Mode::Tool)
            .system("Be exact.")
            .max_tokens(77)
            .repetition_penalty(1.5);
        let client = builder.max_attempts(1).build().unwrap();
        for _ in 0..2 {
            client
                .extract::<Shipment>(NOTE)
                .await
                .unwrap_or_else(|failure| panic!("{error}: {failure}"));
        }
        let posts = server.posts();
        assert_eq!(
            (posts.len(), &posts[1].body),
            (3, &posts[2].body),
            "{error}"
        );
        for kept in [
            "Be exact.",
            "_tokens\":77",
            "\"repetition_penalty\":1.5",
            "\"tools\"",
            NOTE,
        ] {
            assert!(posts[2].body.contains(kept), "{error} lost {kept}");
        }
    }
}

#[tokio::test]
async fn a_refusal_that_openrouter_passes_on_is_met_too() {
    let raw = json!({"error": {"message": "System role not supported"}}).to_string();
    let error = json!({"code": 400, "message": "Provider returned error", "metadata": {"raw": raw, "provider_name": "A"}});
    let server = Server::replying([
        Response::events([json!({"error": error})]),
        chat_reply(GOOD),
    ]);
    server
        .router()
        .system("Be exact.")
        .max_attempts(1)
        .build()
        .unwrap()
        .extract::<Shipment>(NOTE)
        .await
        .unwrap();
    assert_eq!(server.posts()[1].json()["messages"][0]["role"], "user");
}

#[tokio::test]
async fn other_complaints_change_nothing() {
    let cases = [
        (
            400,
            "max_tokens is too large: 77. This model supports at most 8 completion tokens.",
            ErrorKind::BadRequest,
        ),
        (
            400,
            "Invalid max_tokens value, the valid range of max_tokens is [1, 8]",
            ErrorKind::BadRequest,
        ),
        (
            400,
            "Unsupported parameter: 'temperature'",
            ErrorKind::BadRequest,
        ),
        (
            502,
            "The stream from upstream was closed",
            ErrorKind::Unavailable,
        ),
    ];
    for (status, words, kind) in cases {
        let server = Server::replying([Response::json(status, json!({"error": words}))]);
        let client = server
            .plain()
            .max_tokens(77)
            .temperature(0.5)
            .max_attempts(1)
            .build()
            .unwrap();
        let error = client.extract::<Shipment>(NOTE).await.unwrap_err();
        assert_eq!((error.kind(), server.posts().len()), (kind, 1), "{words}");
    }
}
