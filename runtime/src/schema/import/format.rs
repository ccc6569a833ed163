//! Every string format that JSON Schema defines.

use std::net::Ipv6Addr;

use strictly_rules::Format;

use super::pattern;
use crate::schema::format::{Accepts, matches_pattern};

pub struct StringFormat {
    pub name: &'static str,
    /// The format that a target may take as a keyword.
    pub sent: Option<Format>,
    /// What the standard asks beyond `sent`.
    pub further: Option<fn(&str) -> bool>,
}

/// A format that types can have too, with any further test that the standard asks for.
const fn shared(format: Format, further: Option<fn(&str) -> bool>) -> StringFormat {
    StringFormat {
        name: format.name(),
        sent: Some(format),
        further,
    }
}

/// A format that only imported schemas have, and that is never sent as a keyword.
const fn own(name: &'static str, test: fn(&str) -> bool) -> StringFormat {
    StringFormat {
        name,
        sent: None,
        further: Some(test),
    }
}

static FORMATS: [StringFormat; 19] = [
    shared(Format::DateTime, None),
    shared(Format::Date, None),
    shared(Format::Time, None),
    shared(Format::Ipv4, None),
    shared(Format::Ipv6, None),
    shared(Format::Uuid, None),
    shared(Format::Duration, Some(skips_no_unit)),
    shared(Format::Email, Some(is_plain_email)),
    shared(Format::Hostname, Some(has_no_encoded_label)),
    shared(Format::Uri, Some(is_reference)),
    own("uri-reference", |text| {
        text.is_ascii() && is_reference(text)
    }),
    own("iri", |text| {
        matches_pattern!(text, "[A-Za-z][A-Za-z0-9+.-]*:.*") && is_reference(text)
    }),
    own("iri-reference", is_reference),
    // International names need Unicode's IDNA tables, so only the ASCII ones among them are taken.
    own("idn-email", |text| {
        Format::Email.accepts(text) && is_plain_email(text)
    }),
    own("idn-hostname", |text| {
        Format::Hostname.accepts(text) && has_no_encoded_label(text)
    }),
    own("json-pointer", |text| {
        matches_pattern!(text, "(/([^~/]|~[01])*)*")
    }),
    own("relative-json-pointer", |text| {
        matches_pattern!(text, "(0|[1-9][0-9]*)(#|(/([^~/]|~[01])*)*)")
    }),
    own("uri-template", is_template),
    own("regex", pattern::is_well_formed),
];

impl StringFormat {
    pub fn named(name: &str) -> Option<&'static Self> {
        FORMATS.iter().find(|format| format.name == name)
    }

    pub fn accepts(&self, text: &str) -> bool {
        self.sent.is_none_or(|format| format.accepts(text))
            && self.further.is_none_or(|test| test(text))
    }
}

/// RFC 3339 has `P1Y0M2D`, but not `P1Y2D`.
fn skips_no_unit(text: &str) -> bool {
    !matches_pattern!(text, ".*(Y[0-9]+D|H[0-9]+S).*")
}

fn is_plain_email(text: &str) -> bool {
    text.rsplit_once('@')
        .is_some_and(|(mailbox, host)| mailbox.len() <= 64 && has_no_encoded_label(host))
}

/// A label such as `xn--a` is valid only if it decodes to an international name.
fn has_no_encoded_label(host: &str) -> bool {
    host.split('.').all(|label| label.get(2..4) != Some("--"))
}

/// RFC 3987's reference, which is RFC 3986's if it is ASCII.
fn is_reference(text: &str) -> bool {
    // With escapes and international characters out of the way, the grammar is short.
    let is_international = |c| matches!(c, '\u{A0}'..='\u{D7FF}' | '\u{F900}'..='\u{FDCF}' | '\u{10000}'..='\u{1FFFD}');
    let plain = text.replace(is_international, "~");
    let has_sound_escapes = matches_pattern!(&plain, "([^%]|%[0-9A-Fa-f]{2})*");
    let address = plain
        .split_once('[')
        .and_then(|(_, rest)| rest.split_once(']'));
    has_sound_escapes
        && address.is_none_or(|(address, _)| address.parse::<Ipv6Addr>().is_ok())
        && matches_pattern!(
            &plain,
            // The alternatives are a reference with a host, one with only a scheme, an absolute
            // path and a relative path. A query and a fragment may follow any of them.
            "(?:([A-Za-z][A-Za-z0-9+.-]*:)?",
            r"//([!$-.0-;=A-Z_a-z~]*@)?([!$-.0-9;=A-Z_a-z~]*|\[[0-9A-Fa-f:.]+\])(:[0-9]*)?(/[!$-;=@-Z_a-z~]*)?",
            "|[A-Za-z][A-Za-z0-9+.-]*:/?([!$-.0-;=@-Z_a-z~][!$-;=@-Z_a-z~]*)?",
            "|/([!$-.0-;=@-Z_a-z~][!$-;=@-Z_a-z~]*)?",
            "|([!$-.0-9;=@-Z_a-z~]+(/[!$-;=@-Z_a-z~]*)?)?)",
            r"(\?[!$-;=?-Z_a-z~]*)?(#[!$-;=?-Z_a-z~]*)?"
        )
}

fn is_template(text: &str) -> bool {
    matches_pattern!(
        text,
        r"([!#$&(-;=?-\[\]_a-z~]|%[0-9A-Fa-f]{2}|\{[+#./;?&]?",
        r"[A-Za-z0-9_]+(\.[A-Za-z0-9_]+)*(\*|:[1-9][0-9]{0,3})?",
        r"(,[A-Za-z0-9_]+(\.[A-Za-z0-9_]+)*(\*|:[1-9][0-9]{0,3})?)*\})*"
    )
}
