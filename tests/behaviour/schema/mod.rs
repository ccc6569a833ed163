mod agreement;
mod attributes;
mod choices;
mod descriptions;
mod engines;
pub mod generator;
mod run_time;
mod spelling;
