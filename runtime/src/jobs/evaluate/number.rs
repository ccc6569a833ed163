//! Numbers that are compared by their digits, so that neither notation nor rounding decides.

/// A number with one spelling for each value: `1`, `1.0` and `1e0` are all `1`.
#[derive(Clone)]
pub(super) struct Number {
    pub digits: String,
    nearest: f64,
    /// Its size as a whole number of units, and the decimal places of a unit. `None` past 128 bits.
    scaled: Option<(u128, u32)>,
}

impl Number {
    /// `text` is a JSON number, or the string of a `Decimal`.
    pub fn read(text: &str) -> Option<Self> {
        let nearest = text
            .parse::<f64>()
            .ok()
            .filter(|number| number.is_finite())?;
        // Only floats are serialised with an exponent, and Rust prints them without one.
        let plain = if text.contains(['e', 'E']) {
            nearest.to_string()
        } else {
            text.to_owned()
        };
        let unsigned = plain.trim_start_matches(['-', '+']);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let (whole, fraction) = (
            whole.trim_start_matches('0'),
            fraction.trim_end_matches('0'),
        );
        let whole = if whole.is_empty() { "0" } else { whole };
        let sign = if nearest < 0.0 { "-" } else { "" };
        let point = if fraction.is_empty() { "" } else { "." };
        let scaled = format!("{whole}{fraction}")
            .parse()
            .ok()
            .map(|units| (units, fraction.len() as u32));
        Some(Self {
            digits: format!("{sign}{whole}{point}{fraction}"),
            nearest,
            scaled,
        })
    }

    pub fn is_within(&self, other: &Self, tolerance: &Self) -> bool {
        // In floats, 1.01 and 1.00 would be more than 0.01 apart.
        let exactly = || {
            let all = [self.scaled?, other.scaled?, tolerance.scaled?];
            // All three are brought to the same unit: 1.01, 1 and 0.01 become 101, 100 and 1.
            let places = all[0].1.max(all[1].1).max(all[2].1);
            let [ours, theirs, most] =
                all.map(|(units, own)| units.checked_mul(10u128.checked_pow(places - own)?));
            let is_same_side = (self.nearest < 0.0) == (other.nearest < 0.0);
            Some(
                if is_same_side {
                    ours?.abs_diff(theirs?)
                } else {
                    ours?.checked_add(theirs?)?
                } <= most?,
            )
        };
        exactly().unwrap_or_else(|| (self.nearest - other.nearest).abs() <= tolerance.nearest)
    }
}
