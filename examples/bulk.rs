//! Extracts a shipment from each file in a folder: `bulk MODEL FOLDER OUT`.
//!
//! It appends a line `{"file": .., "value": ..}` to OUT for each, and skips those that OUT has, so
//! it can be stopped at any moment and run again. Hidden files and subfolders are left out.

mod common;

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use common::{NOTE, SHIPMENT, Shipment};
use futures_util::StreamExt;
use indicatif::{ProgressBar, ProgressStyle};
use serde::{Deserialize, Serialize};
use strictly::Client;
use strictly::testing::{FakeEndpoint, Reply};

const CONCURRENCY: usize = 8;
const LINE_START: &[u8] = br#"{"file":"#;

#[derive(Deserialize, Serialize)]
struct Line {
    file: String,
    value: Shipment,
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    ensure!(
        [0, 3].contains(&arguments.len()),
        "usage: bulk MODEL FOLDER OUT"
    );
    let (builder, router) = common::real_or_fake(
        arguments.first().map(String::as_str),
        [FakeEndpoint::new("Fake", Reply::text(SHIPMENT))],
    );
    if let ([_, folder, out], None) = (&arguments[..], &router) {
        return run(&builder.build()?, folder.as_ref(), out.as_ref()).await;
    }

    // Scripted values must never get into a real OUT, where a later run would take them as done.
    eprintln!("It uses 200 sample notes and a temporary output, and touches none of your files.");
    let folder = tempfile::tempdir()?;
    (0..200).try_for_each(|number| fs::write(folder.path().join(format!("{number}.txt")), NOTE))?;
    run(
        &builder.build()?,
        folder.path(),
        &folder.path().join("out.jsonl"),
    )
    .await
}

async fn run(client: &Client, folder: &Path, out_path: &Path) -> anyhow::Result<()> {
    let entries =
        fs::read_dir(folder).with_context(|| format!("cannot read the folder {folder:?}"))?;
    let mut paths = entries
        .map(|entry| Ok(entry?.path()))
        .collect::<std::io::Result<Vec<PathBuf>>>()?;
    let (mut out, done) =
        resume(out_path).with_context(|| format!("cannot use {out_path:?} as the output"))?;
    let out_path = out_path.canonicalize()?;
    let is_hidden = |path: &Path| name(path).starts_with('.');
    paths.retain(|path| {
        path.is_file()
            && !is_hidden(path)
            && !done.contains(&name(path))
            && path.canonicalize().is_ok_and(|path| path != out_path)
    });
    paths.sort();

    let bar = ProgressBar::new(paths.len() as u64).with_style(ProgressStyle::with_template(
        "{wide_bar} {pos}/{len} {msg}",
    )?);
    let complain = |message: String| bar.suspend(|| eprintln!("{message}"));
    let texts = paths.iter().filter_map(|path| {
        let text = common::read_text(path).inspect_err(|error| complain(format!("{error:#}")));
        Some((name(path), text.inspect_err(|_| bar.inc(1)).ok()?))
    });
    let mut results = client
        .extract_many::<Shipment>(texts)
        .concurrency(CONCURRENCY)
        .run();
    while let Some((file, result)) = results.next().await {
        match result {
            // One write for each line, so that a kill can tear only the last.
            Ok(extracted) => out.write_all(
                (serde_json::to_string(&Line {
                    file,
                    value: extracted.value,
                })? + "\n")
                    .as_bytes(),
            )?,
            Err(error) => complain(format!("{file:?}: {error}")),
        }
        bar.set_message(format!("${:.4}", results.totals().known_cost));
        bar.inc(1);
    }
    out.sync_all()?;
    bar.finish();

    let totals = results.totals();
    println!(
        "{} extracted, {} done before; ${:.4} known cost",
        totals.succeeded,
        done.len(),
        totals.known_cost
    );
    let left = paths.len() as u64 - totals.succeeded;
    ensure!(
        left == 0,
        "{left} files are not done; run again to retry them"
    );
    Ok(())
}

/// A name that is not Unicode is escaped, so that two such names stay apart.
fn name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_str()
        .map_or_else(|| format!("{name:?}"), str::to_owned)
}

/// Opens OUT for appending, and gives the files that it has.
fn resume(path: &Path) -> anyhow::Result<(File, HashSet<String>)> {
    #[derive(Deserialize)]
    struct Done {
        file: String,
    }
    let mut out = File::options()
        .read(true)
        .append(true)
        .create(true)
        .open(path)?;
    out.try_lock().context("another run is writing to it")?;
    let (mut done, mut reader, mut line, mut length) = (
        HashSet::new(),
        BufReader::new(out.try_clone()?),
        Vec::new(),
        0,
    );
    for number in 1.. {
        line.clear();
        if reader.read_until(b'\n', &mut line)? == 0 {
            break;
        }
        let (json, is_ended) = (
            line.strip_prefix("\u{feff}".as_bytes())
                .unwrap_or(&line)
                .trim_ascii(),
            line.ends_with(b"\n"),
        );
        match serde_json::from_slice::<Done>(json) {
            Ok(Done { file }) => drop(done.insert(file)),
            Err(_) if json.is_empty() => {}
            // Only what could be the start of one of our own lines is cut off.
            Err(error)
                if !is_ended
                    && error.is_eof()
                    && (json.starts_with(LINE_START) || LINE_START.starts_with(json)) =>
            {
                out.set_len(length)?;
                break;
            }
            Err(_) => bail!(
                "line {number} is not one {{\"file\": .., \"value\": ..}} in UTF-8, ending in LF or CRLF"
            ),
        }
        if !is_ended {
            out.write_all(b"\n")?;
        }
        length += line.len() as u64;
    }
    Ok((out, done))
}

