//! The client's CPU time for one call, through each interface, beside async-openai without validation.

mod common;

use std::hint::black_box;
use std::time::Duration;

use async_openai::config::OpenAIConfig;
use async_openai::types::chat::{CreateChatCompletionResponse, CreateChatCompletionStreamResponse};
use base64::Engine;
use common::checked::Bookings;
use common::process::{cpu_seconds, server};
use common::{Invoice, SIZES, Workload, median, shown};
use futures_util::{StreamExt, TryStreamExt};
use nix::sys::resource::UsageWho::RUSAGE_SELF;
use serde_json::{Value, json};
use strictly::testing::{FakeEndpoint, FakeRouter, Reply};
use strictly::{Api, Attachment, Client, Event, Input, StructuredOutput};

type Peer = async_openai::Client<OpenAIConfig>;

/// The input says how many bytes the reply should have. Each event has four characters.
fn router() -> FakeRouter {
    FakeRouter::start([FakeEndpoint::answering("Fake", |request| {
        let (input, random) = (request.last_message(), &mut fastrand::Rng::with_seed(1));
        let reply = match input.strip_prefix("bookings ") {
            Some(bytes) => Reply::json(Bookings::sample(bytes.parse().unwrap(), random)),
            None => Reply::json(Invoice::sample(input.parse().unwrap(), random)),
        };
        reply.paced(4, Duration::ZERO)
    })])
}

fn main() {
    let server = server(router);
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap();
    let builder = Client::builder("openai/gpt-4o").base_url(&server.url);
    let (client, blocking) = (
        builder.clone().build().unwrap(),
        builder.build_blocking().unwrap(),
    );
    let peer = Peer::with_config(
        OpenAIConfig::new()
            .with_api_base(&server.url)
            .with_api_key(FakeRouter::KEY),
    );
    let schema: Value = serde_json::from_str(Invoice::SCHEMA).unwrap();
    let mut pdf = b"%PDF-1.7".to_vec();
    pdf.extend(std::iter::repeat_with(|| fastrand::u8(..)).take(20_000_000));

    println!(
        "| Call | `.await` | `stream` | `items` | `snapshots` | blocking | async-openai | unstreamed | \
         async-openai, unstreamed |"
    );
    println!("|---|---|---|---|---|---|---|---|---|");
    let replies = SIZES.map(|(size, bytes)| (format!("{size} reply"), bytes, None));
    for (name, bytes, pdf) in replies
        .into_iter()
        .chain([("20 MB PDF".to_owned(), 300, Some(&pdf))])
    {
        let input = pdf
            .into_iter()
            .fold(Input::from(bytes.to_string()), |input, pdf| {
                input.and(Attachment::bytes(pdf.clone()))
            });
        let request = || client.extract::<Invoice>(input.clone());
        let body = |stream: bool| {
            let mut parts = vec![json!({"type": "text", "text": bytes.to_string()})];
            parts.extend(pdf.map(|pdf| {
                let mut data = String::from("data:application/pdf;base64,");
                base64::engine::general_purpose::STANDARD.encode_string(pdf, &mut data);
                let mut part = json!({"type": "file", "file": {"filename": "a.pdf"}});
                part["file"]["file_data"] = data.into();
                part
            }));
            let format = json!({"type": "json_schema", "json_schema": {"name": "Invoice", "strict": true, "schema": schema}});
            let mut body =
                json!({"model": "openai/gpt-4o", "stream": stream, "messages": [{"role": "user"}]});
            body["response_format"] = format;
            body["messages"][0]["content"] = parts.into();
            body
        };
        let contenders: [&dyn Fn(); 8] = [
            &|| drop(runtime.block_on(request().with_report()).unwrap()),
            &|| runtime.block_on(watch(request())),
            &|| {
                drop(
                    runtime
                        .block_on(
                            request()
                                .items_of(|invoice| invoice.fields().lines)
                                .try_collect::<Vec<_>>(),
                        )
                        .unwrap(),
                )
            },
            &|| {
                runtime.block_on(
                    request()
                        .snapshots(Duration::from_millis(100))
                        .for_each(async |snapshot| drop(snapshot.unwrap())),
                )
            },
            &|| drop(blocking.extract::<Invoice>(input.clone()).unwrap()),
            &|| drop(runtime.block_on(peer_streamed(&peer, body(true)))),
            &|| {
                drop(
                    runtime
                        .block_on(request().stream_on_wire(false).with_report())
                        .unwrap(),
                )
            },
            &|| drop(runtime.block_on(peer_whole(&peer, body(false)))),
        ];
        let repeats = if pdf.is_some() { 1 } else { 30_000 / bytes };
        print_row(&name, repeats, contenders);
    }
    protocols(&server.url, &runtime);
}

