//! A back end of one's own.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt};
use strictly::backend::{Backend, Ending, Failure, Output, Part, Request, Role};
use strictly::{
    Api, Attachment, Cited, Client, ClientBuilder, ErrorKind, Event, Input, Mode, Routing, Usage,
};
use strictly_tests::Shipment;

use crate::support::{GOOD, NOTE, WRONG, eventually, shared_http, shipment};

type Requests = Arc<Mutex<Vec<Request>>>;

/// Calls `answer` with the number of earlier requests.
struct Scripted<F>(Requests, F);

impl<F: Fn(usize, Output) -> Result<Ending, Failure> + Send + Sync + 'static> Backend
    for Scripted<F>
{
    async fn generate(&self, request: Request, output: Output) -> Result<Ending, Failure> {
        let earlier = self.0.lock().unwrap().len();
        self.0.lock().unwrap().push(request);
        tokio::task::yield_now().await;
        self.1(earlier, output)
    }
}

fn scripted(
    answer: impl Fn(usize, Output) -> Result<Ending, Failure> + Send + Sync + 'static,
) -> (ClientBuilder, Requests) {
    let requests = Requests::default();
    (
        Client::builder("own").backend(Scripted(requests.clone(), answer)),
        requests,
    )
}

fn say(output: &Output, text: &str) -> Result<Ending, Failure> {
    text.chars().for_each(|character| output.text(character));
    Ok(Ending::Complete)
}

#[tokio::test]
async fn it_gets_the_request_and_is_asked_again_like_a_server() {
    let (builder, requests) = scripted(|earlier, output| {
        output.usage(Usage::new(10, 5));
        output.cost(0.25);
        say(&output, [WRONG, GOOD][earlier])
    });
    let client = builder
        .temperature(0.5)
        .max_tokens(99)
        .system("Be brief.")
        .build()
        .unwrap();
    let input = Input::from(NOTE).and(Attachment::bytes(&b"%PDF-1.7"[..]));
    let done = client
        .extract::<Shipment>(input)
        .with_report()
        .await
        .unwrap();
    assert_eq!(
        (done.value, done.report.cost(), done.report.usage()),
        (shipment(), Some(0.5), Usage::new(20, 10))
    );

    let second = &requests.lock().unwrap()[1];
    assert!(second.system.starts_with("Be brief.") && second.system.contains("eta_days"));
    assert_eq!(
        (
            second.schema.name(),
            second.max_tokens,
            second.parameters["temperature"].as_f64()
        ),
        ("Shipment", Some(99), Some(0.5))
    );
    let turns: Vec<_> = second
        .messages
        .iter()
        .map(|message| (message.role, message.text()))
        .collect();
    assert_eq!(
        turns[..2],
        [(Role::User, NOTE.into()), (Role::Assistant, WRONG.into())]
    );
    assert!(matches!(
        second.messages[0].parts[1],
        Part::File {
            media_type: "application/pdf",
            name: Some(_),
            ..
        }
    ));
    assert!(!format!("{second:?} {:?}", second.messages).contains("1Z999"));
}

