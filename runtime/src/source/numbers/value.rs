//! The exact value of a number, whatever its notation.

/// The value is `digits` times ten to the power of `exponent`. Equal numbers have equal fields.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::source) struct Value {
    is_negative: bool,
    /// It has no zero at either end, and is empty for zero.
    digits: Vec<u8>,
    exponent: i64,
}

impl Value {
    /// [`Self::key`] stays below this, so the keys from here on are free for values that do not
    /// fit.
    pub(super) const FIRST_FREE_KEY: u64 = 1 << 63;

    pub fn from_json(number: &str) -> Option<Self> {
        let unsigned = number.strip_prefix('-').unwrap_or(number);
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        if whole.is_empty()
            || !whole
                .bytes()
                .chain(fraction.bytes())
                .all(|byte| byte.is_ascii_digit())
        {
            return None;
        }
        let value = Self::new(whole, fraction, exponent.parse().ok()?);
        Some(if number.starts_with('-') {
            value.negated()
        } else {
            value
        })
    }

    /// Anything but digits in `whole` is taken to group them.
    pub(super) fn new(whole: &str, fraction: &str, exponent: i32) -> Self {
        let digits = whole
            .bytes()
            .chain(fraction.bytes())
            .filter(u8::is_ascii_digit);
        let mut digits: Vec<u8> = digits.skip_while(|&digit| digit == b'0').collect();
        let zeros = digits
            .iter()
            .rev()
            .take_while(|&&digit| digit == b'0')
            .count();
        digits.truncate(digits.len() - zeros);
        // `1,250.50` gives the digits 12505 and the exponent -1.
        let exponent = if digits.is_empty() {
            0
        } else {
            i64::from(exponent) + zeros as i64 - fraction.len() as i64
        };
        Self {
            is_negative: false,
            digits,
            exponent,
        }
    }

    pub(super) fn negated(self) -> Self {
        Self {
            is_negative: !self.is_negative && !self.digits.is_empty(),
            ..self
        }
    }

    /// The whole value in 63 bits, if it fits: 54 for the digits, 8 for the exponent and one for the sign.
    pub(super) fn key(&self) -> Option<u64> {
        let exponent = i8::try_from(self.exponent)
            .ok()
            .filter(|_| self.digits.len() <= 16)?;
        let digits = self
            .digits
            .iter()
            .fold(0, |sum, digit| sum * 10 + u64::from(digit - b'0'));
        Some(digits << 9 | u64::from(exponent.cast_unsigned()) << 1 | u64::from(self.is_negative))
    }
}
