mod agreement;
mod attributes;
mod choices;
mod descriptions;
pub mod generator;
mod spelling;
