//! Shapes of other crates' types, each behind the feature of its crate's name.

#[cfg(any(feature = "chrono", feature = "jiff", feature = "time"))]
mod dates {
    use serde::de::DeserializeOwned;
    use serde::de::value::{Error, StrDeserializer};

    use crate::schema::standard::parsed;
    use crate::schema::{Accepts, Format, Parsed};

    /// Whether the value is in the type's range.
    fn reads<T: DeserializeOwned>(text: &str) -> bool {
        T::deserialize(StrDeserializer::<Error>::new(text)).is_ok()
    }

    const DATE: Parsed = Parsed::new(Format::Date.expected(), |text| Format::Date.accepts(text));
    const LOCAL_TIME: Parsed = Parsed::new("a time without an offset, like 23:59:00", |text| {
        Format::Time.accepts(&format!("{text}Z"))
    });
    const LOCAL_DATE_TIME: Parsed = Parsed::new(
        "a date and time without an offset, like 2030-12-31T23:59:00",
        |text| text.contains('T') && Format::DateTime.accepts(&format!("{text}Z")),
    );

    #[cfg(any(feature = "chrono", feature = "jiff"))]
    const fn instant<T: DeserializeOwned>() -> Parsed {
        Parsed::new(Format::DateTime.expected(), |text| {
            Format::DateTime.accepts(text) && reads::<T>(text)
        })
    }

    /// The formats `time` and `date-time` demand an offset, which the local types would drop.
    macro_rules! civil {
        ($date:ty = $read_date:expr, $time:ty = $read_time:expr, $both:ty = $read_both:expr) => {
            parsed!(for $date, r#","format":"date""#, "", $read_date);
            parsed!(
                for $time,
                r#","pattern":"^[0-9]{2}:[0-9]{2}:[0-9]{2}(\\.[0-9]{1,9})?$""#,
                "A time as HH:MM:SS.",
                $read_time
            );
            parsed!(
                for $both,
                r#","pattern":"^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\\.[0-9]{1,9})?$""#,
                "A date and time as YYYY-MM-DDTHH:MM:SS.",
                $read_both
            );
        };
    }

    #[cfg(feature = "chrono")]
    mod with_chrono {
        use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, TimeZone};

        use super::{DATE, LOCAL_DATE_TIME, LOCAL_TIME, instant, parsed};

        civil!(
            NaiveDate = DATE,
            NaiveTime = LOCAL_TIME,
            NaiveDateTime = LOCAL_DATE_TIME
        );
        parsed!(<Zone: TimeZone> for DateTime<Zone>, r#","format":"date-time""#, "", instant::<Self>());
    }

    #[cfg(feature = "jiff")]
    mod with_jiff {
        use jiff::{Span, Timestamp, ZonedDateTime, civil};

        use super::{
            Accepts, DATE, Format, LOCAL_DATE_TIME, LOCAL_TIME, Parsed, instant, parsed, reads,
        };

        civil!(
            civil::Date = DATE,
            civil::Time = LOCAL_TIME,
            civil::DateTime = LOCAL_DATE_TIME
        );
        parsed!(for Timestamp, r#","format":"date-time""#, "", instant::<Self>());
        parsed!(
            for Span,
            r#","format":"duration""#,
            "",
            Parsed::new(Format::Duration.expected(), |text| Format::Duration.accepts(text) && reads::<Span>(text))
        );
        parsed!(
            for ZonedDateTime,
            "",
            "A date and time with its offset and zone, like 2030-12-31T23:59:00+01:00[Europe/Paris].",
            Parsed::new("a date and time with an offset and a zone that agree", |text| {
                text.split_once('[').is_some_and(|(instant, _)| Format::DateTime.accepts(instant))
                    && reads::<ZonedDateTime>(text)
            })
        );
    }

    /// Models write RFC 3339, and this crate's `Deserialize` wants `2030-12-31 23:59:00.0 +00:00:00`.
    #[cfg(feature = "time")]
    mod with_time {
        use time::{Date, OffsetDateTime, PrimitiveDateTime, Time};

        use super::{Accepts, DATE, Format, LOCAL_DATE_TIME, LOCAL_TIME, Parsed, parsed, reads};
        use crate::schema::Class;

        const fn respelled(parsed: Parsed, respell: fn(&str) -> String) -> Parsed {
            Parsed {
                respell: Some(respell),
                also_takes: Class::LIST,
                ..parsed
            }
        }

        /// `2030-12-31T23:59:00` becomes `2030-12-31 23:59:00.0`.
        fn local(text: &str) -> String {
            text.replace(['T', 't'], " ") + if text.contains('.') { "" } else { ".0" }
        }

        /// `2030-12-31T23:59:00Z` becomes `2030-12-31 23:59:00.0 +00:00:00`.
        fn with_offset(text: &str) -> String {
            let (clock, offset) = match text.strip_suffix(['Z', 'z']) {
                Some(clock) => (clock, "+00:00"),
                None => text.split_at(text.len() - "+00:00".len()),
            };
            format!("{} {offset}:00", local(clock))
        }

        civil!(
            Date = Parsed {
                also_takes: Class::LIST,
                ..DATE
            },
            Time = respelled(LOCAL_TIME, local),
            PrimitiveDateTime = respelled(LOCAL_DATE_TIME, local)
        );
        parsed!(
            for OffsetDateTime,
            r#","format":"date-time""#,
            "",
            respelled(
                Parsed::new(Format::DateTime.expected(), |text| {
                    Format::DateTime.accepts(text) && reads::<OffsetDateTime>(&with_offset(text))
                }),
                with_offset,
            )
        );
    }
}

#[cfg(feature = "uuid")]
super::standard::parsed!(
    for uuid::Uuid,
    r#","format":"uuid""#,
    "",
    super::Parsed::new(super::Format::Uuid.expected(), |text| super::Accepts::accepts(super::Format::Uuid, text)).copied()
);

// OpenAI refuses the format `uri`. The URL parser drops line breaks and tabs without a word.
#[cfg(feature = "url")]
super::standard::parsed!(
    for url::Url,
    "",
    "An absolute URL.",
    super::Parsed::new("an absolute URL", |text| !text.contains(char::is_control) && url::Url::parse(text).is_ok()).copied()
);

// A string, because providers and SDKs pass JSON numbers through floats.
#[cfg(feature = "rust_decimal")]
super::standard::parsed!(
    for rust_decimal::Decimal,
    "",
    "A decimal number like -1234.50, with no separators or symbols.",
    super::Parsed {
        is_decimal: true,
        can_be_copied: true,
        also_takes: super::Class::NUMBER,
        ..super::Parsed::new("a decimal number like -1234.50, of at most 28 digits", |text| {
            let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
            // The parser recurses on each digit, and `Deserialize` would round what does not fit.
            text.len() <= 64
                && text.strip_prefix('-').unwrap_or(text).splitn(2, '.').all(is_digits)
                && rust_decimal::Decimal::from_str_exact(text).is_ok()
        })
    }
);
