//! Helpers for many tests.

use std::fmt::Debug;
use std::time::Duration;

use serde_json::Value;
use strictly::testing::{FakeEndpoint, FakeRouter, Reply};
use strictly::{DecodeErrorKind, StructuredOutput, parse};
use strictly_tests::Shipment;

pub const NOTE: &str = "UPS 1Z999AA1 arrives in 3 days";
pub const GOOD: &str = r#"{"tracking_number":"1Z999AA1","carrier":"UPS","eta_days":3}"#;
pub const WRONG: &str = r#"{"tracking_number":"1Z999AA1","carrier":"UPS","eta_days":-3}"#;
/// Long enough that a healthy reply on a busy machine is never taken for a stall.
pub const PATIENCE: Duration = Duration::from_millis(600);

/// For cases that run side by side on one thread. Making a client blocks that thread, so each case waits here
/// until all have made theirs, and only then starts its clocks.
pub async fn let_the_others_set_up() {
    tokio::task::yield_now().await;
}

pub fn shipment() -> Shipment {
    Shipment {
        tracking_number: "1Z999AA1".into(),
        carrier: "UPS".into(),
        eta_days: Some(3),
    }
}

pub fn good() -> Reply {
    Reply::text(GOOD)
}

/// `Bad` is drawn unless it is ruled out.
pub fn bad_then_good(bad: Reply) -> FakeRouter {
    FakeRouter::start([
        FakeEndpoint::new("Bad", bad),
        FakeEndpoint::new("Good", good()).weight(0),
    ])
}

pub fn schema<T: StructuredOutput>() -> Value {
    serde_json::from_str(T::SCHEMA).unwrap()
}

#[track_caller]
pub fn refusal<T: StructuredOutput + Debug>(reply: &str) -> DecodeErrorKind {
    parse::<T>(reply).expect_err(reply).kind()
}

#[track_caller]
pub fn violations<T: StructuredOutput + Debug>(reply: &str) -> Vec<String> {
    parse::<T>(reply)
        .expect_err(reply)
        .violations()
        .iter()
        .map(ToString::to_string)
        .collect()
}

/// Waits for the other side of a connection to notice something.
pub async fn eventually(condition: impl Fn() -> bool) {
    for _ in 0..1_000 {
        if condition() {
            return;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    panic!("it never happened");
}

/// For a test that builds hundreds of clients, each of which would otherwise load the CA certificates.
pub fn shared_http() -> reqwest::Client {
    let builder = reqwest::Client::builder()
        .no_proxy()
        .pool_max_idle_per_host(0);
    builder
        .redirect(reqwest::redirect::Policy::none())
        .build()
        .unwrap()
}
