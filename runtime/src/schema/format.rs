//! JSON Schema's string formats, checked on the reply.

use std::net::{Ipv4Addr, Ipv6Addr};

use strictly_rules::Format;

macro_rules! matches_pattern {
    ($text:expr, $($piece:literal),+) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            regex::Regex::new(concat!("^(?:", $($piece),+, ")$")).expect("the pattern is fixed and valid")
        });
        PATTERN.is_match($text)
    }};
}
pub(super) use matches_pattern;

/// The check is here, and not beside the formats, so that the macros need not build `regex`.
pub(crate) trait Accepts {
    fn accepts(self, text: &str) -> bool;
}

impl Accepts for Format {
    fn accepts(self, text: &str) -> bool {
        match self {
            Self::DateTime => text
                .split_once(['T', 't'])
                .is_some_and(|(date, time)| is_date(date) && is_time(time)),
            Self::Date => is_date(text),
            Self::Time => is_time(text),
            Self::Duration => {
                // Every unit is optional in the pattern, but `P` and `P1DT` are no durations.
                !text.ends_with(['P', 'T'])
                    && matches_pattern!(
                        text,
                        "P[0-9]+W|P([0-9]+Y)?([0-9]+M)?([0-9]+D)?",
                        "(T([0-9]+H)?([0-9]+M)?([0-9]+S)?)?"
                    )
            }
            Self::Email => text.rsplit_once('@').is_some_and(|(mailbox, host)| {
                is_hostname(host)
                    && matches_pattern!(
                        mailbox,
                        r"[!#-'*+\-/-9=?A-Z^-~]+(\.[!#-'*+\-/-9=?A-Z^-~]+)*"
                    )
            }),
            Self::Hostname => is_hostname(text),
            Self::Ipv4 => text.parse::<Ipv4Addr>().is_ok(),
            Self::Ipv6 => text.parse::<Ipv6Addr>().is_ok(),
            Self::Uuid => {
                matches_pattern!(text, "[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}")
            }
            Self::Uri => matches_pattern!(
                text,
                r"[A-Za-z][A-Za-z0-9+.-]*:([!#$&-;=?-\[\]_a-z~]|%[0-9A-Fa-f]{2})*"
            ),
        }
    }
}

fn is_date(text: &str) -> bool {
    let number = |range| {
        text.get(range)
            .and_then(|digits: &str| digits.parse::<u32>().ok())
    };
    let (Some(year), Some(month), Some(day)) = (number(0..4), number(5..7), number(8..10)) else {
        return false;
    };
    let days = match month {
        2 => 28 + u32::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
        4 | 6 | 9 | 11 => 30,
        1..=12 => 31,
        _ => 0,
    };
    (1..=days).contains(&day) && matches_pattern!(text, "[0-9]{4}-[0-9]{2}-[0-9]{2}")
}

/// Leap seconds and digits past nanoseconds are refused, because date types silently change them.
fn is_time(text: &str) -> bool {
    matches_pattern!(
        text,
        r"([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](\.[0-9]{1,9})?",
        "([Zz]|[+-]([01][0-9]|2[0-3]):[0-5][0-9])"
    )
}

fn is_hostname(text: &str) -> bool {
    text.len() <= 253
        && text
            .split('.')
            .all(|label| matches_pattern!(label, "[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?"))
}
