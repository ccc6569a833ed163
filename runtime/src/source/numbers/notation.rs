//! Which arrangements of digits, points and commas are one number.

/// Which character is the decimal mark. The other one groups digits.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    Point,
    Comma,
}

impl Style {
    /// The digits before the decimal mark and those after it.
    pub fn split(self, number: &str) -> (&str, &str) {
        number.split_once(if self == Self::Point { '.' } else { ',' }).unwrap_or((number, ""))
    }

    /// Whether `number` is well formed in this style.
    pub fn fits(self, number: &str) -> bool {
        let (whole, fraction) = self.split(number);
        let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        let Some(separator) = whole.chars().find(|character| !character.is_ascii_digit()) else {
            return is_digits(fraction);
        };
        let Some((rest, last)) = whole.rsplit_once(separator) else { return false };
        let has_groups_of = |size: usize| {
            let mut groups = rest.split(separator);
            let is_head =
                |group: &str| (1..=size).contains(&group.len()) && !group.starts_with('0') && is_digits(group);
            groups.next().is_some_and(is_head) && groups.all(|group| group.len() == size && is_digits(group))
        };
        // India groups by two before the last three digits: 12,34,567.
        let is_grouped = has_groups_of(3) || separator == ',' && has_groups_of(2);
        is_grouped && last.len() == 3 && is_digits(last) && is_digits(fraction)
    }
}

/// Whether `text` is a date such as `15.01.2024` or `2024.1.15`. The parts of a version are not numbers.
pub(super) fn is_dotted_date(text: &str) -> bool {
    let lengths: Vec<usize> = text.split('.').take(4).map(str::len).collect();
    matches!(lengths[..], [1 | 2, 1 | 2, 4] | [4, 1 | 2, 1 | 2])
}

/// The digits after the point that `numerator / denominator` has, if they come to an end.
pub(super) fn decimals(numerator: &str, denominator: &str) -> Option<String> {
    let scaled = numerator.parse::<u32>().ok()?.checked_mul(10_000)?;
    let denominator = denominator.parse::<u32>().ok().filter(|&denominator| denominator > 0)?;
    (scaled % denominator == 0 && scaled / denominator < 10_000).then(|| format!("{:04}", scaled / denominator))
}
