//! JSON Schema's string formats, as far as some strict mode takes them.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    DateTime,
    Date,
    Time,
    Duration,
    Email,
    Hostname,
    Ipv4,
    Ipv6,
    Uuid,
    Uri,
}

struct Words {
    name: &'static str,
    example: Option<&'static str>,
    expected: &'static str,
}

macro_rules! words {
    ($name:literal, $expected:literal) => {
        Words {
            name: $name,
            example: None,
            expected: $expected,
        }
    };
    ($name:literal, $expected:literal like $example:literal) => {
        Words {
            name: $name,
            example: Some($example),
            expected: concat!($expected, " like ", $example),
        }
    };
}

impl Format {
    pub const ALL: [Self; 10] = {
        use Format::*;
        [
            DateTime, Date, Time, Duration, Email, Hostname, Ipv4, Ipv6, Uuid, Uri,
        ]
    };

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|format| format.name() == name)
    }

    /// Its name in JSON Schema.
    pub const fn name(self) -> &'static str {
        self.words().name
    }

    /// A value to show the model, where the name alone leaves doubt.
    pub const fn example(self) -> Option<&'static str> {
        self.words().example
    }

    /// What a violation says was expected.
    pub const fn expected(self) -> &'static str {
        self.words().expected
    }

    const fn words(self) -> Words {
        match self {
            Self::DateTime => {
                words!("date-time", "a date and time with an offset," like "2030-12-31T23:59:00Z")
            }
            Self::Date => words!("date", "a date" like "2030-12-31"),
            Self::Time => words!("time", "a time with an offset," like "23:59:00Z"),
            Self::Duration => words!("duration", "an ISO 8601 duration" like "P1DT12H"),
            Self::Email => words!("email", "an email address"),
            Self::Hostname => words!("hostname", "a host name"),
            Self::Ipv4 => words!("ipv4", "an IPv4 address"),
            Self::Ipv6 => words!("ipv6", "an IPv6 address"),
            Self::Uuid => words!("uuid", "a UUID with hyphens"),
            Self::Uri => words!("uri", "an absolute URI"),
        }
    }
}
