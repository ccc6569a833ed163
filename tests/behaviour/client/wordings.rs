//! The many ways in which servers word and wrap one kind of error.

use std::time::Duration;

use serde_json::{Value, json};
use strictly::ErrorKind::{self, *};
use strictly::testing::{FakeRouter, Reply};
use strictly::{ClientBuilder, Error, Outcome};
use strictly_tests::Shipment;

use crate::scripted::{Response, Server, chat_reply};
use crate::support::{GOOD, NOTE, bad_then_good, good};

/// The status, the words, the kind, and the kind if OpenRouter passes it on from a provider.
#[rustfmt::skip]
const WORDINGS: &[(u16, &str, ErrorKind, ErrorKind)] = &[
    (400, "prompt is too long: 9 tokens > 8 maximum", ContextTooLong, ContextTooLong),
    (400, "Input is too long for requested model.", ContextTooLong, ContextTooLong),
    (400, "The input token count (9) exceeds the maximum number of tokens allowed (8).", ContextTooLong, ContextTooLong),
    (400, "This model's maximum prompt length is 8 but the request contains 9 tokens.", ContextTooLong, ContextTooLong),
    (400, "The input (9 tokens) is longer than the model's context length (8 tokens).", ContextTooLong, ContextTooLong),
    (400, "Input length (9 tokens) exceeds the maximum allowed length (8 tokens).", ContextTooLong, ContextTooLong),
    (422, "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 8", ContextTooLong, ContextTooLong),
    (400, "'max_tokens' is too large: 5. This model's maximum context length is 8 tokens", ContextTooLong, ContextTooLong),
    (500, "Context size has been exceeded.", ContextTooLong, ContextTooLong),
    (400, "Total tokens of image and text exceed max message tokens.", ContextTooLong, ContextTooLong),
    (413, "No.", ContextTooLong, ContextTooLong),
    (400, "API key not valid. Please pass a valid API key.", BadKey, ProviderRejected),
    (400, "This organization has been disabled.", BadKey, ProviderRejected),
    (400, "Incorrect API key provided: a***z.", BadKey, ProviderRejected),
    (403, "The security token included in the request is invalid.", BadKey, ProviderRejected),
    (401, "Who are you?", BadKey, ProviderRejected),
    (400, "Your credit balance is too low to access the API.", NoCredit, ProviderRejected),
    (429, "Your team has either used all available credits or reached its monthly spending limit.", NoCredit, ProviderRejected),
    (400, "Budget has been exceeded! Current cost: 2, Max budget: 1", NoCredit, ProviderRejected),
    (400, "Access denied, please make sure your account is in good standing.", NoCredit, ProviderRejected),
    (402, "Pay first.", NoCredit, ProviderRejected),
    (400, "Invalid model: tiny", UnknownModel, ProviderRejected),
    (400, "The provided model identifier is invalid.", UnknownModel, ProviderRejected),
    (400, "The model `tiny` has been decommissioned.", UnknownModel, ProviderRejected),
    (400, "Model Not Exist: the model tiny does not exist", UnknownModel, ProviderRejected),
    (404, "Tiny was a trial, and the trial is over.", UnknownModel, ProviderRejected),
    (404, "Not Found", BadRequest, ProviderRejected),
    (429, "You exceeded your current quota, please check your plan and billing details.", RateLimited, RateLimited),
    (429, "Too many tokens, please wait before trying again.", RateLimited, RateLimited),
    (413, "Request too large for model `tiny` on tokens per minute (TPM): Limit 8, Requested 9", RateLimited, RateLimited),
    (400, "The response was filtered by the content management policy.", Blocked, Blocked),
    (400, "Content Exists Risk", Blocked, Blocked),
    (403, "Not for you.", Blocked, ProviderRejected),
    (400, "Could not finish because max_tokens or model output limit was reached.", TokenLimit, TokenLimit),
    (424, "Model produced invalid sequence as part of ToolUse.", ProviderRejected, ProviderRejected),
    (400, "Invalid schema for response_format: 'context_length' is not required", ProviderRejected, ProviderRejected),
    (400, "`max_tokens` must be less than or equal to `8`, which is less than the `context_window`", BadRequest, ProviderRejected),
    (400, "This model does not support logprobs.", BadRequest, ProviderRejected),
    (500, "context deadline exceeded", Unavailable, Unavailable),
    (503, "The model is currently not available.", Unavailable, Unavailable),
];

