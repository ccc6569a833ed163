use serde::Deserialize;
use strictly::structured_output;

#[structured_output(targets(openai, gemini))]
#[derive(Deserialize)]
struct Score(#[strictly(maximum = 9)] u8);

#[structured_output(targets(gemini))]
#[derive(Deserialize)]
struct Review {
    /// Text.
    scores: Vec<Score>,
}

// Its error would only repeat the one above.
#[structured_output(targets(gemini))]
#[derive(Deserialize)]
struct Page(Review);

#[structured_output]
#[derive(Deserialize)]
struct Many<T>(Vec<T>);

#[structured_output(targets(gemini))]
#[derive(Deserialize)]
struct Duel {
    /// Text.
    scores: Many<Score>,
}
