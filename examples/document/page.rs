//! One self-contained page: the text on the left with its spans highlighted, and each row beside its spans.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::ops::Range;

use html_escape::{encode_double_quoted_attribute, encode_text};
use serde::Serialize;
use strictly::Reading;

const HEAD: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Rows and their sources</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; max-width: 80em; margin: 2em auto; padding: 0 1em }
section { display: grid; grid-template-columns: 3fr 2fr; gap: 2em; border-top: 1px solid #ddd }
section > div, p { white-space: pre-wrap; overflow-wrap: anywhere }
p { margin: .3em 0; font: 13px/1.5 monospace }
mark { background: #ffe98a }
mark.several { background: #ffb454 }
mark.missing, p.missing { background: #ffd0d0 }
</style>
"#;

/// A row goes beside the start of its line, unless that is further back than this.
const LONGEST_LINE: usize = 400;

struct Highlight {
    span: Range<usize>,
    label: String,
    is_missing: bool,
}

/// What happens at one byte of the text. Highlights are given by their indices.
#[derive(Default)]
struct Stop {
    opened: Vec<usize>,
    closed: Vec<usize>,
    /// The HTML beside the section that begins here.
    notes: String,
}

pub fn render<Row: Serialize>(text: &str, reading: &Reading<Row>) -> anyhow::Result<String> {
    let mut stops = BTreeMap::from([0, text.len()].map(|at| (at, Stop::default())));
    let mut note = |at: usize, class: &str, words: &str| {
        let line = text.as_bytes()[..at]
            .iter()
            .rev()
            .take(LONGEST_LINE)
            .position(|byte| b"\r\n".contains(byte));
        let notes = &mut stops.entry(at - line.unwrap_or(0)).or_default().notes;
        write!(notes, r#"<p class="{class}">{}</p>"#, encode_text(words))
    };
    let (mut highlights, mut at) = (Vec::new(), 0);
    for (number, row) in (1..).zip(&reading.rows) {
        // A row with no span stays with the row before it.
        at = row
            .spans
            .iter()
            .map(|each| each.span.start)
            .min()
            .unwrap_or(at);
        note(
            at,
            "row",
            &format!("{number}. {}", serde_json::to_string(&row.value)?),
        )?;
        for each in &row.spans {
            let label = format!("{number} {}", each.path);
            highlights.push(Highlight {
                span: each.span.clone(),
                label,
                is_missing: false,
            });
        }
    }
    for row in &reading.rejected {
        let reasons: Vec<&str> = row
            .violations
            .iter()
            .map(|violation| violation.message())
            .collect();
        let verdict = if row.is_withdrawn {
            "Withdrawn"
        } else {
            "Rejected"
        };
        note(
            row.span.start,
            "missing",
            &format!("{verdict}: {}\n{}", row.json, reasons.join("\n")),
        )?;
    }
    for part in &reading.unread {
        note(part.span.start, "missing", &part.error.to_string())?;
        highlights.push(Highlight {
            span: part.span.clone(),
            label: "not read".into(),
            is_missing: true,
        });
    }
    for (index, highlight) in highlights.iter().enumerate() {
        stops
            .entry(highlight.span.start)
            .or_default()
            .opened
            .push(index);
        stops
            .entry(highlight.span.end)
            .or_default()
            .closed
            .push(index);
    }
    Ok(sections(text, &stops, &highlights))
}

/// Elements cannot overlap, so the text is split at every stop, and each part names all the spans that cover it.
fn sections(text: &str, stops: &BTreeMap<usize, Stop>, highlights: &[Highlight]) -> String {
    let (mut page, mut open, mut notes) = (
        format!("{HEAD}<section><div>"),
        BTreeSet::<usize>::new(),
        "",
    );
    let ends = stops.keys().skip(1).copied().chain([text.len()]);
    for ((&start, stop), end) in stops.iter().zip(ends) {
        if !stop.notes.is_empty() {
            page += &format!("</div><aside>{notes}</aside></section>\n<section><div>");
            notes = &stop.notes;
        }
        open.extend(&stop.opened);
        stop.closed.iter().for_each(|index| _ = open.remove(index));
        let part = encode_text(&text[start..end]);
        let class = match open.len() {
            0 => {
                page += &part;
                continue;
            }
            _ if open.iter().any(|&index| highlights[index].is_missing) => "missing",
            1 => "one",
            _ => "several",
        };
        let labels = open
            .iter()
            .map(|&index| &*highlights[index].label)
            .collect::<Vec<_>>()
            .join(", ");
        page += &format!(
            r#"<mark class="{class}" title="{}">{part}</mark>"#,
            encode_double_quoted_attribute(&labels)
        );
    }
    page + &format!("</div><aside>{notes}</aside></section>\n</html>\n")
}
