//! The hash that names an entry, and that stands for what an entry must not hold.

/// The SHA-256 of `bytes`, as 64 hexadecimal digits in lower case.
pub(super) fn sha256(bytes: &[u8]) -> String {
    let digits = hmac_sha256::Hash::hash(bytes)
        .into_iter()
        .flat_map(|byte| [byte >> 4, byte & 15]);
    digits
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}
