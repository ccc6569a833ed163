//! Evaluation, on fakes whose mistakes are planted.

mod pairing;
mod report;
mod running;
mod scoring;

use serde_json::json;
use strictly::testing::{FakeEndpoint, FakeRouter, Reply};
use strictly::{Evaluation, EvaluationReport, Score};

/// Answers each input, a number, as `script` says for that number and the model that is asked.
fn answering(
    name: &str,
    mut script: impl FnMut(&str, usize) -> Reply + Send + 'static,
) -> FakeEndpoint {
    FakeEndpoint::answering(name, move |request| {
        let number = request.body["messages"][1]["content"]
            .as_str()
            .unwrap()
            .parse()
            .unwrap();
        script(request.body["model"].as_str().unwrap(), number)
    })
}

fn scripted(script: impl FnMut(&str, usize) -> Reply + Send + 'static) -> FakeRouter {
    FakeRouter::start([answering("Fake", script)])
}

/// Examples whose input is a number, and whose label is the same number.
fn numbers(count: usize) -> impl Iterator<Item = (String, usize)> {
    (0..count).map(|number| (number.to_string(), number))
}

fn says(number: usize) -> Reply {
    Reply::json(json!({"value": number}))
}

fn counts(score: Score) -> [usize; 4] {
    [score.right, score.wrong, score.invented, score.missed]
}

async fn refusal(
    evaluation: Evaluation<
        '_,
        impl serde::Serialize + serde::de::DeserializeOwned + Send + 'static,
    >,
) -> String {
    evaluation.await.unwrap_err().to_string()
}

fn fields(report: &EvaluationReport) -> Vec<(&str, [usize; 4])> {
    report.models[0]
        .fields
        .iter()
        .map(|(path, score)| (path.as_str(), counts(*score)))
        .collect()
}
