//! What kind of thing a character is.

use unicode_normalization::char::is_combining_mark;

/// The sort of character that decides where words end. Two neighbours of the same category belong
/// to one word or number, unless they are `Unspaced` or `Other`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Category {
    /// A letter of a script that puts spaces between its words.
    Letter,
    /// Korean spaces its words too, but attaches particles to them and to foreign words.
    Hangul,
    /// A letter of a script such as Chinese, Japanese or Thai.
    Unspaced,
    Digit,
    Other,
}

pub(super) fn category(character: char) -> Category {
    match character as u32 {
        0x30..=0x39 => Category::Digit,
        0x41..=0x5A | 0x61..=0x7A => Category::Letter,
        0..=0x7F => Category::Other,
        // These are the commonest letters beyond ASCII, and the general test below is slow.
        0xC0..=0xD6
        | 0xD8..=0xF6
        | 0xF8..=0x2C1
        | 0x3A3..=0x3F5
        | 0x400..=0x481
        | 0x620..=0x65F => Category::Letter,
        0x1100..=0x11FF | 0x3131..=0x318E | 0xAC00..=0xD7FF => Category::Hangul,
        // Thai, Lao, Tibetan, Myanmar and Khmer.
        0x0E00..=0x109F | 0x1780..=0x17FF | 0x1950..=0x1AAF => Category::Unspaced,
        // Chinese, Japanese and Yi.
        0x3005..=0x3007 | 0x3040..=0x31FF | 0x3400..=0xA4CF | 0xF900..=0xFAFF | 0xFF66..=0xFF9F => {
            Category::Unspaced
        }
        0x20000..=0x3FFFF => Category::Unspaced,
        _ if character.is_alphanumeric() || is_combining_mark(character) => Category::Letter,
        _ => Category::Other,
    }
}

/// Whether the character is part of a word or a number in a script that marks where its words end.
pub(super) fn is_in_word(character: char) -> bool {
    matches!(
        category(character),
        Category::Letter | Category::Hangul | Category::Digit
    )
}

/// Gives full-width forms, other scripts' digits, dashes and quotation marks their ASCII form.
pub(super) fn plain(character: char) -> char {
    let digit = |value: u32| char::from(b'0' + value as u8);
    match character as u32 {
        0..=0x7F => character,
        // The full-width block repeats ASCII at a fixed distance.
        code @ 0xFF01..=0xFF5E => char::from((code - 0xFEE0) as u8),
        // In these scripts, the last four bits of a digit's code are its value.
        code @ (0x660..=0x669 | 0x6F0..=0x6F9 | 0x7C0..=0x7C9 | 0xE50..=0xE59 | 0xED0..=0xED9) => {
            digit(code & 0xF)
        }
        code @ (0xF20..=0xF29 | 0x1040..=0x1049 | 0x17E0..=0x17E9 | 0x1810..=0x1819) => {
            digit(code & 0xF)
        }
        // Every script from Devanagari to Sinhala has its digits at the same offset in its block.
        code @ 0x966..=0xDEF if (0x66..=0x6F).contains(&(code & 0x7F)) => {
            digit((code & 0x7F) - 0x66)
        }
        // The mathematical digits are five runs from 0 to 9, each in its own typeface.
        code @ 0x1D7CE..=0x1D7FF => digit((code - 0x1D7CE) % 10),
        _ => match character {
            '\u{2010}'..='\u{2015}'
            | '−'
            | '⁻'
            | '₋'
            | '﹘'
            | '﹣'
            | '\u{58A}'
            | '\u{5BE}'
            | '⸺'
            | '⸻' => '-',
            '‘' | '’' | '‚' | '‛' | '‹' | '›' | '′' | '´' | 'ʼ' | 'ʻ' | '\u{5F3}' => {
                '\''
            }
            '“' | '”' | '„' | '‟' | '«' | '»' | '″' | '「' | '」' | '『' | '』' | '｢' | '｣'
            | '〝' | '〞' | '\u{5F4}' => '"',
            '\u{66B}' | '﹒' => '.',
            '\u{66C}' | '﹐' => ',',
            '⁄' | '∕' => '/',
            _ => character,
        },
    }
}

/// Soft hyphens, zero-width characters, direction marks, variation selectors and Arabic's stretching stroke.
pub(super) fn is_invisible(character: char) -> bool {
    matches!(character as u32,
        0xAD | 0x34F | 0x61C | 0x640 | 0x180E | 0x200B..=0x200F | 0x202A..=0x202E | 0x2060 | 0x2066..=0x2069
        | 0xFE00..=0xFE0F | 0xFEFF | 0xE0100..=0xE01EF)
}

pub(super) fn is_space(character: char) -> bool {
    character.is_whitespace() || character.is_control()
}

