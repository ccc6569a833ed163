use serde::Deserialize;
use strictly::structured_output;

#[structured_output(targets(openai, gemini, open_weights))]
#[derive(Deserialize)]
struct Section {
    /// Text.
    parts: Vec<Section>,
}

#[structured_output(targets(openai, gemini, open_weights))]
#[derive(Deserialize)]
struct Folder {
    /// Text.
    entries: Vec<Entry>,
}

#[structured_output(recursive, targets(openai, gemini, open_weights))]
#[derive(Deserialize)]
struct Entry {
    /// Text.
    folder: Option<Folder>,
}

#[structured_output(targets(openai, gemini, open_weights))]
#[derive(Deserialize)]
struct Tree {
    /// Text.
    value: u8,
    /// Text.
    children: Vec<Self>,
}

#[structured_output(targets(openai, gemini, open_weights))]
#[derive(Deserialize)]
struct Endless {
    /// Text.
    #[strictly(check(min_items = 1))]
    children: Vec<Endless>,
}

#[structured_output(targets(openai, gemini, open_weights))]
#[derive(Deserialize)]
struct Direct(Vec<Direct>);

#[structured_output]
#[derive(Deserialize)]
struct Generic<T>(T);
