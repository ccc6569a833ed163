//! Numbers and strings are read exactly.

use rust_decimal::Decimal;
use strictly::{StructuredOutput, parse};

fn read<T: StructuredOutput>(json: &str) -> Option<T> {
    parse(&format!(r#"{{"value":{json}}}"#)).ok()
}

#[test]
fn integers_are_exact_to_128_bits_in_any_notation() {
    assert_eq!(read("18446744073709551615"), Some(u64::MAX));
    assert_eq!(read("-9223372036854775808"), Some(i64::MIN));
    assert_eq!(read(&u128::MAX.to_string()), Some(u128::MAX));
    assert_eq!(read(&format!("\"{}\"", i128::MIN)), Some(i128::MIN));
    assert_eq!(read("9007199254740993.0"), Some(9_007_199_254_740_993u64));
    assert_eq!(read("1.5e3"), Some(1_500u16));
    assert_eq!(read("-0"), Some(0u8));
    assert_eq!(read("0e99999999999999999999"), Some(0u8));
    for beyond in [
        "18446744073709551616",
        "1.0000000000000000000001",
        "1e-400",
        "1e99999999999999999999",
        "01",
        "1.",
        "+1",
        "1e",
    ] {
        assert_eq!(read::<u64>(beyond), None, "{beyond}");
    }
    assert_eq!(read::<i64>("-9223372036854775809"), None);
}

#[test]
fn floats_round_as_the_standard_library_does() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let digits = |random: &mut fastrand::Rng| (random.u64(..) >> random.u8(..64)).to_string();
        let mut number = format!(
            "{}{}.{}",
            if random.bool() { "-" } else { "" },
            digits(&mut random),
            digits(&mut random)
        );
        if random.u8(..4) == 0 {
            number += &format!("e{}", random.i8(-50..15));
        }
        assert_eq!(
            read::<f64>(&number).map(f64::to_bits),
            number.parse().ok().map(f64::to_bits),
            "{number}"
        );
        assert_eq!(
            read::<f32>(&number).map(f32::to_bits),
            number.parse().ok().map(f32::to_bits),
            "{number}"
        );
    }
    // Through f64, this would round twice and give 1.
    assert_eq!(
        read("1.00000005960464477539062500000001"),
        Some(1f32.next_up())
    );
    assert_eq!(read::<f32>("1e39"), None);
}

#[test]
fn decimals_keep_every_digit_or_fail() {
    let digits = "1234567890.123456789012345670";
    assert_eq!(
        read::<Decimal>(&format!("\"{digits}\""))
            .unwrap()
            .to_string(),
        digits
    );
    assert_eq!(read::<Decimal>(digits).unwrap().to_string(), digits);
    for inexact in [
        "\"0.12345678901234567890123456789012\"",
        "\"99999999999999999999999999999999\"",
        "\"1_000\"",
        "\"1,250\"",
    ] {
        assert_eq!(read::<Decimal>(inexact), None, "{inexact}");
    }
}

#[test]
fn every_escape_is_read() {
    assert_eq!(
        read::<String>(r#""\"\\\/\b\f\n\r\t\u0000\u00e9\uD83E\uddfe""#).unwrap(),
        "\"\\/\u{8}\u{c}\n\r\t\0é🧾"
    );
}
