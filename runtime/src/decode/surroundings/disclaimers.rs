//! How a lead-in says that what follows is not the answer.

use super::words::{Phrases, Words};

/// Phrases that disown the object wherever they stand.
const PLAIN: &str = "example examples e.g eg for_instance sample template placeholder placeholders dummy mock fake \
    fictional fictitious hypothetical hypothetically illustration illustrative illustrate demo demonstration skeleton \
    stub made_up invented fabricated typically usually normally imagine suppose supposing assuming pretend \
    this_format following_format this_shape this_form of_the_form look_like looks_like like_this \
    draft drafts drafting attempt guess guessing tentative tentatively preliminary provisional maybe perhaps possibly \
    thinking think scratch scratchpad hmm would_!like could might i'd it'd if unless had_there \
    option_# alternative_# candidate_# version_# one_option another_option first_option \
    cannot can't couldn't unable impossible refuse sorry apologies apologize apologise unfortunately insufficient \
    avoid do_not_use don't_use not_real not_correct not_valid not_accurate not_final not_the not_my \
    please_use please_provide please_send please_reply please_respond please_fill \
    wrong incorrect outdated ignore disregard \
    last_reply last_response last_answer last_output previous_reply previous_response previous_answer \
    previous_output prior_reply prior_response prior_answer old_answer original_answer original_reply";

const OTHER_LANGUAGES: &str = "beispiel beispielsweise z.b z_b vorlage entwurf nicht kein keine leider würde wäre \
    exemple modèle brouillon pas aucun aucune désolé serait ejemplo plantilla borrador sería siento exemplo rascunho \
    não seria esempio bozza sarebbe voorbeeld niet przykład örnek пример например шаблон черновик не нет \
    例如 示例 例子 举例 比如 样例 范例 範例 模板 草稿 假设 如果 无法 無法 不能 没有 沒有 抱歉 \
    例えば 例として 下書き サンプル テンプレート ません 예시 예를 초안 없습니다 مثال उदाहरण";

/// Words that disown the object in "There is no JSON:", but are harmless in "Here is the JSON, with
/// no comments:".
const DOUBTFUL: &str = "ex typical generic like such_as try trying initial initially candidate possible consider \
    considering thought thoughts wait you'd otherwise once no not never nothing none refused decline declined lack \
    lacks lacking instead must should invalid bad rejected previous previously earlier wrote said says sent quote \
    quoted quoting don't doesn't didn't isn't aren't wasn't weren't won't wouldn't shouldn't hasn't haven't hadn't";

static ANYWHERE: Phrases = Phrases::new(&[PLAIN, OTHER_LANGUAGES]);
static ALL: Phrases = Phrases::new(&[PLAIN, OTHER_LANGUAGES, DOUBTFUL]);

/// Whether the word, alone in a lead-in, names a speaker, a stage of thought or one of several answers.
fn is_label(word: &str) -> bool {
    const LABELS: &str = "user human system question q request reasoning analysis plan planning idea step \
        observation option alternative variant version choice before old original";
    LABELS.split(' ').any(|label| label == word)
}

/// Whether the word names the form of an answer. "Here it is in JSON format:" presents an answer,
/// but "The format is:" presents only its form.
fn is_form(word: &str) -> bool {
    matches!(
        word,
        "schema" | "format" | "structure" | "shape" | "syntax" | "input" | "prompt"
    )
}

/// Whether the word begins a remark on what is presented, as "for" does in "Here is the JSON for
/// the parcel".
fn is_link(word: &str) -> bool {
    matches!(
        word,
        "in" | "into"
            | "to"
            | "as"
            | "per"
            | "with"
            | "on"
            | "from"
            | "for"
            | "of"
            | "using"
            | "given"
    ) || matches!(
        word,
        "matching" | "matches" | "following" | "follows" | "fits"
    ) || matches!(word, "satisfies" | "satisfying" | "meets" | "meeting")
}

/// Whether the lead-in says that the object after it is something other than the answer.
pub(super) fn disclaims(sentence: &str) -> bool {
    let words = Words::of(sentence);
    presents_form(&words)
        || is_only_label(&words)
        // Alone, this character means "example". Inside other words it does not.
        || sentence.trim_matches(['*', '#', ' ']) == "例"
        || words.has_any(&ALL) && !presents_all_the_same(sentence)
}

/// Whether the sentence presents a form, as "The expected format is:" does.
fn presents_form(words: &Words) -> bool {
    words.iter().take_while(|word| !is_link(word)).any(is_form)
        // "Here is the schema-compliant JSON:" does present an answer.
        && !words
            .iter()
            .any(|word| matches!(word, "compliant" | "conforming" | "conformant"))
}

/// Whether the sentence is only a label, such as "User:", "My reasoning is:" or "Option B:".
fn is_only_label(words: &Words) -> bool {
    let is_filler = |word: &str| {
        matches!(
            word,
            "my" | "your" | "the" | "is" | "was" | "one" | "two" | "first" | "second" | "message"
        ) || word.len() == 1
            || word.starts_with(char::is_numeric)
    };
    words.iter().all(|word| is_filler(word) || is_label(word)) && words.iter().any(is_label)
}

/// Whether a sentence with a suspect word presents the answer, and uses that word of something else.
fn presents_all_the_same(sentence: &str) -> bool {
    // `head` is the sentence as far as it names what is presented. In "Here is the JSON for the
    // parcel that was sent earlier:", that is "Here is the JSON", so "earlier" does no harm.
    let (mut head, mut whole) = (String::new(), String::new());
    let (mut is_presented, mut is_past_head) = (false, false);
    for clause in sentence.split([',', '(']) {
        let words = Words::of(clause);
        let words: Vec<&str> = words.iter().collect();
        for (index, &word) in words.iter().enumerate() {
            is_past_head |= is_presented && is_link(word);
            is_presented |= matches!(word, "here" | "here's" | "below" | "extracted");
            // "Here is the data from the sample:" does not call the data a sample.
            if !names_source(&words[..=index]) {
                whole.extend([word, " "]);
                head.extend([word, " "].into_iter().filter(|_| !is_past_head));
            }
        }
        // A comma or a parenthesis ends the head too.
        is_past_head |= is_presented;
    }
    // Doubtful words count only in the head, and plain ones everywhere.
    is_presented && !Words::of(&head).has_any(&ALL) && !Words::of(&whole).has_any(&ANYWHERE)
}

/// Whether the last of `words` is what the data was taken from, as in "from the sample".
fn names_source(words: &[&str]) -> bool {
    matches!(
        words,
        [
            ..,
            "from" | "on" | "in" | "for" | "of",
            "the" | "your" | "this",
            "sample" | "example" | "draft" | "template" | "demo" | "quote" | "quoted" | "candidate"
        ]
    ) && !matches!(words, [.., "as" | "like", _, _, _])
}
