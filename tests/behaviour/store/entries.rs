//! Entries on disk, and what happens when the disk fails.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use strictly::testing::FakeRouter;
use strictly::{Client, ErrorKind, Storage, StorageError, Store};
use strictly_tests::Shipment;

use super::{files, stored};
use crate::support::{NOTE, good, shipment};

/// The folder has one entry of each version. None of them may ever be changed.
#[tokio::test]
async fn an_entry_of_version_1_opens() {
    let store = Store::open(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/behaviour/store/released"
    ))
    .unwrap();
    let client = Client::builder("openai/gpt-4o")
        .store(store.replay_only())
        .build()
        .unwrap();
    let request = client
        .extract::<Vec<String>>("We flew from Oslo to Lima.")
        .system("List the cities.");
    let done = request
        .temperature(0.5)
        .max_tokens(100)
        .example("Snow in Rome.", ["Rome"])
        .with_report()
        .await
        .unwrap();
    assert_eq!(
        (done.value, done.report.attempts[0].stored.unwrap().cost),
        (vec!["Oslo".to_owned(), "Lima".to_owned()], Some(0.25))
    );
}

#[tokio::test]
async fn an_entry_is_private_and_holds_no_key() {
    let (router, parent) = (FakeRouter::replying([good()]), tempfile::tempdir().unwrap());
    let folder = parent.path().join("new/replies");
    let builder = router
        .builder()
        .base_url(format!("{}?token=hunter2", router.url()))
        .header("x-token", "hunter2");
    let client = builder
        .extra_field("api_key", "hunter2")
        .store(Store::open(&folder).unwrap())
        .build()
        .unwrap();
    client.extract::<Shipment>(NOTE).await.unwrap();
    let [file] = &files(&folder)[..] else {
        panic!("there is not just one file")
    };
    let (entry, key) = (
        std::fs::read_to_string(file).unwrap(),
        router.requests()[0].headers["authorization"].clone(),
    );
    assert!(
        entry.contains(NOTE)
            && !entry.contains("hunter2")
            && !entry.contains(key.trim_start_matches("Bearer "))
    );
    #[cfg(unix)]
    for (path, mode) in [(file, 0o600), (&folder, 0o700)] {
        assert_eq!(
            std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777,
            mode
        );
    }
    assert_eq!(
        Store::open(file).unwrap_err().kind(),
        ErrorKind::InvalidOptions
    );
}

#[tokio::test]
async fn a_damaged_entry_is_asked_for_again_and_one_saved_on_windows_is_not() {
    let (_router, folder, client) = stored([good()]);
    client.extract::<Shipment>(NOTE).await.unwrap();
    let file = files(&folder).remove(0);
    let entry = std::fs::read_to_string(&file).unwrap();
    let damaged = [
        &entry[..entry.len() / 2],
        "",
        &entry.replace(r#"eta_days\":3"#, r#"eta_days\":7"#),
    ]
    .map(Vec::from);
    for bytes in damaged.into_iter().chain([vec![0xFF; 9]]) {
        std::fs::write(&file, bytes).unwrap();
        let done = client
            .extract::<Shipment>(NOTE)
            .with_report()
            .await
            .unwrap();
        assert_eq!(
            (
                done.value,
                done.report.is_stored(),
                done.report.store_problems.len()
            ),
            (shipment(), false, 1)
        );
        assert!(
            client
                .extract::<Shipment>(NOTE)
                .with_report()
                .await
                .unwrap()
                .report
                .is_stored()
        );
    }
    std::fs::write(&file, format!("\u{feff}{}", entry.replace('\n', "\r\n"))).unwrap();
    assert!(
        client
            .extract::<Shipment>(NOTE)
            .with_report()
            .await
            .unwrap()
            .report
            .is_stored()
    );

    let newer = entry.replace(r#""version": 1"#, r#""version": 99"#);
    std::fs::write(&file, &newer).unwrap();
    let report = client
        .extract::<Shipment>(NOTE)
        .with_report()
        .await
        .unwrap()
        .report;
    assert!(
        report.store_problems[0].contains("later release")
            && std::fs::read_to_string(&file).unwrap() == newer
    );
}

#[tokio::test]
async fn a_folder_that_cannot_be_written_loses_no_value() {
    let (_router, folder, client) = stored([good()]);
    std::fs::remove_dir(&folder).unwrap();
    let done = client
        .extract::<Shipment>(NOTE)
        .with_report()
        .await
        .unwrap();
    assert!(
        done.value == shipment() && done.report.store_problems[0].contains("could not be written")
    );
}

#[derive(Clone, Default)]
struct Table(Arc<Mutex<HashMap<String, String>>>);

impl Storage for Table {
    async fn get(&self, key: &str) -> Result<Option<String>, StorageError> {
        Ok(self.0.lock().unwrap().get(key).cloned())
    }

    async fn put(&self, key: &str, entry: &str) -> Result<(), StorageError> {
        self.0.lock().unwrap().insert(key.into(), entry.into());
        Ok(())
    }
}

#[tokio::test]
async fn workers_share_a_storage_of_their_own() {
    let (router, table) = (FakeRouter::replying([good()]), Table::default());
    for _ in 0..2 {
        let worker = router
            .builder()
            .store(Store::new(table.clone()))
            .build()
            .unwrap();
        assert_eq!(worker.extract::<Shipment>(NOTE).await.unwrap(), shipment());
    }
    assert_eq!(
        (router.request_count(), table.0.lock().unwrap().len()),
        (1, 1)
    );
}

#[tokio::test]
async fn a_storage_that_hangs_does_not_hold_a_call_past_its_deadline() {
    struct Hung;

    impl strictly::Storage for Hung {
        async fn get(&self, _: &str) -> Result<Option<String>, strictly::StorageError> {
            std::future::pending().await
        }

        async fn put(&self, _: &str, _: &str) -> Result<(), strictly::StorageError> {
            Ok(())
        }
    }

    let deadline = std::time::Duration::from_millis(50);
    let router = FakeRouter::replying([good()]);
    let request = router
        .client()
        .extract::<Shipment>(NOTE)
        .store(Store::new(Hung));
    let error = request.deadline(deadline).await.unwrap_err();
    assert!(
        error
            .to_string()
            .contains("deadline passed while its store was read"),
        "{error}"
    );
}
