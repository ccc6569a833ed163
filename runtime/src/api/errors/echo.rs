//! Tells a server's own words from what it only repeats. If an error quotes a prompt about a low
//! credit balance, it must not be taken for an empty account and stop a run.

use std::sync::LazyLock;

use regex::bytes::Regex;

/// A shorter quotation is a name, such as that of a parameter.
const LEAST_QUOTED_WORDS: usize = 3;
/// Fewer words in a row may be shared with an echo by chance.
const LEAST_REPEATED_WORDS: usize = 4;

/// What comes before the input or the generation in the messages of pydantic, Groq, Ollama and llama.cpp.
static MARK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)['"](input|failed_generation|flagged_input)\\*['"] ?:|\b(input_value|raw)=|at pos \d+:"#)
        .expect("it is valid")
});

/// Splits `text` where it begins to repeat the input or the generation.
pub(in crate::api) fn split(text: &str) -> (&str, &str) {
    match MARK.find(text.as_bytes()) {
        // llama.cpp's mark ends a sentence that tells what the error is.
        Some(mark) if mark.as_bytes().starts_with(b"at pos") => text.split_at(mark.end()),
        Some(mark) => (&text[..mark.start()], &text[mark.end()..]),
        None => (text, ""),
    }
}

/// A server may respace what it repeats, so texts are compared in this form.
pub(in crate::api) fn evenly_spaced(text: &str) -> String {
    let mut spaced = String::with_capacity(text.len());
    spaced.extend(text.split_whitespace().flat_map(|word| [word, " "]));
    spaced.pop();
    spaced
}

/// `text` without its quotations, and without runs of words that are in `echoes`.
pub(in crate::api) fn without(text: &str, echoes: &[&str]) -> String {
    let words: Vec<&str> = text.split_whitespace().collect();
    let mut is_own = vec![true; words.len()];
    // Quotations go first: `Cannot read "no credit left"` becomes `Cannot read … … …`.
    let mut next = 0;
    while next < words.len() {
        let length = quotation_length(&words, next);
        if length >= LEAST_QUOTED_WORDS {
            is_own[next..next + length].fill(false);
        }
        next += length.max(1);
    }
    let is_echoed = |run: &[&str]| {
        let run = run.join(" ");
        echoes
            .iter()
            .any(|echo| echo.contains(run.trim_matches(|edge: char| !edge.is_alphanumeric())))
    };
    // An error opens in its own words. If they are in the input too, that is a log of the same error.
    let runs = words
        .windows(LEAST_REPEATED_WORDS)
        .map(is_echoed)
        .enumerate()
        .skip_while(|(_, is_echoed)| *is_echoed);
    for (start, _) in runs.filter(|(_, is_echoed)| *is_echoed) {
        is_own[start..start + LEAST_REPEATED_WORDS].fill(false);
    }
    // A shorter text is an echo only if it stands whole after a colon, as in "Cannot process: no credit".
    let bare = |word: &str| {
        word.trim_matches(|edge: char| !edge.is_alphanumeric())
            .to_owned()
    };
    for echo in echoes {
        let short: Vec<String> = echo
            .split_whitespace()
            .take(LEAST_REPEATED_WORDS)
            .map(bare)
            .collect();
        for start in (1..words.len())
            .filter(|start| short.len() < LEAST_REPEATED_WORDS && words[start - 1].ends_with(':'))
        {
            if words[start..]
                .iter()
                .take(short.len())
                .map(|word| bare(word))
                .eq(short.iter().cloned())
            {
                is_own[start..start + short.len()].fill(false);
            }
        }
    }
    let own = words
        .iter()
        .zip(is_own)
        .map(|(word, is_own)| if is_own { word } else { "…" });
    own.collect::<Vec<_>>().join(" ")
}

/// The number of words in the quotation that begins at `start`, or 0 if none does.
fn quotation_length(words: &[&str], start: usize) -> usize {
    const QUOTES: [char; 5] = ['\'', '"', '`', '“', '”'];
    let Some(opened) = words[start]
        .trim_start_matches(['(', '['])
        .strip_prefix(QUOTES)
    else {
        return 0;
    };
    // A gateway quotes the error that it got, as in `upstream said: "prompt is too long"`.
    let lead_in = words[..start]
        .last()
        .map_or("error".to_owned(), |word| word.to_lowercase());
    let wrappers = ["error", "exception", "said", "returned", "reason", "detail"];
    // A word that closes its own quote, such as `'model'`, opens nothing.
    if opened.contains(QUOTES) && !opened.ends_with(char::is_alphanumeric)
        || wrappers.iter().any(|word| lead_in.contains(word))
    {
        return 0;
    }
    // A curly quotation ends in another character than it begins with.
    let quote = words[start]
        .chars()
        .find(|first| QUOTES.contains(first))
        .map(|quote| if quote == '“' { '”' } else { quote });
    let closes = |word: &&str| {
        word.trim_end_matches(['.', ',', ';', ':', ')', ']'])
            .chars()
            .next_back()
            == quote
    };
    // A quotation that was cut short runs to the end.
    words[start + 1..]
        .iter()
        .position(closes)
        .map_or(words.len() - start, |last| last + 2)
}
