//! A real Ollama server and model. Run these under `examples/local-model/serve --ollama`, with
//! `OLLAMA_CONTEXT_LENGTH=512`.

use strictly::{Api, Attachment, Client, ErrorKind, Event};
use strictly_tests::Shipment;

const NOTE: &str =
    "Your parcel went out with DHL. The tracking number is JD0146000033, and it arrives in 4 days.";

/// New clients for each way to reach it.
fn clients() -> [Client; 3] {
    let url = std::env::var("LOCAL_MODEL_URL")
        .expect("run this under examples/local-model/serve --ollama");
    // On a busy machine, Ollama's threads spend their time waiting for each other.
    let builder = Client::builder("local")
        .temperature(0.0)
        .extra_field("num_thread", 1);
    let as_anthropic = builder.clone().api(Api::Anthropic).base_url(&url);
    [
        builder.clone().api(Api::Ollama),
        as_anthropic,
        builder.openai_compatible(url),
    ]
    .map(|builder| builder.build().unwrap())
}

#[tokio::test]
#[ignore = "needs Ollama"]
async fn a_call_gives_the_value_and_its_tokens() {
    for (client, streams) in clients().into_iter().zip([false, false, true]) {
        let extracted = client
            .extract::<Shipment>(NOTE)
            .stream_on_wire(streams)
            .with_report()
            .await
            .unwrap();
        assert_eq!(
            (&*extracted.value.tracking_number, &*extracted.value.carrier),
            ("JD0146000033", "DHL")
        );
        assert!(extracted.report.usage().completion_tokens > 10);
    }
}

#[tokio::test]
#[ignore = "needs Ollama"]
async fn a_stream_shows_the_value_growing() {
    for client in clients() {
        let (mut stream, mut shown) = (client.extract::<Shipment>(NOTE).stream(), Vec::new());
        while let Some(event) = stream.next().await {
            if let Event::Partial(partial) = event.unwrap() {
                shown.extend(partial.fields().tracking_number.text().map(str::to_owned));
            }
        }
        shown.dedup();
        assert!(
            shown.len() > 5 && shown.iter().all(|text| "JD0146000033".starts_with(text)),
            "{shown:?}"
        );
    }
}

#[tokio::test]
#[ignore = "needs Ollama"]
async fn a_long_prompt_or_a_long_earlier_message_is_an_error() {
    let long = NOTE.repeat(30);
    for client in clients() {
        for request in [
            client.extract::<Shipment>(&long),
            client
                .extract(NOTE)
                .user_message(&long)
                .assistant_message("Yes."),
        ] {
            let error = request.await.unwrap_err();
            assert_eq!(error.kind(), ErrorKind::ContextTooLong, "{error}");
        }
    }
}

#[tokio::test]
#[ignore = "needs Ollama"]
async fn an_image_for_a_model_without_vision_is_an_error() {
    for client in clients() {
        let error = client
            .extract::<Shipment>(Attachment::bytes(super::PNG))
            .await
            .unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidInput, "{error}");
    }
}