#[cfg(test)]
mod tests {
    use std::process::{Command, Stdio};
    use std::time::Duration;

    use strictly::testing::FakeRouter;

    use super::*;

    fn notes(count: usize) -> (tempfile::TempDir, PathBuf) {
        let folder = tempfile::tempdir().unwrap();
        (0..count).for_each(|number| {
            fs::write(
                folder.path().join(format!("{number}.txt")),
                format!("note {number}"),
            )
            .unwrap()
        });
        let out = folder.path().join("out.jsonl");
        (folder, out)
    }

    fn files_in(out: &Path) -> Vec<String> {
        let text = common::read_text(out).unwrap();
        let mut files: Vec<_> = text
            .lines()
            .filter(|line| !line.is_empty())
            .map(|line| serde_json::from_str::<Line>(line).unwrap().file)
            .collect();
        files.sort();
        files
    }

    #[tokio::test]
    async fn only_a_torn_last_line_is_cut_off() {
        let router = FakeRouter::replying([Reply::text(SHIPMENT)]);
        let line = |file| format!(r#"{{"file":"{file}.txt","value":{SHIPMENT}}}"#);
        let cases = [
            (format!("{}\n{}", line(0), &line(1)[..30]), 2),
            (format!("{}\n{{\"fi", line(0)), 2),
            (format!("\u{feff}{}\r\n\r\n{}", line(0), line(1)), 1),
        ];
        for (before, requests) in cases {
            let ((folder, out), sent) = (notes(3), router.request_count());
            fs::write(&out, before).unwrap();
            run(&router.client(), folder.path(), &out).await.unwrap();
            assert_eq!(
                (files_in(&out), router.request_count() - sent),
                (
                    ["0.txt", "1.txt", "2.txt"].map(String::from).into(),
                    requests
                )
            );
        }

        let (folder, out) = notes(1);
        for foreign in [
            "my only copy".to_owned(),
            format!("{}\r{}\r", line(0), line(1)),
        ] {
            fs::write(&out, &foreign).unwrap();
            assert!(
                format!(
                    "{:#}",
                    run(&router.client(), folder.path(), &out)
                        .await
                        .unwrap_err()
                )
                .contains("line 1")
            );
            assert_eq!(fs::read_to_string(&out).unwrap(), foreign);
        }
    }

    #[test]
    fn a_line_may_be_torn_at_any_byte() {
        let line = r#"{"file":"é\u0001.txt","value":{"tracking_number":"名\"","carrier":"","eta_days":null}}"#;
        for end in 0..line.len() {
            let (_folder, out) = notes(0);
            fs::write(&out, &line.as_bytes()[..end]).unwrap();
            assert_eq!(
                (resume(&out).unwrap().1.len(), fs::read(&out).unwrap().len()),
                (0, 0),
                "{end}"
            );
        }
    }

    /// The test runs itself again as the process to be killed.
    #[tokio::test]
    async fn killed_at_any_point_it_ends_with_each_file_once_and_resends_only_what_was_in_flight() {
        if let (Some(folder), Ok(url)) = (
            std::env::var_os("BULK_FOLDER").map(PathBuf::from),
            std::env::var("BULK_URL"),
        ) {
            return run(
                &Client::builder("a/b").base_url(url).build().unwrap(),
                &folder,
                &folder.join("out.jsonl"),
            )
            .await
            .unwrap();
        }
        let (router, (folder, out)) = (
            FakeRouter::replying([Reply::text(SHIPMENT).delay(Duration::from_millis(5))]),
            notes(400),
        );
        let kill_points = [1, 9, 37, 38, 113, 170, 251, 333];
        for requests in kill_points {
            let mut command = Command::new(std::env::current_exe().unwrap());
            command
                .arg("killed_at_any_point")
                .env("BULK_FOLDER", folder.path())
                .env("BULK_URL", router.url());
            let mut child = command.stdout(Stdio::null()).spawn().unwrap();
            while router.request_count() < requests && child.try_wait().unwrap().is_none() {
                std::thread::sleep(Duration::from_micros(200));
            }
            child.kill().unwrap();
            child.wait().unwrap();
        }
        run(&router.client(), folder.path(), &out).await.unwrap();

        let mut expected: Vec<String> = (0..400).map(|number| format!("{number}.txt")).collect();
        expected.sort();
        assert_eq!(files_in(&out), expected);
        println!("{} requests", router.request_count());
        assert!(router.request_count() <= 400 + kill_points.len() * CONCURRENCY);
    }
}
