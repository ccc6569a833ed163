//! `Api::Gemini`, against scripted servers.

use serde_json::{Value, json};
use strictly::Api::Gemini;
use strictly::ErrorKind::*;
use strictly::Mode::{JsonObject, JsonSchema, Prompt, Tool};
use strictly::testing::{FakeRouter, Reply};
use strictly::{Attachment, Effort, Input, Reasoning};
use strictly_tests::Shipment;

use super::{bodies, once, outcome, pdf, sent};
use crate::scripted::{Response, Server};
use crate::support::{GOOD, NOTE, WRONG, schema};

fn said(text: &str, reason: Option<&str>) -> Value {
    json!({"candidates": [{"content": {"parts": [{"text": text}]}, "finishReason": reason}]})
}

fn answer() -> Response {
    Response::json(200, said(GOOD, Some("STOP")))
}

#[tokio::test]
async fn each_mode_has_its_form() {
    let config = async |mode| {
        sent(Gemini, |builder| builder.mode(mode), NOTE).await["generationConfig"].take()
    };
    let with_schema =
        json!({"responseMimeType": "application/json", "responseJsonSchema": schema::<Shipment>()});
    assert_eq!(config(JsonSchema).await, with_schema);
    assert_eq!(
        (config(JsonObject).await, config(Prompt).await),
        (json!({"responseMimeType": "application/json"}), json!({}))
    );
    let body = sent(Gemini, |builder| builder.mode(Tool), NOTE).await;
    assert_eq!(
        body["tools"][0]["functionDeclarations"][0]["parametersJsonSchema"],
        schema::<Shipment>()
    );
    assert_eq!(
        body["toolConfig"]["functionCallingConfig"],
        json!({"mode": "ANY", "allowedFunctionNames": ["Shipment"]})
    );
}

#[tokio::test]
async fn turns_of_one_role_are_joined_and_files_have_their_types() {
    let input = Input::from(pdf()).and(Attachment::image_url("https://files.example/a.JPG?v=1.2"));
    let body = sent(
        Gemini,
        |builder| {
            builder
                .user_message("A")
                .assistant_message("B")
                .assistant_message("C")
                .user_message("D")
        },
        input,
    )
    .await;
    let expected = json!([
        {"role": "user", "parts": [{"text": "A"}]},
        {"role": "model", "parts": [{"text": "B"}, {"text": "C"}]},
        {"role": "user", "parts": [
            {"text": "D"},
            {"inlineData": {"mimeType": "application/pdf", "data": "JVBERi0xLjc="}},
            {"fileData": {"mimeType": "image/jpeg", "fileUri": "https://files.example/a.JPG?v=1.2"}},
        ]},
    ]);
    assert_eq!(body["contents"], expected);
}

#[tokio::test]
async fn extra_fields_go_to_their_places_and_cannot_replace_the_clients() {
    let extra = json!({"media_resolution": "MEDIA_RESOLUTION_LOW"});
    let options = |builder: strictly::ClientBuilder| {
        builder
            .mode(Prompt)
            .extra_field("stop", "END")
            .extra_field("generation_config", extra)
            .extra_field("cachedContent", "c")
    };
    let body = sent(Gemini, options, NOTE).await;
    assert_eq!(
        body["generationConfig"],
        json!({"stopSequences": ["END"], "mediaResolution": "MEDIA_RESOLUTION_LOW"})
    );
    assert_eq!(body["cachedContent"], "c");

    let builder = || FakeRouter::start([]).builder().api(Gemini);
    for (builder, named) in [
        (
            builder().extra_field("generationConfig", json!({"response_schema": {}})),
            "`mode`",
        ),
        (builder().extra_field("candidateCount", 2), "candidateCount"),
        (builder().top_k(1).extra_field("topK", 2), "twice"),
        (builder().seed(1 << 40), "32 bits"),
        (builder().model("a\nb"), "control character"),
        (
            builder().base_url("https://gateway.example/v1beta?key=secret"),
            "`api_key`",
        ),
    ] {
        let error = builder.build().unwrap_err().to_string();
        assert!(
            error.contains(named) && !error.contains("secret"),
            "{error}"
        );
    }
}

#[tokio::test]
async fn the_address_may_have_the_version_and_a_models_name_stays_text() {
    let server = Server::replying([answer()]);
    for (base, model, path) in [
        ("", "m", "/v1beta/models/m"),
        ("/v1beta/", "models/m", "/v1beta/models/m"),
        ("/v1/models", "tunedModels/m", "/v1/tunedModels/m"),
        ("/v1/gateway", "m", "/v1/gateway/v1beta/models/m"),
        (
            "/v1/projects/p/publishers/google",
            "m",
            "/v1/projects/p/publishers/google/models/m",
        ),
        (
            "",
            "../a?b#c\\d%2F",
            "/v1beta/models/..%2Fa%3Fb%23c%5Cd%252F",
        ),
    ] {
        let client = once(Gemini, &server)
            .base_url(server.url() + base)
            .model(model)
            .build()
            .unwrap();
        for (streams, end) in [
            (true, ":streamGenerateContent?alt=sse"),
            (false, ":generateContent"),
        ] {
            client
                .extract::<Shipment>(NOTE)
                .stream_on_wire(streams)
                .await
                .unwrap();
            assert_eq!(server.posts().pop().unwrap().path, format!("{path}{end}"));
        }
    }
}