async fn first_error(builder: ClientBuilder) -> Error {
    builder
        .max_attempts(1)
        .build()
        .unwrap()
        .extract::<Shipment>(NOTE)
        .await
        .unwrap_err()
}

/// The error that each response gives, from one client.
async fn errors(responses: Vec<Response>, builder: fn(&Server) -> ClientBuilder) -> Vec<Error> {
    let (count, server) = (responses.len(), Server::replying(responses));
    let client = builder(&server).max_attempts(1).build().unwrap();
    let mut errors = Vec::new();
    for _ in 0..count {
        errors.push(client.extract::<Shipment>(NOTE).await.unwrap_err());
    }
    errors
}

#[tokio::test]
async fn a_kind_is_found_in_every_shape_of_body() {
    for &(status, words, kind, _) in WORDINGS {
        let error = json!({"error": {"message": words}});
        let bodies = [
            error.to_string(),
            json!([error]).to_string(),
            json!({"error": words}).to_string(),
            json!({"object": "error", "message": words}).to_string(),
            json!({"detail": [{"msg": words}]}).to_string(),
            json!({"error": {"message": format!("litellm.APIError: Exception - {error}. Model Group=m")}}).to_string(),
            format!("data: {error}\n\n"),
            format!("\u{feff}{words}\r\n"),
        ];
        for error in errors(
            bodies.map(|body| Response::new(status).body(body)).into(),
            Server::plain,
        )
        .await
        {
            assert_eq!(error.kind(), kind, "{words}: {error}");
        }
    }
}

#[tokio::test]
async fn a_kind_is_found_wherever_openrouter_puts_a_providers_error() {
    for &(status, words, _, kind) in WORDINGS {
        let inner = json!({"error": {"message": words}});
        let mut responses = Vec::new();
        for raw in [json!(words), json!(inner.to_string()), inner] {
            let metadata = json!({"raw": raw, "provider_name": "A"});
            let error =
                json!({"code": status, "message": "Provider returned error", "metadata": metadata});
            responses.push(Response::json(status, json!({"error": error})));
            responses.push(Response::json(200, json!({"error": error})));
            responses.push(Response::events([
                json!({"choices": [{"error": error, "finish_reason": "error"}]}),
            ]));
        }
        responses.push(Response::events([
            json!({"provider": "A", "error": {"code": status, "message": words}}),
        ]));
        for error in errors(responses, Server::router).await {
            assert_eq!(error.kind(), kind, "{words}: {error}");
        }
    }
}

#[tokio::test]
async fn one_providers_refusal_leads_to_the_next_provider() {
    for &(status, words, ..) in WORDINGS
        .iter()
        .filter(|row| !matches!(row.3, Blocked | TokenLimit))
    {
        let router = bad_then_good(Reply::provider_error(status, words));
        router
            .client()
            .extract::<Shipment>(NOTE)
            .await
            .expect(words);
        assert_eq!(router.served_by(), ["Bad", "Good"], "{words}");
    }
}

#[tokio::test]
async fn what_one_model_cannot_serve_goes_to_the_next_at_once() {
    let too_large = "Request too large for m on tokens per min (TPM): Limit 8, Requested 9";
    let cases = [
        Response::json(
            404,
            json!({"error": {"message": "It was retired in May.", "metadata": {"provider_name": null}}}),
        ),
        Response::json(400, json!({"error": {"code": "context_length_exceeded"}})),
        Response::json(429, json!({"error": {"message": too_large}})).header("retry-after", "1"),
        Response::json(429, json!({"error": {"type": "rate_limit_error"}}))
            .header("x-should-retry", "false"),
    ];
    for response in cases {
        let server = Server::replying([response, chat_reply(GOOD)]);
        server
            .router()
            .fallback_models(["b/b"])
            .build()
            .unwrap()
            .extract::<Shipment>(NOTE)
            .await
            .unwrap();
        assert_eq!(server.posts()[1].json()["model"], "b/b");
    }
}

