//! Real exchanges with OpenRouter, and a public JSON test suite. They belong to other projects, so
//! they are read from the folder in `STRICTLY_OUTSIDE_FILES`.

#![allow(non_camel_case_types)]

mod exchanges;
mod vendors;

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use strictly::ErrorKind::{self, *};
use strictly::testing::{FakeRouter, Reply};
use strictly::{Endpoint, Mode, StructuredOutput, parse, structured_output};
use strictly_tests::Shipment;

use crate::scripted::Response;

pub fn folder() -> PathBuf {
    std::env::var_os("STRICTLY_OUTSIDE_FILES")
        .expect("set STRICTLY_OUTSIDE_FILES")
        .into()
}

fn read(path: PathBuf) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// The JSON files of a folder and of those in it, in order.
fn files(folder: PathBuf) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort();
    let all = paths.into_iter().flat_map(|path| {
        if path.is_dir() {
            files(path)
        } else {
            vec![path]
        }
    });
    all.filter(|path| {
        path.extension()
            .is_some_and(|extension| extension == "json")
    })
    .collect()
}

/// A response as the files give it, to be cut at random bytes.
fn response(recorded: &Value, seed: u64) -> Response {
    let mut response =
        Response::new(recorded["status"].as_u64().unwrap() as u16).cut_at_random(seed);
    for (name, value) in recorded["headers"].as_object().unwrap() {
        response = response.header(name, value.as_str().unwrap());
    }
    let parts = recorded["parts"]
        .as_array()
        .map_or(std::slice::from_ref(&recorded["body"]), Vec::as_slice);
    parts
        .iter()
        .fold(response, |response, part| match part.as_str() {
            Some(text) => response.body(text),
            None => response.pause(Duration::from_millis(part["sleep_ms"].as_u64().unwrap())),
        })
}

/// The status, the content type and the body.
fn recording(number: u32) -> (u16, String, String) {
    let mut paths = std::fs::read_dir(folder().join("recorded"))
        .unwrap()
        .map(|entry| entry.unwrap());
    let entry = paths
        .find(|entry| {
            entry
                .file_name()
                .to_string_lossy()
                .starts_with(&format!("{number:02}-"))
        })
        .unwrap();
    let response = read(entry.path())["response"].take();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    (
        response["status"].as_u64().unwrap() as u16,
        text(&response["headers"]["content-type"]),
        text(&response["body"]),
    )
}

async fn replay<T: StructuredOutput + Serialize>(
    number: u32,
    mode: Mode,
) -> Result<Value, ErrorKind> {
    let (status, content_type, body) = recording(number);
    let router = FakeRouter::replying([Reply::http(status, &content_type, body)]);
    match router
        .client()
        .extract::<T>("input")
        .mode(mode)
        .max_attempts(1)
        .with_report()
        .await
    {
        Ok(extracted) => {
            assert!(
                extracted.report.provider().is_some()
                    && extracted.report.usage().completion_tokens > 0,
                "{number}"
            );
            Ok(serde_json::to_value(extracted.value).unwrap())
        }
        Err(error) => {
            println!("{number}: {error}");
            Err(error.kind())
        }
    }
}

