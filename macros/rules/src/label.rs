//! What is asked of labels and keys, whether they come from a type or are given at run time.

/// Whether a label uses [`crate::feature::LABEL_CHARACTERS`].
pub fn has_refused_characters(label: &str) -> bool {
    label.contains(['"', '\n', '\r'])
}

/// Two labels that are equal in this form use [`crate::feature::LABEL_CASE`].
pub fn without_case(label: &str) -> String {
    // `Σ` has two lower cases, and which one it gets depends on its place in a word.
    label.to_lowercase().replace('ς', "σ")
}

/// Whether no schema may have this key.
pub fn is_refused_key(key: &str) -> bool {
    key.contains(|character: char| character == '"' || character == '\\' || character.is_control())
}

/// Whether a label counts towards [`crate::limit::GEMINI_LABELS`]. Codes such as `DE` and `USD` do not.
pub const fn is_longer_than_code(label: &str) -> bool {
    label.len() > 3
}