#[tokio::test]
async fn one_bad_generation_is_tried_again_on_the_same_server() {
    let error = json!({"code": "json_validate_failed", "message": "No.", "failed_generation": "Insufficient credits"});
    let server = Server::replying([
        Response::json(400, json!({"error": error})),
        chat_reply(GOOD),
    ]);
    server
        .plain()
        .build()
        .unwrap()
        .extract::<Shipment>(NOTE)
        .await
        .unwrap();
    assert_eq!(server.posts().len(), 2);
}

#[tokio::test]
async fn the_remedy_fits_the_cause() {
    let cases = [
        (
            Reply::error(400, "Over.", json!({"error_type": "token_limit_exceeded"})),
            NoCredit,
            "token budget",
        ),
        (
            Reply::provider_error(401, "Bad key."),
            ProviderRejected,
            "its own key for this provider",
        ),
        (
            Reply::error(429, "Request too large on tokens per min", json!(null)),
            RateLimited,
            "Send less",
        ),
        (
            Reply::http(503, "text/plain", "no healthy upstream"),
            Unavailable,
            "no healthy upstream",
        ),
    ];
    for (reply, kind, words) in cases {
        let router = FakeRouter::replying([reply]);
        let error = first_error(router.builder()).await;
        let message = error.to_string();
        assert!(error.kind() == kind && message.contains(words), "{message}");
        assert!(
            !message.contains("Raise `max_tokens`") && !message.contains("targets("),
            "{message}"
        );
    }
}

#[tokio::test]
async fn what_an_error_repeats_neither_decides_nor_shows() {
    const ECHO: &str = "Zebulon says his credit balance is too low to stream";
    let printed =
        format!("[{{'type': 'x', 'loc': ('body', 'n'), 'msg': 'Not allowed', 'input': '{ECHO}'}}]");
    let bodies = [
        json!({"detail": [{"loc": ["body", "n"], "msg": "Not allowed", "input": {"message": ECHO}}]}),
        json!({"message": printed}),
        json!({"message": format!("1 validation error [type=x, input_value='{ECHO}']")}),
        json!({"error": {"message": format!("Cannot use {ECHO} here"), "input": ECHO}}),
        json!({"error": {"message": format!("Cannot parse this: {}", json!({"message": ECHO}))}}),
        json!(format!("<html><p>{ECHO}</p></html>")),
    ];
    for body in bodies {
        let server = Server::replying([Response::json(400, &body)]);
        let error = first_error(server.plain()).await;
        assert_eq!(
            (error.kind(), server.posts().len()),
            (BadRequest, 1),
            "{body}"
        );
        assert!(
            !error.to_string().contains("Zebulon") && !error.to_string().contains("balance"),
            "{error}"
        );
    }
    let server = Server::replying([Response::json(
        500,
        json!({"error": format!("Failed to parse tool call: {ECHO}")}),
    )]);
    let error = first_error(server.plain()).await;
    assert!(
        error.kind() == ProviderRejected && !error.to_string().contains("Zebulon"),
        "{error}"
    );

    let server = Server::replying([Response::json(
        400,
        json!({"error": format!("Invalid value: '{ECHO}'.")}),
    )]);
    let error = server
        .plain()
        .build()
        .unwrap()
        .extract::<Shipment>(ECHO)
        .await
        .unwrap_err();
    assert!(
        error.kind() == BadRequest && !error.to_string().contains("Zebulon"),
        "{error}"
    );
}