macro_rules! types {
    ($($name:ident { $($field:ident: $type:ty),+ })+) => {$(
        #[structured_output]
        #[derive(Deserialize, Serialize)]
        struct $name { $(#[doc = "A field."] $field: $type),+ }
    )+};
}

use types;

types! {
    Person { name: String, age: u8 }
    Plan { release: Release, checks: Vec<Check> }
    Release { lane: String, risk: String }
    Check { name: String, required: bool }
    Answer { answer: String }
    Animals { list: Vec<String> }
    Colors { colors: Vec<String> }
    Rated { answer: String, confidence: String }
    Greeting { greeting: String }
    Tasks { tasks: Vec<Task>, total_count: u8 }
    Task { title: String, priority: String, completed: bool }
    file_report { summary: String }
    insert_level_with_spaces { level: Level, spaces: Vec<Space> }
    Level { level_name: String, level_type: String }
    Space { space_name: String, space_type: String }
    Counted { message: String, count: u8 }
    Fruit { is_fruit: bool }
    reasoning_weather { city: String }
}

#[tokio::test]
#[ignore = "needs STRICTLY_OUTSIDE_FILES"]
async fn recorded_answers_give_their_values() {
    macro_rules! check {
        ($($number:literal $type:ident $mode:ident $pointer:literal = $expected:expr;)+) => {$(
            assert_eq!(replay::<$type>($number, Mode::$mode).await.unwrap().pointer($pointer), Some(&json!($expected)));
        )+};
    }
    check! {
        1 Person JsonSchema "/age" = 30;
        2 Plan JsonSchema "/checks/1/name" = "replay";
        3 Answer JsonSchema "/answer" = r#"{ "tree_species": "Oak" }"#;
        4 Animals JsonSchema "/list/2" = "bird";
        5 Colors JsonSchema "/colors/0" = "red";
        8 Rated JsonSchema "/confidence" = "high";
        10 Greeting JsonObject "/greeting" = "Hello, welcome!";
        11 Tasks Prompt "/total_count" = 3;
        16 insert_level_with_spaces Tool "/spaces/1/space_type" = "living-room";
        23 Answer JsonSchema "/answer" = r#"{"common_tree_species": "Oak"}"#;
        24 Counted JsonSchema "/count" = 1;
        30 Fruit JsonObject "/is_fruit" = true;
        31 reasoning_weather Tool "/city" = "Berlin";
    }
}

#[tokio::test]
#[ignore = "needs STRICTLY_OUTSIDE_FILES"]
async fn recorded_failures_give_their_kinds() {
    assert_eq!(replay::<Colors>(6, Mode::JsonSchema).await, Err(Garbled));
    for number in [15, 32] {
        assert_eq!(
            replay::<file_report>(number, Mode::Tool).await,
            Err(TokenLimit)
        );
    }
    let kinds: [(&[u32], _); 10] = [
        (&[7, 17, 19, 22, 33], TokenLimit),
        (&[9], EmptyReply),
        (&[12, 13, 14, 25], Refusal),
        (&[18, 20, 21, 26, 27, 28, 29], Garbled),
        (&[34, 35, 36, 37, 38, 39], ProviderRejected),
        (&[40], ContextTooLong),
        (&[41, 42], UnknownModel),
        (&[43, 44], BadRequest),
        (&[45, 46], BadKey),
        (&[47], RateLimited),
    ];
    for (numbers, kind) in kinds {
        for &number in numbers {
            assert_eq!(
                replay::<Shipment>(number, Mode::JsonSchema).await,
                Err(kind),
                "{number}"
            );
        }
    }
}

#[tokio::test]
#[ignore = "needs STRICTLY_OUTSIDE_FILES"]
async fn recorded_lookups_are_read() {
    let answering = |number| {
        let (status, content_type, body) = recording(number);
        FakeRouter::start([]).answering_lookups(Reply::http(status, &content_type, body))
    };
    let record = answering(48)
        .client()
        .generation("id", Duration::ZERO)
        .await
        .unwrap()
        .unwrap();
    assert_eq!(
        (record.provider_name.as_deref(), record.total_cost),
        (Some("OpenAI"), Some(0.000011))
    );
    assert_eq!(
        answering(49)
            .client()
            .generation("id", Duration::ZERO)
            .await
            .unwrap(),
        None
    );
    let endpoints = answering(51).client().endpoints("a/b").await.unwrap();
    // The list of all models, which says nothing about endpoints, must not pass for an empty catalogue.
    assert_eq!(
        answering(50)
            .client()
            .endpoints("a/b")
            .await
            .unwrap_err()
            .kind(),
        Unavailable
    );
    let facts = |endpoint: &Endpoint| {
        (
            endpoint.slug().to_owned(),
            endpoint.supports_schemas(),
            endpoint.supports_forced_tool(),
        )
    };
    assert_eq!(
        (endpoints.len(), facts(&endpoints[0]), facts(&endpoints[1])),
        (
            6,
            ("open-inference".into(), true, true),
            ("gmicloud".into(), false, false)
        )
    );
}

#[test]
#[ignore = "needs STRICTLY_OUTSIDE_FILES"]
fn the_json_test_suites_strings_and_numbers_are_read_exactly() {
    let suite = read(folder().join("json-suite.json"));
    for (name, list) in suite["files"].as_object().unwrap() {
        let list = list.as_str().unwrap();
        let reply = format!(r#"{{"value":{list}}}"#);
        if name.starts_with("y_number") {
            assert_eq!(
                parse::<Vec<f64>>(&reply).unwrap(),
                serde_json::from_str::<Vec<f64>>(list).unwrap(),
                "{name}"
            );
        } else {
            assert_eq!(
                parse::<Vec<String>>(&reply).unwrap(),
                serde_json::from_str::<Vec<String>>(list).unwrap(),
                "{name}"
            );
        }
    }
}
