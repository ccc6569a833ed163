//! Notices a field that ended up inside the string before it.
//!
//! Some hosts let the model write a tool call as markup, and turn that into JSON. If the model closes
//! a parameter wrongly, the rest of the call becomes a part of its value.

/// What follows a name that is given a value.
pub(super) const AFTER_A_NAME: [char; 4] = [':', '=', '>', '<'];

/// Whether `text`, the value of `key`, closes a parameter that it never opened and goes on as a tool call.
pub(super) fn holds_rest_of_call(text: &str, key: &str) -> bool {
    const CALL_GOES_ON: [&str; 6] = ["<parameter", "<arg_key", "</invoke", "</function", "</tool_call", "</parameter"];
    if !text.contains("</") {
        return false;
    }
    [key, "parameter", "arg_value"].into_iter().any(|name| {
        text.split_once(&format!("</{name}>")).is_some_and(|(before, after)| {
            !before.contains(&format!("<{name}")) && CALL_GOES_ON.iter().any(|tag| after.trim_start().starts_with(tag))
        })
    })
}

/// Whether `text` seems to give `key` a value, as in `"eta": 3`, `eta=3` or `<parameter name="eta">3`.
pub(super) fn names_field(text: &str, key: &str) -> bool {
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    text.match_indices(key).any(|(at, _)| {
        let after = &text[at + key.len()..];
        let after = after.strip_prefix(['"', '\'']).unwrap_or(after);
        !text[..at].ends_with(is_word) && after.strip_prefix(' ').unwrap_or(after).starts_with(AFTER_A_NAME)
    })
}
