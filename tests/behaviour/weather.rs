//! How often a real model invents, with and without `verbatim`.
//!
//! The requests are the 100 about weather in the Snips benchmark (Coucke and colleagues, CC0). Run this
//! under `examples/local-model/serve`, with `STRICTLY_OUTSIDE_FILES` set to the folder that has them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::json;
use strictly::{Client, StructuredOutput, structured_output};

#[derive(Deserialize)]
struct Request {
    intent: String,
    text: String,
    slots: BTreeMap<String, String>,
}

#[structured_output]
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
struct Copied(#[strictly(verbatim)] String);

/// What a request about the weather states.
#[structured_output]
#[derive(Serialize, Deserialize)]
struct Weather<T> {
    /// The city or town, if one is named.
    city: Option<T>,
    /// The state of the USA, if one is named.
    state: Option<T>,
    /// The country, if one is named.
    country: Option<T>,
    /// The time or date, if one is given.
    #[serde(rename = "timeRange")]
    time: Option<T>,
}

#[derive(Debug, Default)]
struct Counts {
    calls: usize,
    values: usize,
    /// The values that hold text which is not in the request.
    with_invention: usize,
    /// Of the fields in the values, those that equal the label. Null is right where there is none.
    right_fields: usize,
    /// Of the right ones, those that are not null.
    right_texts: usize,
    /// Of the fields in the values, those that have text and do not equal the label.
    wrong_texts: usize,
}

async fn count<T: StructuredOutput + Serialize>(requests: &[Request]) -> Counts {
    let url = std::env::var("LOCAL_MODEL_URL").expect("run this under examples/local-model/serve");
    let builder = Client::builder("local")
        .openai_compatible(url)
        .temperature(0.0)
        .max_tokens(100)
        .ask_again(false);
    let examples = [
        (
            "Will it rain in Bergen next Friday?",
            json!({"city": "Bergen", "timeRange": "next Friday"}),
        ),
        ("How cold is it in Peru", json!({"country": "Peru"})),
        (
            "Forecast for Dover, Ohio",
            json!({"city": "Dover", "state": "Ohio"}),
        ),
    ];
    let client = examples
        .into_iter()
        .fold(builder, |builder, (text, answer)| {
            builder.example(text, answer)
        })
        .build()
        .unwrap();
    let letters = |text: &str| {
        text.to_lowercase()
            .replace(|letter: char| !letter.is_alphanumeric(), "")
    };
    let mut counts = Counts::default();
    for request in requests {
        // A run takes minutes, so it shows how far it has come.
        if counts.calls % 10 == 0 {
            println!("{counts:?}");
        }
        counts.calls += 1;
        let result = client
            .extract::<Weather<T>>(&request.text)
            .with_report()
            .await;
        let Ok(done) = result else { continue };
        let fields: BTreeMap<String, Option<String>> =
            serde_json::from_value(json!(done.value)).unwrap();
        counts.values += 1;
        let is_invented = |text: &String| !letters(&request.text).contains(&letters(text));
        counts.with_invention += usize::from(fields.values().flatten().any(is_invented));
        for (name, text) in fields {
            let is_right = text.as_deref().map(letters)
                == request.slots.get(&name).map(|label| letters(label));
            counts.right_fields += usize::from(is_right);
            counts.right_texts += usize::from(is_right && text.is_some());
            counts.wrong_texts += usize::from(!is_right && text.is_some());
        }
    }
    counts
}

#[tokio::test]
#[ignore = "needs a local model and outside files"]
async fn no_verbatim_value_is_invented() {
    let folder =
        std::env::var("STRICTLY_OUTSIDE_FILES").expect("STRICTLY_OUTSIDE_FILES names a folder");
    let lines = std::fs::read_to_string(format!("{folder}/data/snips.jsonl")).unwrap();
    let requests = lines
        .lines()
        .map(|line| serde_json::from_str::<Request>(line).unwrap());
    let requests: Vec<_> = requests
        .filter(|request| request.intent == "GetWeather")
        .collect();

    let verbatim = count::<Copied>(&requests).await;
    println!("with `verbatim`: {verbatim:?}");
    assert_eq!((requests.len(), verbatim.with_invention), (100, 0));
    println!("without: {:?}", count::<String>(&requests).await);
}
