//! Puts a description together.

use std::collections::HashSet;

use super::Lowering;
use crate::schema::import::graph::Id;

impl Lowering<'_> {
    /// What the annotations of `nodes` say, without those of `noted_elsewhere`.
    pub fn notes(&mut self, nodes: &[Id], noted_elsewhere: &[Id]) -> String {
        let noted_elsewhere: HashSet<&Id> = noted_elsewhere.iter().collect();
        let nodes: Vec<_> = nodes
            .iter()
            .filter(|id| !noted_elsewhere.contains(id))
            .map(|id| &self.graph.nodes[*id])
            .collect();
        let mut sentences: Vec<&String> = nodes.iter().map(|node| &node.description).collect();
        if sentences.iter().all(|description| description.is_empty()) {
            sentences.extend(
                nodes
                    .iter()
                    .map(|node| &node.title)
                    .find(|title| !title.is_empty()),
            );
        }
        sentences.extend(nodes.iter().flat_map(|node| &node.hints));
        if !self.spend(sentences.iter().map(|sentence| sentence.len()).sum()) {
            return String::new();
        }
        paragraph(sentences.into_iter().cloned())
    }
}

/// Joins the texts, each once, with a full stop between them where one is missing.
pub fn paragraph(texts: impl IntoIterator<Item = String>) -> String {
    let mut paragraph = String::new();
    let mut seen = HashSet::new();
    for text in texts
        .into_iter()
        .filter(|text| !text.is_empty() && seen.insert(text.clone()))
    {
        if !paragraph.is_empty() {
            paragraph += if paragraph.ends_with(['.', '!', '?', ':', '。']) {
                " "
            } else {
                ". "
            };
        }
        paragraph += &text;
    }
    paragraph
}

/// Whether `text` only repeats `key`, as the titles that Pydantic makes do: "First Name" for `first_name`.
pub fn repeats(text: &str, key: &str) -> bool {
    let letters = |text: &str| {
        text.to_lowercase()
            .replace(|character: char| !character.is_alphanumeric(), "")
    };
    letters(text) == letters(key)
}
