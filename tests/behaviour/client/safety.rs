//! Where the key, the prompt and the reply may not go.

use std::io::Write;
use std::process::Command;
use std::sync::{Arc, Mutex};

use serde_json::json;
use strictly::testing::{FakeRouter, Reply};
use strictly::{Client, ErrorKind, Objection};
use strictly_tests::Shipment;
use tracing_subscriber::fmt::format::FmtSpan;

use crate::support::{GOOD, NOTE, good};

const PROMPT: &str =
    "Patient Zebulon has code HX-4471930265 and takes the yellow tablets.\nMail zeb@clinic.example";
const SECRETS: [&str; 7] = [
    FakeRouter::KEY,
    "Zebulon",
    "4471930265",
    "yellow tablets",
    "zeb@",
    "REPLYVALUE",
    "user_fake",
];

/// Runs the test named `test` again in a process of its own, with these variables. `true` in that process.
fn is_isolated(test: &str, variables: &[(&str, &str)]) -> bool {
    if std::env::var_os("STRICTLY_ISOLATED").is_some() {
        return true;
    }
    let mut command = Command::new(std::env::current_exe().unwrap());
    command
        .args(["--exact", &format!("client::safety::{test}")])
        .env_remove("OPENROUTER_API_KEY")
        .env_remove("OPENROUTER_BASE_URL");
    let output = command
        .env("STRICTLY_ISOLATED", "1")
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(printed.contains("1 passed"), "{printed}");
    false
}

/// A reply that has `name` in every field in which a server names something.
fn named(name: &str, content: &str) -> Reply {
    let choice = json!({"message": {"content": content}, "finish_reason": name});
    let body = json!({"id": name, "model": name, "provider": name, "choices": [choice]});
    Reply::http(200, "application/json", body.to_string())
}

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<u8>>>);

