//! Every row in a text of any length.
//!
//! `cut` makes overlapping pieces, `request` asks for the rows of each, and `answer` reads the replies.
//! `sighting` says where a piece saw each row, and `pairing` pairs the sightings of neighbouring pieces.
//! `guess` finds the places that are mere guesses, and `splice` joins the lists by their content there.
//! Where that leaves a row that may be partial or doubled, `doubt` picks a stretch to read again, and
//! `reread` and `recount` correct the rows by the reply. `merge` gives each row out once, and `run` keeps all
//! that going.

mod answer;
mod cut;
mod doubt;
pub(crate) mod findings;
mod guess;
mod merge;
pub(crate) mod options;
mod pairing;
mod recount;
mod request;
mod reread;
pub(crate) mod run;
mod sighting;
mod size;
mod splice;
