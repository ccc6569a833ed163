//! Walks through folded text and lists the plausible readings of each run of digits.

use std::ops::Range;

use super::extent::{
    continues_code, digits_after, exponent_end, fraction_end, next_group, tight_end,
};
use super::notation::{self, Style};
use super::value::Value;
use crate::source::characters::{after_currency, before_currency};
use crate::source::folded::*;

/// More groups than this, with spaces between them, are a row of numbers.
const MOST_SPACED_GROUPS: usize = 6;

/// One way to read some of a run as a number. Its sign is not yet known.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub start: u32,
    pub end: u32,
    pub style: Style,
    /// The same bytes are another number in the other style, as `1,250` is.
    pub is_ambiguous: bool,
    /// It tells which style the document uses.
    pub shows_style: bool,
}

impl Reading {
    fn new(range: Range<usize>, style: Style) -> Self {
        Self {
            start: range.start as u32,
            end: range.end as u32,
            style,
            is_ambiguous: false,
            shows_style: false,
        }
    }

    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn value(&self, source: &Folded) -> Option<Value> {
        let text = &source.text[self.range()];
        // `1 1/2` has the whole part `1`, and `1/2` has none.
        if let Some((rest, denominator)) = text.split_once('/') {
            let (whole, numerator) = rest.split_once(' ').unwrap_or(("", rest));
            return Some(Value::new(
                whole,
                &notation::decimals(numerator, denominator)?,
                0,
            ));
        }
        // `1.5e3` and `1.5×10^3` both end in the digits of their exponent.
        let (number, power) = text.split_at(text.find(['e', 'x', '×']).unwrap_or(text.len()));
        let digits = power
            .rsplit(|character: char| !character.is_ascii_digit())
            .next()
            .unwrap_or("");
        let exponent: i32 = if power.is_empty() {
            0
        } else {
            digits.parse().ok()?
        };
        // Folding turns the dash of `1e-5` into a space.
        let is_negative = power.starts_with("e ") || power.contains('-');
        let (whole, fraction) = self.style.split(number);
        Some(Value::new(
            whole,
            fraction,
            if is_negative { -exponent } else { exponent },
        ))
    }
}

#[derive(Default)]
pub(super) struct Reader {
    /// The readings of the latest run. A version such as `1.2.3` has none.
    pub readings: Vec<Reading>,
    at: usize,
    /// Where the latest line of nothing but comma-separated numbers ended.
    csv_end: Option<usize>,
}

impl Reader {
    /// Reads the next run of digits and of the marks between them, and returns its bytes.
    pub fn next_run(&mut self, source: &Folded) -> Option<Range<usize>> {
        let bytes = source.text.as_bytes();
        let digit = self.at + bytes[self.at..].iter().position(u8::is_ascii_digit)?;
        // Folding puts a space after any other point that stands before a digit.
        let start = if digit > self.at && bytes[digit - 1] == b'.' {
            digit - 1
        } else {
            digit
        };
        self.readings.clear();
        self.at = self.read(source, start..tight_end(source, digit));
        Some(start..self.at)
    }

    /// Reads the run that begins with `first`, and returns where it ends.
    fn read(&mut self, source: &Folded, first: Range<usize>) -> usize {
        // Raised or lowered digits by themselves are a footnote or an index, and no value.
        if source.has(first.start, SMALL) {
            return first.end;
        }
        if let Some(end) = fraction_end(source, first.clone()) {
            self.readings
                .push(Reading::new(first.start..end, Style::Point));
            return end;
        }
        // Neither 10 nor 2 is the value of `10²`. After a longer number, as in `2020¹`, a small digit is a footnote.
        let has_footnote = first.len() > 3 && source.has(first.end, SMALL);
        if !has_footnote && let Some(end) = digits_after(source, first.end, &["^", "^-"]) {
            return end;
        }
        if let Some(end) = self.read_spaced(source, first.clone()) {
            return end;
        }
        self.read_tight(source, first.clone());
        // `A4e5` is a code.
        let exponent_end =
            exponent_end(source, first.end).filter(|_| !continues_code(source, first.start));
        let Some(end) = exponent_end else {
            return first.end;
        };
        for reading in self
            .readings
            .iter_mut()
            .filter(|reading| reading.range().end == first.end)
        {
            reading.end = end as u32;
        }
        end
    }

