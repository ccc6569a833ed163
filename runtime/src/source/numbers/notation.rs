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
        number
            .split_once(if self == Self::Point { '.' } else { ',' })
            .unwrap_or((number, ""))
    }

    /// Whether `number` is well formed in this style.
    pub fn fits(self, number: &str) -> bool {
        let (whole, fraction) = self.split(number);
        let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        // Digits without groups fit either style.
        let Some(separator) = whole.chars().find(|character| !character.is_ascii_digit()) else {
            return is_digits(fraction);
        };
        let Some((rest, last)) = whole.rsplit_once(separator) else {
            return false;
        };
        let has_groups_of = |size: usize| {
            let mut groups = rest.split(separator);
            // Only the first group may be short, and `0,250` is no grouped number.
            let is_head = |group: &str| {
                (1..=size).contains(&group.len()) && !group.starts_with('0') && is_digits(group)
            };
            groups.next().is_some_and(is_head)
                && groups.all(|group| group.len() == size && is_digits(group))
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

/// Whether `text` is the `5,2024` of `Jan 5,2024`, where `before` is the folded text before it.
pub(super) fn is_day_and_year(before: &str, text: &str) -> bool {
    const MONTHS: &str =
        "january february march april may june july august september october november december";
    let is_year =
        |year: &str| year.len() == 4 && (year.starts_with("19") || year.starts_with("20"));
    let follows_month = || {
        let before = before
            .strip_suffix(". ")
            .or(before.strip_suffix(' '))
            .unwrap_or(before);
        let letters = before
            .bytes()
            .rev()
            .take(10)
            .take_while(u8::is_ascii_alphabetic)
            .count();
        letters >= 3
            && MONTHS
                .split(' ')
                .any(|month| month.starts_with(&before[before.len() - letters..]))
    };
    text.split_once(',')
        .is_some_and(|(day, year)| day.len() <= 2 && is_year(year))
        && follows_month()
}

/// Whether `text` is one of the fractions in which things are measured.
pub(super) fn is_usual_fraction(text: &str) -> bool {
    matches!(
        text,
        "1/2" | "1/3" | "2/3" | "1/4" | "3/4" | "1/8" | "3/8" | "5/8" | "7/8"
    )
}

/// The digits after the point that `numerator / denominator` has, if they come to an end.
pub(super) fn decimals(numerator: &str, denominator: &str) -> Option<String> {
    // Four decimals are enough for sixteenths: 3/8 gives `3750`, and 1/3 gives nothing.
    let scaled = numerator.parse::<u32>().ok()?.checked_mul(10_000)?;
    let denominator = denominator
        .parse::<u32>()
        .ok()
        .filter(|&denominator| denominator > 0)?;
    (scaled % denominator == 0 && scaled / denominator < 10_000)
        .then(|| format!("{:04}", scaled / denominator))
}
