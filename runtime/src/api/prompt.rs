//! Our own words to the model.

use super::options::Mode;
use crate::call::history::Rejection;
use crate::decode::DecodeError;
use crate::schema::OutputSchema;

const HONESTY: &str = "Report what the source says, and never invent a value.";

pub fn system(
    own: Option<&str>,
    output: &OutputSchema,
    mode: Mode,
    lists_fields: bool,
    may_invent: bool,
) -> String {
    let mut prompt = own.map(|own| format!("{own}\n\n")).unwrap_or_default();
    prompt += &match mode {
        Mode::Tool => format!("Answer by calling the tool {} once.", output.name()),
        _ => "Answer with one JSON object and nothing else.".to_owned(),
    };
    if !may_invent {
        prompt += &format!(" {HONESTY}");
    }
    if lists_fields {
        prompt += &format!(
            " Give every key below, and no other.\n\n{}",
            output.field_list()
        );
    }
    prompt
}

pub fn follow_up(rejection: &Rejection, may_invent: bool) -> String {
    let [give, answer] = if may_invent {
        ["Give", "Answer"]
    } else {
        [
            "Read the source again, and give",
            "Read the source again, and answer",
        ]
    };
    let Some(row_retry) = &rejection.row_retry else {
        let task = format!("{give} the whole answer again as JSON in the required form.");
        let if_absent =
            "If the source does not have a value, null or leaving out its row is a fair answer.";
        return complaint(&rejection.error, &task, if_absent, may_invent);
    };
    // Models miscount the items of a long list, so each row is shown beside its path.
    let rows: String = row_retry
        .rows
        .faulty()
        .map(|(json, path)| format!("{path}: {json}\n"))
        .collect();
    let task = format!(
        "All other rows stand. These are the faulty ones, each after its path:\n{rows}\n\
         {answer} with only these rows, as \
         {{\"corrected\": [{{\"path\": .., \"row\": ..}}], \"withdrawn\": []}}. \
         If the source has no such row, put its path in \"withdrawn\" instead."
    );
    let if_absent =
        "If the source does not have a value, null or withdrawing its row is a fair answer.";
    complaint(&rejection.error, &task, if_absent, may_invent)
}

/// A model must not be bullied out of a true answer: an invoice's lines may really not add up.
fn complaint(error: &DecodeError, task: &str, if_absent: &str, may_invent: bool) -> String {
    let mut text = String::from("That answer was not accepted:");
    if error.violations().is_empty() {
        text += &format!("\n- {error}");
    }
    for violation in error.violations() {
        text += &format!("\n- {violation}");
        text.extend(
            violation
                .not_found
                .as_ref()
                .map(|value| format!(". Not found: \"{value}\"")),
        );
    }
    text += &format!("\n\n{task}");
    if error
        .violations()
        .iter()
        .any(|violation| violation.not_found.is_some())
    {
        text += &format!(" Copy the source's own words, and change none. {if_absent}");
    }
    if !may_invent {
        text += " Correct only what you misread or wrote in the wrong form. \
                 If the source really says what you reported, keep it. ";
        text += HONESTY;
    }
    text
}

/// Parsed files can only be sent back on an assistant's turn, so a plain retry needs one.
pub const FILES_READ: &str = "I have read the files.";
pub const GO_ON: &str = "Now give the answer.";

pub const TOOL_DESCRIPTION: &str = "Takes the answer.";
