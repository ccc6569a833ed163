use serde::Deserialize;
use strictly::structured_output;

#[structured_output]
#[derive(Deserialize)]
struct Section {
    /// Text.
    parts: Vec<Section>,
}

#[structured_output]
#[derive(Deserialize)]
struct Folder {
    /// Text.
    entries: Vec<Entry>,
}

#[structured_output(recursive)]
#[derive(Deserialize)]
struct Entry {
    /// Text.
    folder: Option<Folder>,
}

#[structured_output(targets(openai, gemini, open_weights))]
#[derive(Deserialize)]
struct Tree<T> {
    /// Text.
    value: T,
    /// Text.
    children: Vec<Self>,
}

#[structured_output(targets(openai, gemini, open_weights))]
#[derive(Deserialize)]
struct Endless {
    /// Text.
    #[strictly(min_items = 1)]
    children: Vec<Endless>,
}

#[structured_output(targets(openai, gemini, open_weights))]
#[derive(Deserialize)]
struct Direct(Option<Box<Direct>>);

#[structured_output(shared)]
#[derive(Deserialize)]
struct Generic<T>(T);

fn main() {}
