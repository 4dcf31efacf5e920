//! Seeded values that can be computed again in any order, so the host keeps no copy of an input.

/// SplitMix64's finaliser.
pub fn mix(state: u64, value: usize) -> u64 {
    let mut bits = state.wrapping_add((value as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}
