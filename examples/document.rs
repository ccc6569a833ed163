//! Finds every payment in a long text file: `document [FILE FOLDER [MODEL]]`.
//!
//! It writes `rows.jsonl` and `rows.html` into FOLDER. The page shows the text with each row beside its
//! highlighted spans. Spans count the bytes of the text as UTF-8 without a byte-order mark.

mod common;
#[path = "document/page.rs"]
mod page;
#[path = "document/stand_in.rs"]
mod stand_in;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use serde::{Deserialize, Serialize};
use strictly::{Cited, Client, Store, structured_output};

const LINES: &str = "rows.jsonl";
const PAGE: &str = "rows.html";

/// A payment that the text requires.
#[structured_output]
#[derive(Deserialize, Serialize)]
struct Payment {
    /// Who is paid.
    #[strictly(verbatim)]
    payee: String,
    /// The sum, with its currency.
    #[strictly(verbatim)]
    amount: String,
    /// Days allowed for it, if stated.
    days: Option<Cited<u32>>,
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (text, folder) = match &arguments[..] {
        [] => (
            stand_in::contract(),
            tempfile::Builder::new()
                .prefix("document-")
                .tempdir()?
                .keep(),
        ),
        [file, folder] | [file, folder, _] => (
            read_input(file.as_ref(), folder.as_ref())?,
            PathBuf::from(folder),
        ),
        _ => bail!("usage: document [FILE FOLDER [MODEL]]"),
    };
    let (builder, router) =
        common::real_or_fake(arguments.get(2).map(String::as_str), [stand_in::endpoint()]);
    if router.is_some() {
        eprintln!(
            "A few rules stand in for the model. They know only \"pay NAME $SUM\" and \"within N days\"."
        );
    }
    // A run that was stopped goes on from the replies that it had. The fake has a new port each time.
    let store = Store::open(folder.join("replies"))?;
    let store = if router.is_some() {
        store.any_address()
    } else {
        store
    };
    run(&builder.store(store).build()?, &text, &folder).await
}

/// Reads `file`, unless the output in `folder` would take its place.
fn read_input(file: &Path, folder: &Path) -> anyhow::Result<String> {
    let text = common::read_text(file)?;
    fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {folder:?}"))?;
    let is_input = |name| {
        folder
            .join(name)
            .canonicalize()
            .is_ok_and(|path| file.canonicalize().ok() == Some(path))
    };
    ensure!(
        ![LINES, PAGE].into_iter().any(is_input),
        "the output would overwrite {file:?}; name another folder"
    );
    Ok(text)
}

async fn run(client: &Client, text: &str, folder: &Path) -> anyhow::Result<()> {
    let style = ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes} {msg}")?;
    let bar = ProgressBar::new(text.len() as u64).with_style(style);
    let request = client.extract_all::<Payment>(text).on_progress(|progress| {
        bar.set_position(progress.done_bytes as u64);
        bar.set_message(format!("${:.4}", progress.totals.known_cost));
    });
    let reading = request.with_failures().await;
    bar.finish();

    // A run that got nowhere, such as for a bad key, leaves an earlier run's output alone.
    if let ([], [first, ..]) = (&reading.rows[..], &reading.unread[..]) {
        bail!("{}", first.error);
    }
    let lines = reading
        .rows
        .iter()
        .map(|row| Ok(serde_json::to_string(row)? + "\n"));
    write(folder, LINES, &lines.collect::<anyhow::Result<String>>()?)?;
    write(folder, PAGE, &page::render(text, &reading)?)?;
    println!(
        "{} rows are in {:?} and {:?}",
        reading.rows.len(),
        folder.join(LINES),
        folder.join(PAGE)
    );
    let stored = reading
        .reports
        .iter()
        .filter(|piece| piece.report.is_stored())
        .count();
    println!(
        "{stored} of {} pieces came from an earlier run",
        reading.reports.len()
    );
    reading
        .unread
        .iter()
        .for_each(|part| eprintln!("{}", part.error));
    ensure!(
        reading.is_complete(),
        "some rows are missing; the page shows where"
    );
    Ok(())
}

/// Renames a new file into place, so that nothing is written through a link to the input.
fn write(folder: &Path, name: &str, content: &str) -> anyhow::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(folder)
        .with_context(|| format!("cannot write in {folder:?}"))?;
    file.write_all(content.as_bytes())?;
    file.persist(folder.join(name))
        .with_context(|| format!("cannot write {:?}", folder.join(name)))?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use strictly::testing::{FakeRouter, Reply};

    use super::*;

    #[tokio::test]
    async fn every_payment_of_the_sample_is_written() {
        let (router, folder) = (
            FakeRouter::start([stand_in::endpoint()]),
            tempfile::tempdir().unwrap(),
        );
        let text = stand_in::contract();
        run(&router.client(), &text, folder.path()).await.unwrap();
        let lines = fs::read_to_string(folder.path().join(LINES)).unwrap();
        assert!(
            router.request_count() > 5
                && lines.lines().count() == text.matches("shall pay").count()
        );
    }

    #[tokio::test]
    async fn markup_stays_text_and_spans_may_overlap() {
        let row =
            r#"{"payee":"<b>Ash</b> Ltd","amount":"Ltd $5","days":{"quote":"Ash","value":1}}"#;
        let router = FakeRouter::replying([Reply::text(format!(r#"{{"value":[{row}]}}"#))]);
        let folder = tempfile::tempdir().unwrap();
        run(
            &router.client(),
            "<script>1</script> <b>Ash</b> Ltd $5",
            folder.path(),
        )
        .await
        .unwrap();
        let page = fs::read_to_string(folder.path().join(PAGE)).unwrap();
        assert!(
            !page.contains("<script>") && !page.contains("<b>") && page.contains("&lt;script&gt;")
        );
        assert!(
            page.contains(r#"title="1 payee, 1 days">Ash<"#)
                && page.contains(r#"title="1 payee, 1 amount">Ltd<"#)
        );
    }

    #[test]
    fn the_input_is_never_overwritten() {
        let folder = tempfile::tempdir().unwrap();
        let input = folder.path().join(PAGE);
        fs::write(&input, "my only copy").unwrap();
        let error = read_input(&input, &folder.path().join("new/..")).unwrap_err();
        assert!(error.to_string().contains("would overwrite"), "{error}");
    }
}
