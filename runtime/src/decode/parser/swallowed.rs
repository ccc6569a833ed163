//! Notices a field that ended up inside the string before it.
//!
//! Some hosts let the model write a tool call as markup, and turn that into JSON. If the model closes
//! a parameter wrongly, the rest of the call becomes a part of its value.

/// What follows a name that is given a value. The ampersand begins `&gt;`.
pub(super) const AFTER_A_NAME: [char; 6] = [':', '：', '=', '>', '<', '&'];

/// Whether `text`, the value of `key`, closes a parameter that it never opened and goes on as a tool call.
pub(super) fn holds_rest_of_call(text: &str, key: &str) -> bool {
    const CALL_GOES_ON: [&str; 6] = [
        "<parameter",
        "<arg_key",
        "</invoke",
        "</function",
        "</tool_call",
        "</parameter",
    ];
    // Nearly no text has a closing tag, and a search for one byte is the quickest way to tell.
    if memchr::memchr(b'<', text.as_bytes()).is_none() || !text.contains("</") {
        return false;
    }
    [key, "parameter", "arg_value"].into_iter().any(|name| {
        text.split_once(&format!("</{name}>"))
            .is_some_and(|(before, after)| {
                // A text that opens the tag itself is only about markup.
                !before.contains(&format!("<{name}"))
                    && CALL_GOES_ON
                        .iter()
                        .any(|tag| after.trim_start().starts_with(tag))
            })
    })
}

/// Whether `text` seems to give `key` a value, as in `"eta": 3`, `eta=3` or `<parameter name="eta">3`.
pub(super) fn names_field(text: &str, key: &str) -> bool {
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    text.match_indices(key).any(|(at, _)| {
        let (before, after) = (&text[..at], &text[at + key.len()..]);
        // `beta=3` says nothing of `eta`.
        if before.ends_with(is_word) {
            return false;
        }
        let unquoted = without_quotes(after);
        let rest = unquoted.trim_start();
        match rest.strip_prefix([':', '：']) {
            // A quoted key before a colon always counts. A bare one may be a word in a sentence.
            Some(value) => unquoted.len() < after.len() || !is_prose(before, key, value),
            None => rest.starts_with(['=', '>', '<']) || rest.starts_with("&gt;"),
        }
    })
}

/// Takes closing quotes off the start of `text`, in any style and however they are escaped.
fn without_quotes(text: &str) -> &str {
    const ESCAPED: [&str; 10] = [
        "&quot;", "&apos;", "&#34;", "&#39;", "&#x22;", "&#x27;", "&rdquo;", "&rsquo;", "u0022",
        "%22",
    ];
    let mut rest = text;
    loop {
        let shorter =
            rest.strip_prefix(|character| "\"'`*\\“”„‟‘’‚«»‹›」』＂＇″′".contains(character));
        match shorter.or_else(|| ESCAPED.iter().find_map(|quote| rest.strip_prefix(quote))) {
            Some(shorter) => rest = shorter,
            None => return rest,
        }
    }
}

/// Whether the key is an ordinary word inside a sentence that goes on in words, as in "Please note: fragile".
fn is_prose(before: &str, key: &str, value: &str) -> bool {
    let first_word = value.strip_prefix(' ').and_then(|value| {
        value
            .split(|character: char| !character.is_alphabetic())
            .next()
    });
    before
        .strip_suffix(' ')
        .is_some_and(|before| before.ends_with(char::is_alphabetic))
        && key.chars().all(char::is_lowercase)
        && first_word.is_some_and(|word| !matches!(word, "" | "null" | "true" | "false"))
}