pub(super) fn is_line_break(character: char) -> bool {
    matches!(character, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// Whether a line may end in this character in the middle of a word.
pub(super) fn is_hyphen(character: char) -> bool {
    matches!(character, '-' | '\u{AD}' | '\u{2010}' | '\u{2011}')
}

/// Whether the character forms one grapheme with the character before it.
pub(super) fn is_attached(character: char) -> bool {
    match character as u32 {
        0..0x300 | 0x4E00..=0x9FFF => false,
        // The vowel "am" of Thai and Lao, the later parts of a Hangul syllable, and half-width voicing marks.
        0xE33 | 0xEB3 | 0x1160..=0x11FF | 0xFF9E | 0xFF9F => true,
        // Skin tones, and the tags of regional flags.
        0x1F3FB..=0x1F3FF | 0xE0020..=0xE007F => true,
        _ => is_combining_mark(character),
    }
}

/// Two of these letters make a flag.
pub(super) fn is_flag_half(character: char) -> bool {
    matches!(character as u32, 0x1F1E6..=0x1F1FF)
}

/// Whether a zero-width joiner before this character makes it part of a larger emoji.
pub(super) fn is_pictograph(character: char) -> bool {
    matches!(character as u32, 0x2190..=0x2BFF | 0x1F000..=0x1FAFF)
}

/// Signs that can be a value by themselves, such as `%` or `$`, do not count as punctuation.
pub(super) fn is_punctuation(character: char) -> bool {
    let is_beyond_ascii = matches!(character as u32,
        0xA1 | 0xB7 | 0xBF | 0x60C | 0x61B | 0x61F | 0x6D4 | 0x964 | 0x965 | 0x2010..=0x202F | 0x3001..=0x3003
        | 0x3008..=0x301F | 0x30FB);
    is_beyond_ascii || " !\"'()*,-./:;?[\\]_`{|}".contains(character)
}

pub(super) fn is_currency_sign(character: char) -> bool {
    matches!(character, '$' | '¢'..='¥' | '฿' | '\u{20A0}'..='\u{20CF}' | '\u{FFE0}'..='\u{FFE6}')
}

/// Whether two neighbours belong to one number in Chinese numerals, such as `一千二百`.
pub(super) fn are_one_numeral(first: char, second: char) -> bool {
    let is_power = |character| "十百千万萬亿億".contains(character);
    let is_numeral =
        |character| is_power(character) || "零一二两三四五六七八九".contains(character);
    is_power(first) && is_numeral(second) || is_numeral(first) && is_power(second)
}

/// Only codes that are not also common words are listed.
const CURRENCY_CODES: [&str; 25] = [
    "aed", "aud", "brl", "cad", "chf", "cny", "czk", "dkk", "eur", "gbp", "hkd", "huf", "inr",
    "jpy", "kr", "krw", "mxn", "nok", "nzd", "pln", "rmb", "sek", "sgd", "usd", "zar",
];

/// These stand before a currency's sign, as in `US$` and `R$`.
const COUNTRY_PREFIXES: [&str; 12] = [
    "au", "c", "ca", "cn", "hk", "jp", "mx", "nt", "nz", "r", "s", "us",
];

pub(super) fn is_currency_code(word: &str) -> bool {
    CURRENCY_CODES
        .iter()
        .any(|code| code.eq_ignore_ascii_case(word))
}

/// The text after the currency that it begins with, such as `$`, `US$` or `EUR`.
pub(super) fn after_currency(text: &str) -> Option<&str> {
    let letters = text
        .bytes()
        .take(3)
        .take_while(u8::is_ascii_alphabetic)
        .count();
    let (word, rest) = text.split_at(letters);
    rest.strip_prefix(is_currency_sign)
        .or(is_currency_code(word).then_some(rest))
}

/// The text before the currency that it ends with.
pub(super) fn before_currency(text: &str) -> Option<&str> {
    let unsigned = text.strip_suffix(is_currency_sign);
    let rest = unsigned.unwrap_or(text);
    let letters = rest
        .bytes()
        .rev()
        .take(4)
        .take_while(u8::is_ascii_alphabetic)
        .count();
    let (before, word) = rest.split_at(rest.len() - letters);
    match unsigned {
        // Letters before a sign belong to the currency only if they are known, as in `US$`.
        Some(_) if is_currency_code(word) || COUNTRY_PREFIXES.contains(&word) => Some(before),
        Some(_) => unsigned,
        None => is_currency_code(word).then_some(before),
    }
}

/// How a digit is written. Digits of different forms never make one number: `10²` is not `102`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Plain,
    Raised,
    Lowered,
    Fraction,
    /// One character that holds a whole number or abbreviation, such as `①` or `™`.
    Whole,
}

pub(super) fn form(character: char) -> Form {
    match character as u32 {
        0xB2 | 0xB3 | 0xB9 | 0x2070 | 0x2074..=0x2079 => Form::Raised,
        0x2080..=0x2089 => Form::Lowered,
        0xBC..=0xBE | 0x2150..=0x215F | 0x2189 => Form::Fraction,
        0x2116 | 0x2120..=0x2122 | 0x2460..=0x24FF | 0x3200..=0x33FF | 0x1F100..=0x1F1AF => {
            Form::Whole
        }
        _ => Form::Plain,
    }
}