#[tokio::test]
async fn streams_sources_and_bulk_runs_work_unchanged() {
    let (builder, _) = scripted(|_, output| {
        output.reasoning("Hm.");
        say(&output, r#"{"value": [{"quote": "3 days", "value": 3}]}"#)
    });
    let client = builder.build().unwrap();
    let request = || client.extract::<Vec<Cited<u8>>>(NOTE);
    assert_eq!(
        request().items().try_collect::<Vec<_>>().await.unwrap()[0].span,
        24..30
    );
    assert!(
        matches!(request().stream().next().await, Some(Ok(Event::Reasoning(text))) if text == "Hm.")
    );
    let run = client
        .extract_many::<Vec<Cited<u8>>>([NOTE, "No date."])
        .in_order()
        .run();
    assert_eq!(
        run.map(|(_, result)| result.is_ok())
            .collect::<Vec<_>>()
            .await,
        [true, false]
    );
}

#[tokio::test]
async fn endings_and_failures_have_their_kinds_and_leak_no_prompt() {
    let endings = [
        (Ending::TokenLimit, ErrorKind::TokenLimit),
        (Ending::Refusal, ErrorKind::Refusal),
        (Ending::Blocked, ErrorKind::Blocked),
    ];
    for (ending, kind) in endings {
        let (builder, _) = scripted(move |_, output| say(&output, GOOD).map(|_| ending));
        assert_eq!(
            builder
                .build()
                .unwrap()
                .extract::<Shipment>(NOTE)
                .await
                .unwrap_err()
                .kind(),
            kind
        );
    }
    let (builder, _) = scripted(|_, output| {
        say(&output, GOOD).and(Err(Failure::new(
            ErrorKind::BadRequest,
            format!("cannot read {NOTE}"),
        )))
    });
    let error = builder
        .build()
        .unwrap()
        .extract::<Shipment>(NOTE)
        .await
        .unwrap_err();
    assert!(
        error.to_string().contains("cannot read") && !error.to_string().contains("1Z999"),
        "{error}"
    );

    let (builder, _) = scripted(|earlier, output| match earlier {
        0 => Err(Failure::new(ErrorKind::RateLimited, "slow down")
            .retry_after(Duration::from_millis(700))),
        1 => Err(std::io::Error::other("gone").into()),
        _ => say(&output, GOOD),
    });
    let started = tokio::time::Instant::now();
    assert_eq!(
        builder
            .backoff(Duration::ZERO)
            .build()
            .unwrap()
            .extract::<Shipment>(NOTE)
            .await
            .unwrap(),
        shipment()
    );
    assert!(started.elapsed() >= Duration::from_millis(700));
}

#[tokio::test]
async fn an_engine_on_another_thread_learns_that_the_attempt_is_over() {
    struct Endless(Arc<Mutex<bool>>);

    impl Backend for Endless {
        async fn generate(&self, _: Request, output: Output) -> Result<Ending, Failure> {
            let has_stopped = self.0.clone();
            let engine = tokio::task::spawn_blocking(move || {
                while !output.is_closed() {
                    output.text("[".repeat(1_000));
                    std::thread::sleep(Duration::from_millis(1));
                }
                *has_stopped.lock().unwrap() = true;
            });
            Ok(engine.await.map(|()| Ending::Complete)?)
        }
    }

    let has_stopped = Arc::new(Mutex::new(false));
    let client = Client::builder("own")
        .backend(Endless(has_stopped.clone()))
        .max_attempts(1)
        .build()
        .unwrap();
    assert!(client.extract::<Shipment>(NOTE).await.is_err());
    eventually(|| *has_stopped.lock().unwrap()).await;
}

#[test]
fn options_for_a_server_are_refused() {
    let builder = || scripted(|_, _| Ok(Ending::Complete)).0;
    let refused = [
        builder().mode(Mode::Tool),
        builder().routing(Routing::new().pin("a")),
        builder().api_key("key"),
        builder().header("a", "b"),
        builder().cache_prompt(true),
        builder().stream_on_wire(false),
        builder().api(Api::OpenAi),
        builder().base_url("http://localhost:1"),
        builder().http_client(shared_http()),
        builder().key_for_each_request(),
        // The order of the options makes no difference.
        Client::builder("own")
            .api(Api::Gemini)
            .backend(Scripted(Requests::default(), |_, _| Ok(Ending::Complete))),
    ];
    for builder in refused {
        let error = builder.build().unwrap_err();
        assert!(
            error.kind() == ErrorKind::InvalidOptions && error.to_string().contains("back end"),
            "{error}"
        );
    }
}

#[tokio::test]
async fn two_attachments_keep_both_their_sources() {
    let (builder, _) = scripted(|_, output| {
        say(
            &output,
            r#"{"value": [{"quote": "3 days", "value": 3}, {"quote": "5 days", "value": 5}]}"#,
        )
    });
    let pdf = |text| Input::from(Attachment::bytes(&b"%PDF-1.7"[..])).with_source(text);
    let input = pdf("in 3 days").and(pdf("in 5 days"));
    let days: Vec<Cited<u8>> = builder.build().unwrap().extract(input).await.unwrap();
    assert_eq!([&days[0].span, &days[1].span], [&(3..9), &(13..19)]);
}