    /// Reads digits with points, commas and apostrophes between them.
    fn read_tight(&mut self, source: &Folded, run: Range<usize>) {
        let text = &source.text[run.clone()];
        if !text.contains(',') {
            return self.read_field(source, run);
        }
        let are_fields = self.are_fields(source, run.clone());
        let is_number = are_fields != AreFields::Surely
            && self.read_number(source, run.clone(), are_fields == AreFields::Unlikely);
        // In `[1,250]`, the run is read both as one number and as the two numbers 1 and 250.
        if !is_number || are_fields == AreFields::Perhaps {
            for field in parts(source, run.clone(), ',') {
                self.read_field(source, field);
            }
            if is_whole_line(source, &run) {
                self.csv_end = Some(run.end);
            }
        }
    }

    /// Reads a part of a run that has no comma.
    fn read_field(&mut self, source: &Folded, field: Range<usize>) {
        if !self.read_number(source, field.clone(), true) {
            // What is left is a date, or feet and inches as in 5'10.
            let separator = if notation::is_dotted_date(&source.text[field.clone()]) {
                '.'
            } else {
                '\''
            };
            for part in parts(source, field, separator) {
                self.read_number(source, part, false);
            }
        }
    }

    /// Adds the readings of `range` as one number, and says whether there are any.
    fn read_number(&mut self, source: &Folded, range: Range<usize>, may_show_style: bool) -> bool {
        let text = &source.text[range.clone()];
        let marks = text
            .bytes()
            .filter(|byte| matches!(byte, b'.' | b','))
            .count();
        let fits_point = Style::Point.fits(text);
        let fits_comma = marks > 0 && Style::Comma.fits(text);
        let is_ambiguous = fits_point && fits_comma;
        // The points of `192.168.100.200` say nothing about how the document groups digits.
        let is_address = marks == 3 && !text.contains(',');
        let shows_style = may_show_style && marks > 0 && !is_ambiguous && !is_address;
        for (style, fits) in [(Style::Point, fits_point), (Style::Comma, fits_comma)] {
            if fits {
                self.readings.push(Reading {
                    is_ambiguous,
                    shows_style,
                    ..Reading::new(range.clone(), style)
                });
            }
        }
        fits_point || fits_comma
    }

    /// Judges by its surroundings whether the commas of `run` separate fields.
    fn are_fields(&self, source: &Folded, run: Range<usize>) -> AreFields {
        let (before, after) = (&source.text[..run.start], &source.text[run.end..]);
        // A comma with no space around it, just before or after the run, suggests a record such as
        // `Ada,1,250,paid`.
        let previous = before
            .strip_suffix(", ")
            .or(before.strip_suffix(",-"))
            .filter(|rest| !source.has(rest.len(), SPACED) && !source.has(rest.len() + 1, SPACED));
        let next = after
            .strip_prefix(',')
            .filter(|_| !source.has(run.end, SPACED) && !source.has(run.end + 1, SPACED));
        // `1,250,-` is a price, and a quotation mark may close a sentence after its comma.
        let has_next = next.is_some_and(|rest| {
            !source.has(run.end + 1, DASH)
                && rest.starts_with(|c: char| c.is_ascii_alphabetic() || ",-".contains(c))
        });
        if previous.is_some_and(|rest| rest.ends_with(|c: char| c.is_ascii())) || has_next {
            AreFields::Surely
        } else if previous.is_some()
            || before.ends_with('[') && after.starts_with(']')
            || notation::is_day_and_year(before, &source.text[run.clone()])
            || self.is_csv_row(source, run)
        {
            AreFields::Perhaps
        } else {
            AreFields::Unlikely
        }
    }

