//! A reply in which every row runs code of the user's: a validator, a conversion and a set.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use strictly::{Partial, structured_output};

use super::{Workload, fill, words};

#[structured_output]
#[derive(Debug, PartialEq, Deserialize, Serialize)]
pub struct Bookings {
    /// Every stay.
    pub stays: Vec<Stay>,
}

#[structured_output]
#[derive(Debug, PartialEq, Deserialize, Serialize)]
#[strictly(validate = Self::is_in_order)]
pub struct Stay {
    /// Who booked it.
    pub guest: String,
    /// Where to write to.
    pub email: Email,
    /// Day of the year.
    pub arrival: u16,
    /// Day of the year.
    pub departure: u16,
    /// What was asked for.
    pub extras: BTreeSet<String>,
}

impl Stay {
    fn is_in_order(&self) -> Result<(), &'static str> {
        (self.arrival < self.departure)
            .then_some(())
            .ok_or("a stay ends after it begins")
    }
}

#[structured_output]
#[derive(Debug, PartialEq, Deserialize, Serialize)]
#[serde(try_from = "String")]
pub struct Email(String);

impl TryFrom<String> for Email {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.contains('@') {
            Ok(Self(text))
        } else {
            Err("an address has an @")
        }
    }
}

impl Workload for Bookings {
    fn sample(bytes: usize, random: &mut Rng) -> Self {
        let stays = fill(bytes, 105, || {
            let arrival = random.u16(1..350);
            Stay {
                guest: words(2, random),
                email: Email(format!("{}@example.com", words(1, random))),
                arrival,
                departure: arrival + random.u16(1..15),
                extras: (0..random.usize(..4)).map(|_| words(1, random)).collect(),
            }
        });
        Self { stays }
    }

    #[inline]
    fn glance(partial: Partial<'_, Self>) -> usize {
        let last = partial.fields().stays.items().last();
        last.and_then(|stay| stay.fields().guest.text())
            .map_or(0, str::len)
    }
}
