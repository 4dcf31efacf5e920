// Moves a unit of a vector between global memory and a thread's words, and decodes and encodes its
// reals.
//
// Each storage has NAME_at, which gives real number n, and encode_NAME. Only `scaled` uses the
// scales, one for each `block` of reals. Every count is a constant.
//
// Defines: WIDE_PACKS and STAGED_PACKS, the fewest and the most 16-byte packs in a unit that is
// stored through local memory. STAGED_PACKS is 0 if none is.

#define FOR_CONSTANT(index, end, step)                                                             \
    UNROLL_ON_GPU                                                                                  \
    for (int index = 0; index < (end); index += (step))

// A unit outside the vector is zeros.
FUNCTION void fetch(word* to, int count, GLOBAL const word* vector, index_t unit, index_t units) {
    FOR_CONSTANT (n, count, 1) to[n] = 0;
    if ((wide_word)unit >= (wide_word)units) return;
    GLOBAL const word* from = vector + unit * count;
    if (count % 4 == 0) {
        FOR_CONSTANT (n, count, 4) {
            const uint4 pack = *(GLOBAL const uint4*)(from + n);
            to[n] = pack.x, to[n + 1] = pack.y, to[n + 2] = pack.z, to[n + 3] = pack.w;
        }
    } else if (count % 2 == 0) {
        FOR_CONSTANT (n, count, 2) {
            const uint2 pack = *(GLOBAL const uint2*)(from + n);
            to[n] = pack.x, to[n + 1] = pack.y;
        }
    } else {
        FOR_CONSTANT (n, count, 1) to[n] = from[n];
    }
}

#if STAGED_PACKS
// A store takes a transaction for each cache line that its warp touches, and wide units lie far
// apart. So the warp's units pass through local memory, and leave it in order. An odd pitch spreads
// the banks.
FUNCTION void put_as_warp(const word* from, int packs, word* vector, index_t unit) {
    LOCAL_ARRAY(uint4, stages, (STAGED_PACKS | 1) * THREADS);
    const int lane = THREAD % WARP, pitch = packs | 1;
    uint4* const stage = stages + (THREAD - lane) * (STAGED_PACKS | 1);
    BARRIER_AMONG(WARP);
    FOR_CONSTANT (n, packs, 1) {
        const uint4 pack = {from[4 * n], from[4 * n + 1], from[4 * n + 2], from[4 * n + 3]};
        stage[lane * pitch + n] = pack;
    }
    BARRIER_AMONG(WARP);
    uint4* const to = (uint4*)vector + (unit - lane) * packs;
    FOR_CONSTANT (n, packs, 1) {
        const word place = n * WARP + lane;
        to[place] = stage[place / packs * pitch + place % packs];
    }
}
#endif

FUNCTION void put(const word* from, int count, GLOBAL word* vector, index_t unit, index_t units) {
#if STAGED_PACKS
    // The lanes have adjacent units, so all are here if the last one's is in the vector.
    const bool is_wide = count % 4 == 0 && count / 4 >= WIDE_PACKS && count / 4 <= STAGED_PACKS;
    if (is_wide && (unit | (WARP - 1)) < units) return put_as_warp(from, count / 4, vector, unit);
#endif
    GLOBAL word* to = vector + unit * count;
    if (count % 4 == 0) {
        FOR_CONSTANT (n, count, 4) {
            const uint4 pack = {from[n], from[n + 1], from[n + 2], from[n + 3]};
            *(GLOBAL uint4*)(to + n) = pack;
        }
    } else if (count % 2 == 0) {
        FOR_CONSTANT (n, count, 2) {
            const uint2 pack = {from[n], from[n + 1]};
            *(GLOBAL uint2*)(to + n) = pack;
        }
    } else {
        FOR_CONSTANT (n, count, 1) to[n] = from[n];
    }
}

FUNCTION float float_at(const word* words, const word* scales, int block, int n) {
    return float_from_bits(words[n]);
}

FUNCTION void encode_float(word* words, word* scales, int block, const float* reals, int count) {
    FOR_CONSTANT (n, count, 1) words[n] = bits_of_float(reals[n]);
}

#if USES_DOUBLE
FUNCTION double double_at(const word* words, const word* scales, int block, int n) {
    return double_from_bits((wide_word)words[2 * n + 1] << 32 | words[2 * n]);
}

FUNCTION void encode_double(word* words, word* scales, int block, const double* reals, int count) {
    FOR_CONSTANT (n, count, 1) {
        words[2 * n] = (word)bits_of_double(reals[n]);
        words[2 * n + 1] = (word)(bits_of_double(reals[n]) >> 32);
    }
}
#endif

FUNCTION word half_at(const word* words, int n) { return words[n / 2] >> 16 * (n % 2) & 0xffff; }
FUNCTION word both_halves(word low, word high) { return (low & 0xffff) | high << 16; }

FUNCTION float f16_at(const word* words, const word* scales, int block, int n) {
    return float_from_f16(half_at(words, n));
}

FUNCTION void encode_f16(word* words, word* scales, int block, const float* reals, int count) {
    FOR_CONSTANT (n, count, 2)
        words[n / 2] = both_halves(f16_from_float(reals[n]), f16_from_float(reals[n + 1]));
}

FUNCTION float bf16_at(const word* words, const word* scales, int block, int n) {
    return float_from_bits(half_at(words, n) << 16);
}

// Ties go to even. Rounding a NaN could make it an infinity.
FUNCTION word bf16_of(float value) {
    const word bits = bits_of_float(value);
    return value != value ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

FUNCTION void encode_bf16(word* words, word* scales, int block, const float* reals, int count) {
    FOR_CONSTANT (n, count, 2) words[n / 2] = both_halves(bf16_of(reals[n]), bf16_of(reals[n + 1]));
}

#define MAX_STORED 32767.0f
// A float of this size has a last place of 1. So adding it converts between floats and integers,
// faster than the instruction would.
#define ROUNDER 12582912.0f
// A scale under 1 / BOOST is multiplied by BOOST, so that MAX_STORED over it stays finite.
#define BOOST 18446744073709551616.0f

FUNCTION float scaled_at(const word* words, const word* scales, int block, int n) {
    const word biased = bits_of_float(ROUNDER) | (half_at(words, n) ^ 0x8000);
    const float stored = float_from_bits(biased) - (ROUNDER + 0x8000);
    return TIMES(TIMES(stored, 1 / MAX_STORED), float_from_bits(scales[n / block]));
}

FUNCTION void encode_scaled(word* words, word* scales, int block, const float* reals, int count) {
    word stored[2 * UNIT];
    FOR_CONSTANT (first, count, block) {
        // The bits order as the magnitudes do, with NaN on top.
        word largest = 0;
        FOR_CONSTANT (n, block, 1) largest = max(largest, bits_of_float(fabs(reals[first + n])));
        scales[first / block] = largest;
        const float scale = float_from_bits(largest), boost = scale < 1 / BOOST ? BOOST : 1;
        const float factor = MAX_STORED / TIMES(scale, boost);
        const word mask = scale > 0 && isfinite(scale) ? 0xffff : 0;
        FOR_CONSTANT (n, block, 1) {
            const float rounded = TIMES(TIMES(reals[first + n], boost), factor) + ROUNDER;
            stored[first + n] = bits_of_float(rounded) & mask;
        }
    }
    FOR_CONSTANT (n, count, 2) words[n / 2] = both_halves(stored[n], stored[n + 1]);
}
