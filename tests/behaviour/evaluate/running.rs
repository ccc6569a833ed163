//! Which models are asked, and what happens when a run cannot go on.

use serde_json::json;
use strictly::testing::{FakeRouter, Reply};
use strictly::{Comparison, ErrorKind, Store};

use super::{counts, numbers, refusal, says, scripted};

#[tokio::test]
async fn the_clients_own_model_is_tested_and_no_fallback_answers_for_it() {
    let router = scripted(|model, number| {
        if model == "a/own" && number == 1 {
            Reply::refusal("No.")
        } else {
            says(number)
        }
    });
    let spare = scripted(|_, number| says(number));
    let client = router
        .builder()
        .model("a/own")
        .fallback_models(["a/spare"])
        .fallback_client(spare.client())
        .build()
        .unwrap();
    let report = client.evaluate(numbers(3)).await.unwrap();
    let [own] = &report.models[..] else {
        panic!("{report}")
    };
    assert_eq!(
        (own.model.as_str(), counts(own.score), spare.request_count()),
        ("a/own", [2, 0, 0, 1], 0)
    );
    assert_eq!(own.summary.failures, [(ErrorKind::Refusal, 1)].into());
}

#[tokio::test]
async fn named_clients_keep_their_servers_and_options() {
    let (near, far) = (scripted(|_, number| says(number)), scripted(|_, _| says(0)));
    let clients = [("far", far.builder().temperature(0.5).build().unwrap())];
    let mut seen = Vec::new();
    let evaluation = near
        .client()
        .evaluate(numbers(3))
        .models(["a/near"])
        .clients(clients);
    let report = evaluation
        .on_progress(|progress| seen.push((progress.done, progress.total)))
        .await
        .unwrap();
    let scores: Vec<_> = report
        .models
        .iter()
        .map(|one| (one.model.as_str(), counts(one.score)))
        .collect();
    assert_eq!(scores, [("a/near", [3, 0, 0, 0]), ("far", [1, 2, 0, 0])]);
    assert_eq!(far.requests()[0].body["temperature"], 0.5);
    assert_eq!(seen, (1..=6).map(|done| (done, 6)).collect::<Vec<_>>());
}

#[tokio::test]
async fn mistakes_in_the_options_are_refused_before_any_request() {
    let router = scripted(|_, number| says(number));
    let of = |count| router.client().evaluate(numbers(count));
    for (evaluation, words) in [
        (of(0), "no examples"),
        (
            of(1).models(["a/b", "a/c"]).models(["a/b"]),
            "`a/b` is given twice",
        ),
        (
            of(1).models(Vec::<String>::new()),
            "list of models is empty",
        ),
        (of(1).models(["a/b", " "]), "name is empty"),
        (of(1).fallback_models(["a/b"]), "takes no fallback"),
        (of(1).fallback_client(router.client()), "takes no fallback"),
        (of(1).model("a/b").models(["a/c"]), "`model` has no effect"),
        (
            of(1).clients([("other", router.client())]).temperature(0.0),
            "its own options",
        ),
        (of(1).concurrency(0), "at least 1"),
    ] {
        let message = refusal(evaluation).await;
        assert!(message.contains(words), "{message}");
    }
    assert_eq!(router.request_count(), 0);
}

#[tokio::test]
async fn one_spend_cap_covers_all_models_and_unasked_examples_are_not_misses() {
    let router = scripted(|_, number| says(number).cost(Some(0.01)));
    let report = router
        .client()
        .evaluate(numbers(10))
        .models(["a/one", "a/two"])
        .spend_cap(0.07)
        .await
        .unwrap();
    assert_eq!(
        (report.stopped, router.request_count()),
        (Some(ErrorKind::SpendCap), 7)
    );
    assert!((report.spent.total().unwrap() - 0.07).abs() < 1e-9);
    let results: Vec<_> = report
        .models
        .iter()
        .map(|one| (counts(one.score), one.unasked()))
        .collect();
    assert_eq!(results, [([4, 0, 0, 0], 6), ([3, 0, 0, 0], 7)]);
    assert_eq!(report.lead.as_ref().unwrap().examples, 3);
    let text = report.to_string();
    assert!(
        text.starts_with("The run stopped early")
            && text.contains("a/two: 7 not scored (SpendCap)"),
        "{text}"
    );
    assert!(std::panic::catch_unwind(|| report.assert_wholly_right(0.5)).is_err());
}

#[tokio::test]
async fn with_a_store_a_run_goes_on_where_it_stopped_and_models_keep_their_costs() {
    let folder = tempfile::tempdir().unwrap();
    let router = scripted(|_, number| says(number).cost(Some(0.01)));
    let store = || Store::open(folder.path().to_str().unwrap()).unwrap();
    let evaluation = || {
        router
            .client()
            .evaluate(numbers(5))
            .models(["a/one", "a/two"])
            .store(store())
    };
    let first = evaluation().spend_cap(0.04).await.unwrap();
    let second = evaluation().await.unwrap();
    assert_eq!((second.stopped, router.request_count()), (None, 10));
    assert!((second.spent.total().unwrap() - 0.06).abs() < 1e-9);
    for (before, model) in first.models.iter().zip(&second.models) {
        assert!((model.summary.cost.total().unwrap() - 0.05).abs() < 1e-9);
        assert_eq!(counts(model.providers["Fake"].score), [5, 0, 0, 0]);
        let before = before
            .examples
            .iter()
            .find(|result| result.is_scored)
            .unwrap();
        let again = &model.examples[before.index];
        assert_eq!((again.is_stored, again.usage), (true, before.usage));
        assert!(again.elapsed.abs_diff(before.elapsed).as_millis() <= 1);
    }
}

#[tokio::test]
async fn a_key_that_fails_keeps_what_was_paid_for_and_is_an_error_if_nothing_was() {
    for good in [0, 2] {
        let script = move |_: &str, number| {
            if number < good {
                says(number)
            } else {
                Reply::error(401, "No.", json!({}))
            }
        };
        let router = scripted(script);
        match router.client().evaluate(numbers(5)).concurrency(1).await {
            Err(error) => assert_eq!((good, error.kind()), (0, ErrorKind::BadKey)),
            Ok(report) => {
                let model = &report.models[0];
                assert_eq!((good, report.stopped), (2, Some(ErrorKind::BadKey)));
                assert_eq!(
                    (
                        counts(model.score),
                        model.unasked(),
                        model.summary.failures.len()
                    ),
                    ([2, 0, 0, 0], 3, 0)
                );
            }
        }
    }
}

#[tokio::test]
async fn an_input_that_cannot_be_sent_is_not_the_models_miss() {
    let router = FakeRouter::replying([says(1)]);
    let report = router
        .client()
        .evaluate::<u8>([("", 1), ("one", 1)])
        .await
        .unwrap();
    assert_eq!(
        (counts(report.models[0].score), report.models[0].unasked()),
        ([1, 0, 0, 0], 1)
    );
    assert!(
        report
            .to_string()
            .contains("1 not scored (InvalidInput), such as example 0")
    );
}

#[tokio::test]
#[should_panic = "the user's own"]
async fn a_panic_in_a_comparison_reaches_the_caller() {
    let router = FakeRouter::replying([says(1)]);
    let _ = router
        .client()
        .evaluate(numbers(1))
        .compare("", Comparison::custom(|_, _| panic!("the user's own")))
        .await;
}
