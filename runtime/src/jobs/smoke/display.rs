//! A smoke test's report as text.

use std::fmt::{self, Formatter};

use super::report::{Enforcement, SmokeReport, Tally, UNNAMED, Verdict};
use crate::schema::printable;

const HEADINGS: [&str; 8] = [
    "sent", "parsed", "valid", "passed", "repaired", "median", "cost", "failures",
];

impl fmt::Display for SmokeReport {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Tally {
            passed,
            requests,
            worst_failure_rate,
            ..
        } = self.total;
        writeln!(
            f,
            "{}: {passed} of {requests} requests passed",
            printable(&self.model, 120)
        )?;
        table(
            f,
            "provider",
            self.providers
                .iter()
                .map(|(name, tally)| (name.clone(), tally)),
        )?;
        let endpoints = self.endpoints.iter().map(|endpoint| {
            let finding = match endpoint.enforcement {
                Enforcement::Enforced => "schema enforced",
                Enforcement::Hint => "schema is a hint",
                Enforcement::Unknown => "probe unanswered",
            };
            (format!("{} ({finding})", endpoint.tag), &endpoint.tally)
        });
        table(f, "endpoint", endpoints)?;
        table(
            f,
            "pinned to confirm",
            self.confirmations
                .iter()
                .map(|(name, tally)| (printable(name, 120), tally)),
        )?;

        writeln!(f)?;
        for (name, problem) in self
            .providers
            .iter()
            .filter_map(|(name, tally)| Some((name, tally.first_problem.as_ref()?)))
        {
            writeln!(f, "{name}: {}", printable(problem, 200))?;
        }
        if !self.undrawn.is_empty() {
            let advice = if self.endpoints.is_empty() {
                " `every_endpoint` tests them too."
            } else {
                ""
            };
            writeln!(
                f,
                "Capable, but never drawn: {}.{advice}",
                self.undrawn.join(", ")
            )?;
        }
        let percent = worst_failure_rate * 100.0;
        writeln!(
            f,
            "{passed} of {requests} still allows a failure rate of {percent:.0}% (95% confidence)."
        )?;
        let passing = self
            .providers
            .iter()
            .filter(|(name, tally)| *name != UNNAMED && tally.meets(self.threshold));
        let passing: Vec<&str> = passing.map(|(name, _)| name.as_str()).collect();
        match &self.verdict {
            Verdict::ChangeModel if self.is_preset && !passing.is_empty() => write!(
                f,
                "Verdict: change the preset, since a pin would replace its rules. Allow only these providers in it, \
                 and test again: {}.",
                printable(&passing.join(", "), 400)
            ),
            Verdict::Ship => write!(f, "Verdict: ship."),
            Verdict::Lottery { passing } => write!(
                f,
                "Verdict: a routing lottery. Several providers served, and each was tried only a few times; \
                 these passed: {}.",
                printable(&passing.join(", "), 400)
            ),
            Verdict::Pin { provider } => {
                write!(f, "Verdict: pin this provider: .pin({provider:?})")
            }
            Verdict::ChangeModel => write!(
                f,
                "Verdict: change model. No provider that was tried passed {:.0}% of its requests.",
                self.threshold * 100.0
            ),
        }
    }
}

fn table<'a>(
    f: &mut Formatter<'_>,
    title: &str,
    rows: impl Iterator<Item = (String, &'a Tally)>,
) -> fmt::Result {
    let rows: Vec<(String, [String; 8])> = rows.map(|(name, tally)| (name, cells(tally))).collect();
    if rows.is_empty() {
        return Ok(());
    }
    let heading = (title.to_owned(), HEADINGS.map(str::to_owned));
    let all = || [&heading].into_iter().chain(&rows);
    let name_width = all()
        .map(|(name, _)| name.chars().count())
        .max()
        .unwrap_or(0);
    writeln!(f)?;
    for (name, [numbers @ .., failures]) in all() {
        let mut line = format!("{name:name_width$}");
        for (column, cell) in numbers.iter().enumerate() {
            let width = all()
                .map(|(_, cells)| cells[column].len())
                .max()
                .unwrap_or(0);
            line += &format!("  {cell:>width$}");
        }
        writeln!(f, "{}", format!("{line}  {failures}").trim_end())?;
    }
    Ok(())
}

fn cells(tally: &Tally) -> [String; 8] {
    let cost = match tally.unpriced {
        0 => format!("${:.4}", tally.known_cost),
        all if all == tally.requests => "unknown".to_owned(),
        _ => format!(">${:.4}", tally.known_cost),
    };
    let senseless = (tally.valid > tally.passed)
        .then(|| format!("{} made no sense", tally.valid - tally.passed));
    let failures: Vec<String> = tally
        .failures
        .iter()
        .map(|(kind, count)| format!("{count} {kind:?}"))
        .chain(senseless)
        .collect();
    let [sent, parsed, valid, passed, repaired] = [
        tally.requests,
        tally.parsed,
        tally.valid,
        tally.passed,
        tally.repaired,
    ]
    .map(|count| count.to_string());
    [
        sent,
        parsed,
        valid,
        passed,
        repaired,
        format!("{:.2} s", tally.median_latency.as_secs_f64()),
        cost,
        failures.join(", "),
    ]
}
