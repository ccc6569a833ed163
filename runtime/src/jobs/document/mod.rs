//! Every row in a text of any length.
//!
//! `cut` makes overlapping pieces, `request` asks for the rows of each, and `answer` reads the replies.
//! `sighting` says where a piece saw each row, `seam` pairs the sightings of neighbouring pieces, and `merge`
//! gives each row out once. `run` keeps all that going, and needs no more of a row than that serde can build it.

mod answer;
mod cut;
pub(crate) mod findings;
mod merge;
pub(crate) mod options;
mod request;
pub(crate) mod run;
mod seam;
mod sighting;
mod size;
