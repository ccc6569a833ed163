use serde::Deserialize;
use strictly::structured_output;

#[structured_output]
#[derive(Deserialize)]
struct Score {
    /// Text.
    #[strictly(check(maximum = 100))]
    points: u32,
}