#[tokio::test]
async fn an_older_model_gets_a_budget_and_gemma_no_system_instruction() {
    let refusal = |words| {
        Response::json(
            400,
            json!({"error": {"code": 400, "message": words, "status": "INVALID_ARGUMENT"}}),
        )
    };
    let words = [
        "Thinking level is not supported for this model.",
        "Developer instruction is not enabled for models/gemma-3",
    ];
    let server = Server::replying(words.map(refusal).into_iter().chain([answer()]));
    let client = once(Gemini, &server)
        .system("Be exact.")
        .reasoning(Reasoning::effort(Effort::Medium))
        .build()
        .unwrap();
    client.extract::<Shipment>(NOTE).await.unwrap();
    let [first, _, last] = &bodies(&server)[..] else {
        panic!()
    };
    assert_eq!(
        first["generationConfig"]["thinkingConfig"],
        json!({"thinkingLevel": "MEDIUM", "includeThoughts": true})
    );
    assert_eq!(
        last["generationConfig"]["thinkingConfig"],
        json!({"thinkingBudget": 12_250, "includeThoughts": true})
    );
    assert_eq!(
        (&last["contents"][0]["parts"][0], &last["systemInstruction"]),
        (&first["systemInstruction"]["parts"][0], &Value::Null)
    );
}

#[tokio::test]
async fn a_bad_finish_reason_fails_even_a_whole_value() {
    for (reasons, kind) in [
        ("STOP OTHER", None),
        ("MAX_TOKENS CONTINUATION", Some(TokenLimit)),
        (
            "SAFETY RECITATION LANGUAGE BLOCKLIST PROHIBITED_CONTENT SPII ESCALATION MODEL_ARMOR",
            Some(Blocked),
        ),
        (
            "IMAGE_SAFETY IMAGE_PROHIBITED_CONTENT IMAGE_RECITATION",
            Some(Blocked),
        ),
        (
            "MALFORMED_FUNCTION_CALL UNEXPECTED_TOOL_CALL TOO_MANY_TOOL_CALLS MALFORMED_RESPONSE",
            Some(Garbled),
        ),
        ("IMAGE_OTHER NO_IMAGE", Some(Garbled)),
        (
            "MISSING_THOUGHT_SIGNATURE PUP_LIMITED_DISABLED",
            Some(ProviderRejected),
        ),
        ("FINISH_REASON_UNSPECIFIED", Some(Connection)),
    ] {
        for reason in reasons.split(' ') {
            let response = Response::events([said(GOOD, None), said("", Some(reason))]);
            assert_eq!(
                outcome(Gemini, JsonSchema, response)
                    .await
                    .err()
                    .map(|error| error.kind()),
                kind,
                "{reason}"
            );
        }
    }
}

#[tokio::test]
async fn thoughts_and_other_candidates_are_no_answer_and_the_output_counts_the_thoughts() {
    let parts =
        json!([{"text": WRONG, "thought": true}, {"text": GOOD, "thoughtSignature": "c2ln"}]);
    let reply = json!({
        "candidates": [{"index": 1, "content": {"parts": [{"text": WRONG}]}}, {"content": {"parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 50, "cachedContentTokenCount": 40, "candidatesTokenCount": 7, "thoughtsTokenCount": 30},
    });
    let usage = outcome(Gemini, JsonSchema, Response::json(200, reply))
        .await
        .unwrap()
        .report
        .usage();
    assert_eq!(
        [
            usage.prompt_tokens,
            usage.cached_tokens,
            usage.completion_tokens,
            usage.reasoning_tokens
        ],
        [50, 40, 37, 30]
    );
}

#[tokio::test]
async fn a_blocked_prompt_a_gap_or_an_error_in_the_stream_gives_no_value() {
    let (head, tail) = GOOD.split_at(22);
    let gap = json!({"candidates": [{"content": {"parts": [{"text": 7}]}}]});
    let error = json!({"error": {"code": 503, "message": "The model is overloaded.", "status": "UNAVAILABLE"}});
    for (response, kind) in [
        (
            Response::json(200, json!({"promptFeedback": {"blockReason": "OTHER"}})),
            Blocked,
        ),
        (
            Response::events([said(head, None), gap, said(tail, Some("STOP"))]),
            Garbled,
        ),
        (
            Response::events([said(GOOD, None), error.clone()]),
            Unavailable,
        ),
        (
            Response::events([said(GOOD, None)]).body(format!("{error:#}")),
            Unavailable,
        ),
        (
            Response::json(200, json!([said(GOOD, None), error])),
            Unavailable,
        ),
    ] {
        assert_eq!(
            outcome(Gemini, JsonSchema, response)
                .await
                .unwrap_err()
                .kind(),
            kind
        );
    }
}

#[tokio::test]
async fn a_number_that_a_tools_call_may_have_rounded_is_refused() {
    for (number, is_kept) in [
        ("1.2345678901234568e+18", false),
        ("1234567890123456800", false),
        ("6.02e23", true),
        ("12", true),
    ] {
        let router = FakeRouter::replying([Reply::text(format!(r#"{{"value": {number}}}"#))]);
        let client = router
            .builder()
            .api(Gemini)
            .mode(Tool)
            .max_attempts(1)
            .build()
            .unwrap();
        assert_eq!(
            client.extract::<f64>(NOTE).await.ok(),
            is_kept.then(|| number.parse().unwrap()),
            "{number}"
        );
    }
}