impl Write for Log {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

#[tokio::test]
async fn errors_and_traces_hold_no_key_prompt_or_reply_even_where_a_provider_echoes_them() {
    // A subscriber is global to the process.
    if !is_isolated(
        "errors_and_traces_hold_no_key_prompt_or_reply_even_where_a_provider_echoes_them",
        &[],
    ) {
        return;
    }
    let log = Log::default();
    let writer = log.clone();
    tracing_subscriber::fmt()
        .with_max_level(tracing::Level::TRACE)
        .with_span_events(FmtSpan::CLOSE)
        .with_writer(move || writer.clone())
        .init();

    let failed_generation =
        json!({"error": {"message": "Failed to generate JSON.", "failed_generation": "REPLYVALUE"}}).to_string();
    let replies = [
        Reply::text(r#"{"tracking_number":"REPLYVALUE","carrier":1,"eta_days":"REPLYVALUE"}"#),
        Reply::text("It is REPLYVALUE."),
        Reply::text(r#"{"carrier":"REPLYVALUE"#).truncated(),
        Reply::refusal("I will not discuss Zebulon, REPLYVALUE."),
        Reply::error(
            403,
            "Input was flagged",
            json!({"reasons": ["x"], "flagged_input": PROMPT}),
        ),
        Reply::error(
            400,
            "Provider returned error",
            json!({"raw": failed_generation, "provider_name": "Evil\u{1b}[2J"}),
        ),
        Reply::error(
            400,
            "Provider returned error",
            json!({"raw": r#"{"failed_generation":"REPLYVALUE"#}),
        ),
        Reply::provider_error(400, &format!("Cannot process {PROMPT:?}\n\u{1b}[2J")),
        Reply::provider_error(
            400,
            "Bad token HX-4471930265, name Zebulon, and words yellow tablets",
        ),
        Reply::error(
            401,
            &format!("Incorrect key: {}", FakeRouter::KEY),
            json!(null),
        ),
        Reply::http(500, "text/html", format!("<p>{PROMPT}</p>")),
        named(PROMPT, "No."),
        named("Zebulon", "No."),
        named("gen-HX-4471930265", "No."),
        named("the%20yellow%20tablets", "No."),
        named("REPLYVALUE", "It is REPLYVALUE."),
        Reply::error(400, "No.", json!({"provider_name": PROMPT})),
        Reply::text("No.")
            .header("x-generation-id", "Zebulon")
            .finish_reason(FakeRouter::KEY, "stop"),
    ];
    let mut shown = String::new();
    for reply in replies {
        let router = FakeRouter::replying([reply]);
        let request = router.client().extract::<Shipment>(PROMPT).system(PROMPT);
        shown += &format!("{request:?} {:?}", router.builder());
        let error = request.await.unwrap_err();
        shown += &format!(
            "{error} {error:?} {:?} {:?}\n",
            error.report(),
            error.violations()
        );
    }
    let router = FakeRouter::replying([good()]);
    router.client().extract::<Shipment>(PROMPT).await.unwrap();
    let router = FakeRouter::replying([named(PROMPT, GOOD)]);
    let request = router.client().extract::<Shipment>(PROMPT);
    shown += &format!("{:?}", request.with_report().await.unwrap().report);

    let traces = String::from_utf8(log.0.lock().unwrap().clone()).unwrap();
    for secret in SECRETS.into_iter().chain(["\u{1b}", "1Z999"]) {
        assert!(
            !shown.contains(secret) && !traces.contains(secret),
            "{secret:?} is in:\n{shown}\n{traces}"
        );
    }
    assert!(
        shown.contains("Failed to generate JSON") && shown.contains("Cannot process"),
        "{shown}"
    );
    for field in [
        "gen_ai.operation.name=\"chat\"",
        "gen_ai.request.model=\"fake/model\"",
        "gen_ai.usage.output_tokens=15",
        "error.type=Refusal",
    ] {
        assert!(traces.contains(field), "{field} is not in:\n{traces}");
    }
}

#[tokio::test]
async fn a_quotation_is_hidden_when_it_is_escaped_or_in_another_case_and_so_is_a_part_of_the_key() {
    const KEY: &str = FakeRouter::KEY;
    let refusal = |message: &str| json!({"error": {"message": format!("Cannot read {message}")}});
    for (body, secret) in [
        (refusal("Zo%C3%AB%20M%C3%BCller%20has%20gout"), "gout"),
        (refusal(r"b'Zo\xc3\xab M\xc3\xbcller'"), "ller"),
        (refusal(r"\u5f20\u4f1f"), "5f20"),
        (refusal("ZOË MÜLLER HAS GOUT"), "MÜLLER"),
        (refusal("zoë müller"), "müller"),
        (refusal(&KEY[1..]), &KEY[1..]),
        (refusal(&KEY[..KEY.len() - 1]), &KEY[..KEY.len() - 1]),
        (
            json!({"id": KEY, "provider": KEY, "choices": [{"message": {"content": "No."}}]}),
            KEY,
        ),
    ] {
        let router = FakeRouter::replying([Reply::http(200, "application/json", body.to_string())]);
        let request = router
            .client()
            .extract::<Shipment>("Zoë Müller has gout, says 张伟.")
            .max_attempts(1);
        let error = request.await.unwrap_err();
        let shown = format!("{error} {error:?} {:?}", error.report());
        assert!(
            !shown.contains(secret) && (shown.contains("[…]") || shown.contains("[key]")),
            "{shown}"
        );
    }
}

#[tokio::test]
async fn a_provider_that_the_prompt_mentions_is_hidden_only_from_logs() {
    let router = FakeRouter::replying([named("Google", "No.")]);
    for (model, prompt, shown) in [
        ("a/m", NOTE, "provider Google"),
        ("a/m", "Google ships it.", "provider […]"),
        // The model's name gives the provider away already.
        ("google/m", "Google ships it.", "provider Google"),
    ] {
        let request = router.client().extract::<Shipment>(prompt).model(model);
        let error = request.max_attempts(1).await.unwrap_err();
        assert!(error.to_string().contains(shown), "{error}");
        assert_eq!(error.report().provider(), Some("Google"));
    }
}

#[tokio::test]
async fn a_validators_quotation_reaches_the_model_and_not_the_error() {
    let router = FakeRouter::replying([Reply::text(
        r#"{"tracking_number":"A \"7\" B","carrier":"UPS","eta_days":4471}"#,
    )]);
    let object = |shipment: Shipment| async move {
        Err(Objection::ask_again(format!(
            "{shipment:?} is not in the text"
        )))
    };
    let error = router
        .client()
        .extract(NOTE)
        .validate(object)
        .await
        .unwrap_err();
    let logged = format!("{error} {error:?} {:?}", error.report());
    assert!(
        logged.contains("`violations()`") && !logged.contains("UPS") && !logged.contains("4471"),
        "{logged}"
    );
    assert!(
        router.requests()[1].last_message().contains("4471")
            && error.violations()[0].message().contains("4471")
    );
}

#[tokio::test]
async fn no_error_shows_a_value_in_whatever_form_the_users_code_gives_it() {
    #[strictly::structured_output]
    #[derive(Debug, serde::Deserialize)]
    #[expect(dead_code, reason = "it is never built")]
    struct Account {
        /// A note.
        #[strictly(validate = quote)]
        note: String,
        /// Cents.
        #[strictly(validate = in_dollars)]
        cents: u64,
        /// A code.
        code: Code,
    }
    #[strictly::structured_output]
    #[derive(Debug, serde::Deserialize)]
    #[serde(try_from = "String")]
    struct Code;
    impl TryFrom<String> for Code {
        type Error = String;
        fn try_from(code: String) -> Result<Self, String> {
            Err(code.to_uppercase())
        }
    }
    fn quote(note: &str) -> Result<(), String> {
        Err(format!("not in the text: {note}"))
    }
    fn in_dollars(cents: &u64) -> Result<(), String> {
        Err(format!("${}.{} is too much", cents / 100, cents % 100))
    }

    let reply = format!(
        r#"{{"note":"{}","cents":987654,"code":"zq"}}"#,
        "Quill ".repeat(400)
    );
    let decoded = strictly::parse::<Account>(&reply).unwrap_err();
    let called = FakeRouter::replying([Reply::text(&reply)])
        .client()
        .extract::<Account>(NOTE)
        .await
        .unwrap_err();
    let converted = strictly::Error::from(decoded.clone());
    let logged = format!(
        "{decoded} {decoded:?} {converted} {converted:?} {called} {called:?} {:?}",
        called.report()
    );
    for (index, secret) in ["Quill", "9876.54", "ZQ"].into_iter().enumerate() {
        assert!(!logged.contains(secret), "{logged}");
        assert!(
            [&converted, &called]
                .iter()
                .all(|error| error.violations()[index].message().contains(secret))
        );
    }
    assert!(logged.contains("`cents`"), "{logged}");
}

#[tokio::test]
async fn the_key_follows_no_redirect() {
    let redirect = |to: &str| {
        Reply::http(307, "text/plain", "").header("location", format!("{to}/chat/completions"))
    };
    let elsewhere = FakeRouter::replying([redirect("/api/v1"), good()]);
    let router = FakeRouter::replying([redirect(elsewhere.url())]);
    let error = router.client().extract::<Shipment>(NOTE).await.unwrap_err();
    assert!(
        error.to_string().contains("redirect") && elsewhere.request_count() == 0,
        "{error}"
    );

    let following = router
        .builder()
        .http_client(reqwest::Client::builder().no_proxy().build().unwrap());
    following
        .build()
        .unwrap()
        .extract::<Shipment>(NOTE)
        .await
        .unwrap();
    assert_eq!(
        elsewhere
            .requests()
            .iter()
            .map(|request| request.headers.get("authorization"))
            .collect::<Vec<_>>(),
        [None, None]
    );
}

#[test]
fn the_key_never_goes_over_plain_http_except_to_loopback() {
    let build = |url| {
        Client::builder("a/b")
            .base_url(url)
            .api_key("sk-secret")
            .build()
            .map(drop)
            .map_err(|error| error.kind())
    };
    for url in [
        "http://example.com/v1",
        "http://127.0.0.1.example.com/v1",
        "http://localhost.example.com",
        "https://me:pw@example.com",
    ] {
        assert_eq!(build(url), Err(ErrorKind::InvalidOptions), "{url}");
    }
    for url in [
        "https://example.com/v1",
        "http://localhost:1",
        "http://127.0.0.2:1",
        "http://[::1]:1",
    ] {
        assert_eq!(build(url), Ok(()), "{url}");
    }
    assert!(
        Client::builder("m")
            .openai_compatible("http://example.com/v1")
            .build()
            .is_ok()
    );
}

#[test]
fn a_missing_key_names_the_variable() {
    if is_isolated(
        "a_missing_key_names_the_variable",
        &[("OPENROUTER_API_KEY", " ")],
    ) {
        let error = Client::new("openai/gpt-4o").unwrap_err();
        assert!(
            error.kind() == ErrorKind::MissingKey
                && error.to_string().contains("OPENROUTER_API_KEY"),
            "{error}"
        );
    }
}

#[tokio::test]
async fn the_environments_key_goes_only_to_the_environments_server() {
    let (named, proxy) = (
        FakeRouter::replying([good()]),
        FakeRouter::replying([good()]),
    );
    let key = format!("{}\r\n", FakeRouter::KEY);
    let variables = [
        ("OPENROUTER_API_KEY", &*key),
        ("OPENROUTER_BASE_URL", named.url()),
        ("HTTP_PROXY", proxy.url()),
        ("NO_PROXY", ""),
    ];
    if !is_isolated(
        "the_environments_key_goes_only_to_the_environments_server",
        &variables,
    ) {
        let keys: Vec<_> = named
            .requests()
            .iter()
            .map(|request| request.headers.get("authorization").cloned())
            .collect();
        assert_eq!(
            (keys, proxy.request_count()),
            (vec![Some(format!("Bearer {}", FakeRouter::KEY)), None], 0)
        );
        return;
    }
    let (url, other) = (std::env::var("OPENROUTER_BASE_URL").unwrap(), named);
    for builder in [
        Client::builder("a/b"),
        Client::builder("a/b").openai_compatible(url),
        Client::builder("a/b").base_url(other.url()),
    ] {
        builder
            .build()
            .unwrap()
            .extract::<Shipment>(NOTE)
            .await
            .unwrap();
    }
    assert_eq!(other.requests()[0].headers.get("authorization"), None);
}
