mod damage;
mod exactness;
mod limits;
mod partials;
mod properties;
mod repairs;
mod surroundings;
mod verdicts;
