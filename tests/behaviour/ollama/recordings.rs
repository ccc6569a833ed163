//! Real exchanges with Ollama. They belong to other projects, so they are read from the folder in
//! `STRICTLY_OUTSIDE_FILES`.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use strictly::{Mode, StructuredOutput, structured_output};

use super::native;
use crate::scripted::{Response, Server};

#[structured_output]
#[derive(Deserialize, Serialize)]
struct Verdict {
    /// Whether it is a fruit.
    is_fruit: bool,
}

#[structured_output]
#[derive(Deserialize, Serialize)]
#[allow(non_camel_case_types)]
struct square_root {
    /// The number.
    number: u32,
}

/// The outcome, in the form of a recording's `expect`.
async fn replay<T: StructuredOutput + Serialize>(response: Response, mode: Mode) -> Value {
    let server = Server::replying([response]);
    match native(&server).mode(mode).max_attempts(1).build().unwrap().extract::<T>("input").await {
        Ok(value) => json!({"json": value}),
        Err(error) => json!({"error": format!("{:?}", error.kind())}),
    }
}

#[tokio::test]
#[ignore = "needs STRICTLY_OUTSIDE_FILES"]
async fn each_gives_its_value_or_its_kind_wherever_it_is_cut() {
    let folder = PathBuf::from(std::env::var_os("STRICTLY_OUTSIDE_FILES").expect("set STRICTLY_OUTSIDE_FILES"));
    let paths: Vec<_> = folder.join("vendors/ollama").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty());
    for path in paths {
        let mut recording: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        let has_tool = recording["expect"].as_object_mut().unwrap().remove("tool").is_some();
        let (status, body) = (&recording["response"]["status"], &recording["response"]["body"]);
        for seed in 0..8 {
            let response = Response::new(status.as_u64().unwrap() as u16).body(body.as_str().unwrap());
            let outcome = match has_tool {
                true => replay::<square_root>(response.cut_at_random(seed), Mode::Tool).await,
                false => replay::<Verdict>(response.cut_at_random(seed), Mode::JsonSchema).await,
            };
            assert_eq!(outcome, recording["expect"], "{path:?}, seed {seed}");
        }
    }
}
