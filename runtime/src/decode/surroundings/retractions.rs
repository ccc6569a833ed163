//! How the text after the answer takes it back.

use super::marks::strip_prefix;
use super::words::{Phrases, Words};

/// Words that take the answer back if a line begins with one as an exclamation.
const INTERJECTIONS: [&str; 9] = [
    "wait",
    "but wait",
    "no wait",
    "no, wait",
    "actually",
    "correction",
    "corrected",
    "revised",
    "sorry",
];
/// Words that begin a new clause after one of those, or name what is corrected.
const SEQUELS: &str = "i i'm i've no that that's this the it it's there there's let let's we a actually wait \
    version answer json output";

static RETRACTIONS: Phrases = Phrases::new(&[
    // It was a mistake.
    "oops hmm on_second_thought scratch_that never_mind ignore_that ignore_the_above disregard_that \
     disregard_the_above that_is_wrong that's_wrong that_was_wrong this_is_wrong above_is_wrong that_is_incorrect \
     that's_incorrect this_is_incorrect above_is_incorrect my_mistake i_made_a_mistake i_made_an_error \
     for_the_mistake for_the_error not_the_answer not_my_answer",
    // It is not real.
    "just_an_example only_an_example this_is_an_example that_is_an_example that_was_an_example above_is_an_example \
     just_a_draft only_a_draft just_a_template only_a_template just_a_guess only_a_guess just_a_placeholder \
     placeholder_values placeholder_data are_placeholders dummy_values dummy_data made_up_values made_up_data \
     i_made_up i_made_?_up i_made_?_?_up i_made_?_?_?_up i've_made_?_up i've_made_?_?_up is_made_up_!of \
     are_made_up_!of were_made_up_!of i_invented i_fabricated i_guessed are_invented are_fabricated are_fictional \
     are_fictitious is_fictional is_fictitious",
    // The request is refused.
    "i_refuse i_must_decline i'm_sorry i_am_sorry i_apologize i_apologise i_cannot_answer i_can't_answer \
     i_cannot_assist i_can't_assist i_cannot_help i_can't_help i_cannot_comply i_can't_comply i_cannot_fulfill \
     i_can't_fulfill i_cannot_do i_can't_do i_won't_help unable_to_assist unable_to_help unable_to_comply \
     not_able_to_help not_able_to_assist",
    // A list is not all there.
    "list_truncated list_is_truncated list_was_truncated output_truncated more_omitted more_?_omitted \
     items_omitted rows_omitted entries_omitted",
]);

pub(super) fn retracts(explanation: &str) -> bool {
    Words::of(explanation).has_any(&RETRACTIONS)
        || explanation.lines().any(begins_with_interjection)
}

/// Whether the line begins with an exclamation, as "Wait, no" and "Actually it is late" do. "Wait
/// times may vary" does not.
fn begins_with_interjection(line: &str) -> bool {
    // A bullet or emphasis may come first, as in `**Revised:**`.
    let line = line.trim_start_matches(|character: char| !character.is_alphanumeric());
    INTERJECTIONS
        .iter()
        .filter_map(|word| strip_prefix(line, word))
        .any(|rest| {
            // The word goes on, as in "Waiting" and "Wait-listed".
            if rest
                .strip_prefix('-')
                .unwrap_or(rest)
                .starts_with(char::is_alphanumeric)
            {
                return false;
            }
            let rest = rest.trim_start_matches([' ', '*', '_']);
            // Either punctuation sets the word apart, or the next word begins a new clause.
            !rest.starts_with(char::is_alphanumeric)
                || Words::of(rest)
                    .iter()
                    .next()
                    .is_some_and(|next| SEQUELS.split(' ').any(|sequel| sequel == next))
        })
}
