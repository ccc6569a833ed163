//! JSON numbers of any size, without rounding.

use std::cmp::Ordering;

/// `digits` × 10^`exponent`. The digits have no zero at either end, so zero has none.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Exact {
    pub is_negative: bool,
    digits: Vec<u8>,
    exponent: i64,
}

impl Exact {
    /// `None` unless all of `text` is a number in JSON's grammar.
    pub fn from_json(text: &str) -> Option<Self> {
        match text.strip_prefix('-').unwrap_or(text).as_bytes() {
            [b'0', b'0'..=b'9', ..] => None,
            _ => Self::from_decimal(text),
        }
    }

    /// Like [`Self::from_json`], with leading zeros allowed.
    pub fn from_decimal(text: &str) -> Option<Self> {
        let is_digits =
            |piece: &str| !piece.is_empty() && piece.bytes().all(|byte| byte.is_ascii_digit());
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let (mantissa, power) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, "0"));
        let power_digits = power.strip_prefix(['+', '-']).unwrap_or(power);
        if !(is_digits(whole) && is_digits(fraction) && is_digits(power_digits)) {
            return None;
        }

        // An exponent beyond 32 bits is capped, since no type can tell such numbers apart.
        let magnitude = i64::from(power_digits.parse().unwrap_or(u32::MAX));
        let power = if power.starts_with('-') {
            -magnitude
        } else {
            magnitude
        };
        let mut exponent = power - fraction.len() as i64;
        let all_digits = whole
            .bytes()
            .chain(fraction.bytes())
            .map(|byte| byte - b'0');
        let mut digits: Vec<u8> = all_digits.skip_while(|&digit| digit == 0).collect();
        // `1500` becomes 15 × 10², so that equal numbers have equal fields.
        while digits.pop_if(|digit| *digit == 0).is_some() {
            exponent += 1;
        }
        // `0`, `-0` and `0e5` are all the same zero.
        if digits.is_empty() {
            return Some(Self {
                is_negative: false,
                digits,
                exponent: 0,
            });
        }
        Some(Self {
            is_negative: text.starts_with('-'),
            digits,
            exponent,
        })
    }

    pub fn is_whole(&self) -> bool {
        self.exponent >= 0
    }

    /// The absolute value, if it is whole and fits.
    pub fn magnitude(&self) -> Option<u128> {
        self.significand()?
            .checked_mul(10u128.checked_pow(self.exponent.try_into().ok()?)?)
    }

    fn significand(&self) -> Option<u128> {
        self.digits.iter().try_fold(0u128, |sum, &digit| {
            sum.checked_mul(10)?.checked_add(digit.into())
        })
    }

    /// Whether this is a whole multiple of `factor`. The macro keeps `factor` above zero and within
    /// 64 bits of significant digits.
    pub fn is_multiple_of(&self, factor: &Self) -> bool {
        let (Some(divisor @ 1..), Ok(zeros)) = (
            factor.significand(),
            usize::try_from(self.exponent - factor.exponent),
        ) else {
            // The number has a finer last digit than the factor, as 0.25 has against 0.5. Only zero
            // is then a multiple.
            return self.digits.is_empty();
        };
        // A 64-bit divisor has at most 64 factors of 2 or 5, so further zeros change nothing.
        let digits = self
            .digits
            .iter()
            .copied()
            .chain(std::iter::repeat_n(0, zeros.min(64)));
        digits.fold(0, |remainder, digit| {
            (remainder * 10 + u128::from(digit)) % divisor
        }) == 0
    }
}

/// Whether `text` is an integer that neither 64 bits nor a float can give back as it is written.
pub(super) fn loses_digits(text: &str) -> bool {
    !text.contains(['.', 'e', 'E'])
        && text.parse::<i64>().is_err()
        && text.parse::<u64>().is_err()
        && text
            .parse::<f64>()
            .is_ok_and(|float| float.to_string() != text)
}

impl Ord for Exact {
    fn cmp(&self, other: &Self) -> Ordering {
        // Zero is the smallest. Other numbers compare by the place of their first digit, and then
        // digit by digit.
        fn size(number: &Exact) -> (bool, i64, &[u8]) {
            (
                !number.digits.is_empty(),
                number.digits.len() as i64 + number.exponent,
                &number.digits,
            )
        }
        match (self.is_negative, other.is_negative) {
            (false, false) => size(self).cmp(&size(other)),
            (true, true) => size(other).cmp(&size(self)),
            (left, right) => right.cmp(&left),
        }
    }
}

impl PartialOrd for Exact {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
