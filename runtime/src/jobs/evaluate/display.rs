//! An evaluation's report as text.

use std::collections::BTreeSet;
use std::fmt::{self, Formatter};

use super::lead::Lead;
use super::report::{EvaluationReport, ModelResult, UNNAMED};
use super::scoring::{Mismatch, Score};
use super::summary::{Cost, Summary};
use crate::schema::printable;

const COUNTS: [&str; 4] = ["right", "wrong", "invented", "missed"];
const WORST_EXAMPLES: usize = 3;
const MISMATCHES_EACH: usize = 5;

/// The table of models and what qualifies it. It holds no value of any example.
pub(super) struct Overview<'a>(pub &'a EvaluationReport);

impl fmt::Display for Overview<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let EvaluationReport {
            models,
            lead,
            spent,
            stopped,
        } = self.0;
        if let Some(kind) = stopped {
            writeln!(
                f,
                "The run stopped early ({kind:?}), so these figures cover only some examples.\n"
            )?;
        }
        summaries(
            f,
            "model",
            models
                .iter()
                .map(|model| (&model.model, model.score, &model.summary)),
        )?;
        writeln!(f, "\n")?;
        models.iter().try_for_each(|model| notes(f, model))?;
        lead.iter().try_for_each(|lead| writeln!(f, "{lead}"))?;
        match (spent.total(), spent.known > 0.0) {
            (None, false) => write!(f, "What this run spent is unknown.")?,
            _ => write!(f, "This run spent {}.", dollars(*spent, 1))?,
        }
        match models
            .iter()
            .flat_map(|model| &model.examples)
            .filter(|result| result.is_stored)
            .count()
        {
            0 => Ok(()),
            stored => write!(
                f,
                " Replies from the store: {stored}, shown with their first cost and time."
            ),
        }
    }
}

impl fmt::Display for EvaluationReport {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}", Overview(self))?;
        for model in self.models.iter().filter(|model| model.summary.scored > 0) {
            writeln!(f, "\n\n== {} ==", name(&model.model))?;
            let fields = model
                .fields
                .iter()
                .map(|(field, score)| [vec![path(field)], counts(*score)].concat());
            table(f, [&["field"][..], &COUNTS].concat(), fields)?;
            if model.providers.keys().any(|provider| provider != UNNAMED) {
                write!(f, "\n\n")?;
                summaries(
                    f,
                    "provider",
                    model
                        .providers
                        .iter()
                        .map(|(name, one)| (name, one.score, &one.summary)),
                )?;
            }
            worst(f, model)?;
        }
        Ok(())
    }
}

impl fmt::Display for Lead {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self {
            examples,
            wins,
            losses,
            p_value,
            ..
        } = *self;
        let (best, rival) = (name(&self.best), name(&self.rival));
        let measure = if self.is_by_mistakes {
            "has fewer mistakes"
        } else {
            "alone is wholly right"
        };
        let chance = if p_value < 0.001 {
            "p < 0.001".to_owned()
        } else {
            format!("p = {p_value:.3}")
        };
        writeln!(
            f,
            "Of {examples} examples, {best} {measure} on {wins}, and {rival} on {losses}."
        )?;
        match self.could_be_chance() {
            _ if wins <= losses => write!(f, "Neither has a clear lead."),
            true => write!(f, "That lead could be chance ({chance})."),
            false => write!(f, "That lead is unlikely to be chance ({chance})."),
        }
    }
}

/// A line for each cause of failure, and for whatever else the table cannot show.
fn notes(f: &mut Formatter<'_>, model: &ModelResult) -> fmt::Result {
    let name = name(&model.model);
    let mut causes = BTreeSet::new();
    for first in model
        .examples
        .iter()
        .filter(|result| result.failure.is_some() || !result.is_scored)
    {
        let cause = (first.is_scored, first.failure);
        if !causes.insert(cause) {
            continue;
        }
        let count = model
            .examples
            .iter()
            .filter(|result| (result.is_scored, result.failure) == cause)
            .count();
        let fate = if first.is_scored {
            "failed"
        } else {
            "not scored"
        };
        let kind = first
            .failure
            .map(|kind| format!(" ({kind:?})"))
            .unwrap_or_default();
        let problem = printable(first.problem.as_deref().unwrap_or_default(), 300);
        writeln!(
            f,
            "{name}: {count} {fate}{kind}, such as example {}: {problem}",
            first.index
        )?;
    }
    if let Some(problem) = model
        .examples
        .iter()
        .find_map(|result| result.store_problems.first())
    {
        writeln!(
            f,
            "{name}: the store had a problem: {}",
            printable(problem, 300)
        )?;
    }
    match model
        .examples
        .iter()
        .filter(|result| result.is_approximate)
        .count()
    {
        0 => Ok(()),
        count => writeln!(
            f,
            "{name}: the score may be too low, for lists too long to pair in {count} examples."
        ),
    }
}