    /// Whether `run` is a whole line, below a header or another row with as many commas.
    fn is_csv_row(&self, source: &Folded, run: Range<usize>) -> bool {
        if run.start == 0 || !is_whole_line(source, &run) {
            return false;
        }
        let above = source.text[..run.start].trim_end();
        let start = (0..above.len())
            .rfind(|&at| source.has(at, NEW_LINE))
            .unwrap_or(0);
        let mut commas = above[start..]
            .match_indices(',')
            .map(|(offset, _)| start + offset);
        let has_as_many = commas.clone().count() == source.text[run].matches(',').count();
        let is_in_header =
            |at: usize| above[..at].ends_with(char::is_alphabetic) && !source.has(at + 1, SPACED);
        has_as_many && (self.csv_end == Some(above.len()) || commas.any(is_in_header))
    }

    /// Reads `1 250,50` and `2 100 200.00`, which are one number or several, and returns where they end.
    fn read_spaced(&mut self, source: &Folded, first: Range<usize>) -> Option<usize> {
        let is_plain = |range: &Range<usize>| {
            source.text[range.clone()]
                .bytes()
                .all(|byte| byte.is_ascii_digit())
        };
        if first.len() > 3 || source.text[first.clone()].starts_with('0') {
            return None;
        }
        // A no-break space, or a group such as `000`, cannot stand between two separate numbers.
        let is_surely_group =
            source.has(first.end, BINDING) || source.text[first.end..].starts_with(" 0");
        if !is_surely_group && continues_code(source, first.start) {
            return None;
        }
        let mut last = first.clone();
        while is_plain(&last)
            && let Some(group) = next_group(source, last.end)
        {
            last = group;
        }
        if last == first {
            return None;
        }
        let run = first.start..last.end;
        let groups = source.text[run.clone()].split(' ').count();
        if groups <= MOST_SPACED_GROUPS {
            let style = if source.text[last.clone()].contains(',') {
                Style::Comma
            } else {
                Style::Point
            };
            self.readings.push(Reading {
                shows_style: !is_plain(&last),
                ..Reading::new(run.clone(), style)
            });
        }
        // In a table, `2 100` may as well be the two cells 2 and 100.
        if groups > MOST_SPACED_GROUPS || may_be_cells(source, run.clone()) {
            for cell in parts(source, run.clone(), ' ') {
                self.read_number(source, cell, false);
            }
        }
        Some(run.end)
    }
}

/// Whether the commas of a run separate the fields of a record.
#[derive(Clone, Copy, PartialEq)]
enum AreFields {
    Surely,
    Perhaps,
    Unlikely,
}

fn parts(
    source: &Folded,
    range: Range<usize>,
    separator: char,
) -> impl Iterator<Item = Range<usize>> {
    source.text[range.clone()]
        .split(separator)
        .scan(range.start, |start, part| {
            let range = *start..*start + part.len();
            *start = range.end + 1;
            Some(range)
        })
}

fn is_whole_line(source: &Folded, run: &Range<usize>) -> bool {
    (run.start == 0 || source.has(run.start, NEW_LINE))
        && (run.end == source.text.len() || source.has(run.end, NEW_LINE))
}

/// Whether digits with spaces between them can also be the cells of a table's row.
fn may_be_cells(source: &Folded, run: Range<usize>) -> bool {
    let (before, text, after) = (
        &source.text[..run.start],
        &source.text[run.clone()],
        &source.text[run.end..],
    );
    let has_currency = before_currency(before.trim_end()).is_some() && !source.has(run.start, WIDE);
    if has_currency || text.contains(" 0") || run.clone().any(|at| source.has(at, BINDING)) {
        return false;
    }
    if text.contains(',') {
        // Those who write a decimal comma also group with spaces. Only a quantity, a price and their product,
        // as in `2 100,00 200,00`, show a row.
        let number = |text: &str| {
            text.replace('.', "")
                .replace(',', ".")
                .parse::<f64>()
                .unwrap_or(f64::NAN)
        };
        let total = digits_after(source, run.end, &[" "])
            .map(|_| &source.text[run.end + 1..tight_end(source, run.end + 1)]);
        let product: f64 = text.split(' ').map(number).product();
        return total.is_some_and(|total| (number(total) - product).abs() < 0.005);
    }
    // A whole number that a word, a unit or a full stop follows is part of a sentence.
    let is_in_sentence = after.starts_with(|c: char| c.is_alphabetic() || ".,".contains(c))
        || after_currency(after).is_some();
    text.contains('.') || !is_in_sentence || source.has(run.end, WIDE)
}