/// An awaited call in each protocol. The type is one that every protocol takes.
fn protocols(url: &str, runtime: &tokio::runtime::Runtime) {
    println!(
        "\n| Call | OpenRouter | OpenAI | Anthropic | Gemini | Ollama |\n|---|---|---|---|---|---|"
    );
    let apis = [
        Api::OpenRouter,
        Api::OpenAi,
        Api::Anthropic,
        Api::Gemini,
        Api::Ollama,
    ];
    let clients = apis.map(|api| {
        let model = if api == Api::OpenRouter {
            "fake/model"
        } else {
            "model"
        };
        let builder = Client::builder(model).api(api).base_url(url);
        builder.api_key(FakeRouter::KEY).build().unwrap()
    });
    for (size, bytes) in SIZES {
        for (framing, is_streamed) in [("streamed", true), ("unstreamed", false)] {
            let calls = clients.each_ref().map(|client| {
                move || {
                    let request = client.extract::<Bookings>(format!("bookings {bytes}"));
                    let call = request.stream_on_wire(is_streamed).with_report();
                    drop(runtime.block_on(call).unwrap());
                }
            });
            let contenders = calls.each_ref().map(|call| call as &dyn Fn());
            print_row(
                &format!("{size} reply, {framing}"),
                30_000 / bytes,
                contenders,
            );
        }
    }
}

/// Prints each contender's median CPU time, over rounds in which they take turns.
fn print_row<const N: usize>(name: &str, repeats: usize, contenders: [&dyn Fn(); N]) {
    let repeats = repeats.max(1);
    let mut times = contenders.map(|_| Vec::new());
    for _ in 0..9 {
        for (contender, times) in contenders.iter().zip(&mut times) {
            let before = cpu_seconds(RUSAGE_SELF);
            (0..repeats).for_each(|_| contender());
            times.push((cpu_seconds(RUSAGE_SELF) - before) / repeats as f64);
        }
    }
    let medians = times.map(|times| shown(median(times)));
    println!("| {name} | {} |", medians.join(" | "));
}

async fn watch(request: strictly::Extract<'_, Invoice>) {
    let mut stream = request.stream();
    while let Some(event) = stream.next().await {
        if let Event::Partial(partial) = event.unwrap() {
            black_box(Invoice::glance(partial));
        }
    }
}

async fn peer_streamed(peer: &Peer, body: Value) -> Invoice {
    let (mut events, mut text) = (
        peer.chat()
            .create_stream_byot::<_, CreateChatCompletionStreamResponse>(body)
            .await
            .unwrap(),
        String::new(),
    );
    while let Some(event) = events.next().await {
        text.extend(
            event
                .unwrap()
                .choices
                .into_iter()
                .filter_map(|choice| choice.delta.content),
        );
    }
    serde_json::from_str(&text).unwrap()
}

async fn peer_whole(peer: &Peer, body: Value) -> Invoice {
    let response: CreateChatCompletionResponse = peer.chat().create_byot(body).await.unwrap();
    serde_json::from_str(response.choices[0].message.content.as_deref().unwrap()).unwrap()
}