fn worst(f: &mut Formatter<'_>, model: &ModelResult) -> fmt::Result {
    for result in model.worst().into_iter().take(WORST_EXAMPLES) {
        write!(f, "\n\nexample {}", result.index)?;
        for Mismatch {
            path: place,
            label,
            answer,
            ..
        } in result.mismatches.iter().take(MISMATCHES_EACH)
        {
            write!(f, "\n  {}: ", path(place))?;
            match [label, answer].map(|json| json.as_deref().map(|json| printable(json, 60))) {
                [Some(label), Some(answer)] => write!(f, "{answer} should be {label}")?,
                [Some(label), None] => write!(f, "missed {label}")?,
                [None, answer] => write!(f, "invented {}", answer.unwrap_or_default())?,
            }
        }
        if let more @ 1.. = result.score.mistakes().saturating_sub(MISMATCHES_EACH) {
            write!(f, "\n  and {more} more")?;
        }
    }
    Ok(())
}

fn summaries<'a>(
    f: &mut Formatter<'_>,
    title: &str,
    rows: impl Iterator<Item = (&'a String, Score, &'a Summary)>,
) -> fmt::Result {
    let cells = |(title, score, summary): (&String, Score, &Summary)| {
        let Some(share) = summary.share() else {
            return vec![name(title), "not asked".to_owned()];
        };
        let Summary {
            wholly_right,
            scored,
            interval: (least, most),
            ..
        } = *summary;
        let before = vec![
            name(title),
            format!("{wholly_right}/{scored} {:3.0}%", share * 100.0),
            format!("{:.0}-{:.0}%", least * 100.0, most * 100.0),
        ];
        let after = vec![
            summary.failures.values().sum::<usize>().to_string(),
            dollars(summary.cost, scored),
            format!("{:.2} s", summary.median_time.as_secs_f64()),
        ];
        [before, counts(score), after].concat()
    };
    let headings = [
        &[title, "wholly right", "95% range"][..],
        &COUNTS,
        &["failed", "cost each", "median"],
    ];
    table(f, headings.concat(), rows.map(cells))
}

/// The first column is set to the left, and the others to the right. The last line has no line break.
fn table(
    f: &mut Formatter<'_>,
    headings: Vec<&str>,
    rows: impl Iterator<Item = Vec<String>>,
) -> fmt::Result {
    let rows: Vec<Vec<String>> = [headings.iter().map(ToString::to_string).collect()]
        .into_iter()
        .chain(rows)
        .collect();
    let width = |column| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell: &String| cell.chars().count())
            .max()
    };
    let widths: Vec<usize> = (0..headings.len()).filter_map(width).collect();
    for (number, row) in rows.iter().enumerate() {
        let line_break = if number == 0 { "" } else { "\n" };
        write!(f, "{line_break}{:1$}", row[0], widths[0])?;
        row.iter()
            .zip(&widths)
            .skip(1)
            .try_for_each(|(cell, width)| write!(f, "  {cell:>width$}"))?;
    }
    Ok(())
}

fn counts(
    Score {
        right,
        wrong,
        invented,
        missed,
    }: Score,
) -> Vec<String> {
    [right, wrong, invented, missed]
        .map(|count| count.to_string())
        .into()
}

fn dollars(cost: Cost, examples: usize) -> String {
    let each = cost.known / examples as f64;
    match cost.total() {
        Some(_) => format!("${each:.6}"),
        None if cost.known > 0.0 => format!(">${each:.6}"),
        None => "unknown".to_owned(),
    }
}

fn name(text: &str) -> String {
    printable(text, 120)
}

fn path(text: &str) -> String {
    if text.is_empty() {
        "(the value)".to_owned()
    } else {
        printable(text, 120)
    }
}