#[tokio::test]
async fn a_wait_is_read_from_headers_fields_and_words() {
    let limited = |error: Value| Response::json(429, json!({"error": error}));
    let with = |headers: &[(&str, &str)]| {
        headers
            .iter()
            .fold(limited(json!("Slow.")), |all, (name, value)| {
                all.header(name, value)
            })
    };
    let cases = [
        (
            with(&[("retry-after-ms", "1500"), ("retry-after", "2")]),
            1_500,
        ),
        (
            with(&[("retry-after-ms", "0"), ("retry-after", "2")]),
            2_000,
        ),
        (with(&[("x-ratelimit-reset", "3")]), 3_000),
        (
            with(&[
                ("x-ratelimit-reset-requests", "9h"),
                ("x-ratelimit-remaining-requests", "7"),
                ("x-ratelimit-reset-tokens", "1m30s"),
                ("x-ratelimit-remaining-tokens", "0"),
            ]),
            90_000,
        ),
        (
            limited(json!({"details": [{}, {"retryDelay": "48s"}]})),
            48_000,
        ),
        (
            limited(json!("Please try again in 6.25s. Visit us.")),
            6_250,
        ),
        (limited(json!("Please try again in 250ms")), 250),
        (limited(json!("Please retry after 2 minutes.")), 120_000),
        (
            limited(
                json!({"metadata": {"raw": r#"[{"error":{"details":[{"retryDelay":"7s"}]}}]"#}}),
            ),
            7_000,
        ),
    ];
    for (response, milliseconds) in cases {
        let server = Server::replying([response]);
        assert_eq!(
            first_error(server.plain()).await.retry_after(),
            Some(Duration::from_millis(milliseconds))
        );
    }
}

#[tokio::test]
async fn a_bad_finish_reason_fails_a_whole_object() {
    let cases: [(&[&str], _); 6] = [
        (
            &[
                "length",
                "model_length",
                "MAX_TOKENS",
                "model_context_window_exceeded",
            ],
            Outcome::Failed(TokenLimit),
        ),
        (
            &[
                "content_filter: PROHIBITED_CONTENT",
                "refusal",
                "content_filtered",
            ],
            Outcome::Failed(Refusal),
        ),
        (
            &[
                "SAFETY",
                "IMAGE_RECITATION",
                "LANGUAGE",
                "MODEL_ARMOR",
                "guardrail_intervened",
            ],
            Outcome::Failed(Blocked),
        ),
        (
            &[
                "repetition",
                "MALFORMED_FUNCTION_CALL",
                "schema_enforcement_failed",
            ],
            Outcome::Failed(Garbled),
        ),
        (
            &[
                "abort",
                "error",
                "insufficient_system_resource",
                "pause_turn",
            ],
            Outcome::Failed(Unavailable),
        ),
        (
            &[
                "eos",
                "end_turn",
                "STOP",
                "stop_sequence",
                "tool_calls",
                "completed",
                "novel",
            ],
            Outcome::Accepted,
        ),
    ];
    for (reasons, outcome) in cases {
        for reason in reasons {
            let router = FakeRouter::replying([
                good().finish_reason(reason, reason),
                good().finish_reason("stop", reason),
            ]);
            let client = router.builder().max_attempts(1).build().unwrap();
            for _ in 0..2 {
                let result = client.extract::<Shipment>(NOTE).await;
                assert_eq!(
                    result
                        .map_or_else(|error| Outcome::Failed(error.kind()), |_| Outcome::Accepted),
                    outcome,
                    "{reason}"
                );
            }
        }
    }
}

#[tokio::test]
async fn an_unquoted_echo_of_the_prompt_does_not_decide_the_kind() {
    let nested = r#"{"error": {"code": "insufficient_quota", "message": "Pay first."}}"#;
    for (input, words, kind) in [
        (
            "Hello, my credit balance\nis too low.",
            "Cannot process: my credit balance is too low",
            BadRequest,
        ),
        (
            "Insufficient credits",
            "Cannot process: Insufficient credits.",
            BadRequest,
        ),
        (
            "The log has ThrottlingException all day",
            "Cannot process: The log has ThrottlingException all day",
            BadRequest,
        ),
        (nested, &format!("Cannot process: {nested}"), BadRequest),
        // The server's own error still counts when the input is a log of the same one.
        (
            "Your credit balance is too low.",
            "Your credit balance is too low.",
            NoCredit,
        ),
        (
            NOTE,
            "Cannot process: your credit balance is too low",
            NoCredit,
        ),
    ] {
        let server = Server::replying([Response::json(400, json!({"error": {"message": words}}))]);
        let error = server
            .plain()
            .build()
            .unwrap()
            .extract::<Shipment>(input)
            .await
            .unwrap_err();
        assert_eq!(error.kind(), kind, "{words}");
    }
}
