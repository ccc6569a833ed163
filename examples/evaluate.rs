//! Compares models on labelled requests about the weather: `evaluate [CASES MODEL...]`.
//!
//! CASES has a line `{"text": .., "label": {..}}` for each request. A MODEL is one of OpenRouter's, or
//! `NAME=URL` for an OpenAI-compatible server. With no model, it scores two scripted ones.
//! The built-in cases in `evaluate.jsonl` are made up and model-labelled.

mod common;

use anyhow::{Context, anyhow, ensure};
use indicatif::ProgressBar;
use serde::{Deserialize, Serialize};
use strictly::testing::{FakeEndpoint, Reply};
use strictly::{Client, ClientBuilder, Comparison, structured_output};

/// What a request about the weather states.
#[structured_output]
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Weather {
    /// The city or town, if one is named.
    city: Option<String>,
    /// The state of the USA, if one is named.
    state: Option<String>,
    /// The country, if one is named.
    country: Option<String>,
    /// The time or date, if one is given, in the request's words.
    time: Option<String>,
}

#[derive(Deserialize)]
struct Case {
    text: String,
    label: Weather,
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let cases = match arguments.first() {
        Some(path) => read_cases(&common::read_text(path.as_ref())?)
            .with_context(|| format!("cannot use {path:?}"))?,
        None => read_cases(include_str!("evaluate.jsonl"))?,
    };

    let (mut clients, mut _router) = (Vec::new(), None);
    for model in arguments.iter().skip(1) {
        clients.push(match model.split_once('=') {
            Some((name, url)) => (
                name,
                prompted(Client::builder(name).openai_compatible(url))?,
            ),
            None => (model.as_str(), prompted(Client::builder(model))?),
        });
    }
    if clients.is_empty() {
        let (builder, router) = common::real_or_fake(None, [scripted(cases.clone())]);
        for model in ["fake/careful", "fake/hasty"] {
            clients.push((model, prompted(builder.clone().model(model))?));
        }
        _router = router;
    }

    // A server on your own machine most often answers one request at a time.
    let concurrency = if arguments.iter().skip(1).any(|model| model.contains('=')) {
        1
    } else {
        8
    };
    let bar = ProgressBar::new((cases.len() * clients.len()) as u64);
    let evaluation = clients[0]
        .1
        .evaluate::<Weather>(cases)
        .clients(clients)
        .concurrency(concurrency);
    let report = evaluation
        .compare("", Comparison::any_case())
        .on_progress(|progress| bar.set_position(progress.done as u64))
        .await?;
    bar.finish_and_clear();
    println!("{report}");
    ensure!(
        report.models.iter().all(|model| model.unasked() == 0),
        "some examples were not scored"
    );
    Ok(())
}

/// Every model gets the same two worked examples, and is judged by its first answer.
fn prompted(builder: ClientBuilder) -> Result<Client, strictly::Error> {
    let some = |text: &str| Some(text.to_owned());
    let first = Weather {
        city: some("Tarnby"),
        time: some("next friday"),
        ..Weather::default()
    };
    let second = Weather {
        state: some("Ohio"),
        ..Weather::default()
    };
    builder
        .example("Will it snow in Tarnby next friday?", first)
        .example("Give me the forecast for Ohio", second)
        .temperature(0.0)
        .max_tokens(80)
        .ask_again(false)
        .build()
}

fn read_cases(lines: &str) -> anyhow::Result<Vec<(String, Weather)>> {
    ensure!(
        !lines.trim_start().starts_with('['),
        "it is a JSON array; write one object on each line"
    );
    let mut cases = Vec::new();
    for (line, number) in lines
        .replace("\r\n", "\n")
        .split(['\n', '\r'])
        .map(str::trim)
        .zip(1..)
    {
        if line.is_empty() {
            continue;
        }
        let Case { text, label } = serde_json::from_str(line).map_err(|error| {
            // serde counts lines too, and has seen only this one.
            let problem = error.to_string().replace(" at line 1 column", " at column");
            anyhow!(
                r#"line {number} is not one {{"text": .., "label": {{..}}}}: {}"#,
                problem.escape_debug()
            )
        })?;
        ensure!(!text.trim().is_empty(), "line {number} has an empty text");
        cases.push((text, label));
    }
    Ok(cases)
}

/// It answers from the labels. The hasty model drops the time, and takes every state for a city.
fn scripted(cases: Vec<(String, Weather)>) -> FakeEndpoint {
    FakeEndpoint::answering("Fake", move |request| {
        let asked = request.body["messages"]
            .as_array()
            .and_then(|messages| messages.last()?["content"].as_str());
        let label = cases
            .iter()
            .find(|(text, _)| Some(text.as_str()) == asked)
            .map(|(_, label)| label.clone());
        let label = label.unwrap_or_default();
        match request.body["model"].as_str() {
            Some("fake/hasty") => Reply::json(Weather {
                city: label.state.or(label.city),
                state: None,
                time: None,
                ..label
            }),
            _ => Reply::json(label),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const LINE: &str = r#"{"text": "Rain in Oslo?", "label": {"city": "Oslo"}}"#;

    #[test]
    fn a_file_as_people_save_it_reads_like_a_clean_one() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, format!("\u{feff}{LINE}\r\n\r\n  \r\n{LINE}\r{LINE}")).unwrap();
        let case = (
            "Rain in Oslo?".to_owned(),
            Weather {
                city: Some("Oslo".into()),
                ..Weather::default()
            },
        );
        assert_eq!(
            read_cases(&common::read_text(file.path()).unwrap()).unwrap(),
            vec![case; 3]
        );
    }

    #[test]
    fn a_slip_is_reported_with_its_line() {
        let error = read_cases(&format!("{LINE}\r\n\r\n{}", LINE.replace("city", "town")))
            .unwrap_err()
            .to_string();
        assert!(
            error.starts_with("line 3 ") && error.contains("unknown field `town`"),
            "{error}"
        );
    }
}
