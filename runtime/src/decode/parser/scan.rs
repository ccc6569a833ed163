//! Finds the end of a run of bytes, sixteen at a time.

use wide::u8x16;

/// The first quote, backslash or control character from `at` on, or the end.
#[inline(always)]
pub(super) fn plain_text(bytes: &[u8], at: usize) -> usize {
    run_end(
        bytes,
        at,
        |block| {
            // A byte is at most 0x1F if the smaller of the two is the byte itself.
            let is_control = block.min(u8x16::splat(0x1F)).simd_eq(block);
            (block.simd_eq(u8x16::splat(b'"')) | block.simd_eq(u8x16::splat(b'\\')) | is_control)
                .to_bitmask()
        },
        |byte| byte == b'"' || byte == b'\\' || byte < b' ',
    )
}

/// The first byte from `at` on that is not whitespace, or the end.
#[inline(always)]
pub(super) fn whitespace(bytes: &[u8], at: usize) -> usize {
    run_end(
        bytes,
        at,
        |block| {
            let is = |byte| block.simd_eq(u8x16::splat(byte));
            (is(b' ') | is(b'\n') | is(b'\r') | is(b'\t')).to_bitmask() ^ 0xFFFF
        },
        |byte| !matches!(byte, b' ' | b'\n' | b'\r' | b'\t'),
    )
}

/// The place of the first byte that ends the run. `enders` gives a bit for each such byte in a
/// block, and `ends` tests one byte.
#[inline(always)]
fn run_end(
    bytes: &[u8],
    mut at: usize,
    enders: impl Fn(u8x16) -> u32,
    ends: impl Fn(u8) -> bool,
) -> usize {
    while let Some(block) = bytes.get(at..).and_then(<[u8]>::first_chunk) {
        match enders(u8x16::from_array(*block)) {
            0 => at += 16,
            found => return at + found.trailing_zeros() as usize,
        }
    }
    // Fewer than sixteen bytes are left.
    while bytes.get(at).is_some_and(|&byte| !ends(byte)) {
        at += 1;
    }
    at
}
