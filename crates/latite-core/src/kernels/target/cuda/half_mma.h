// The 16-bit matrix instructions in CUDA. See ../half_mma.h.

#if IS_F16
#define PTX_TYPES ".f32.f16.f16"
#else
#define PTX_TYPES ".f32.bf16.bf16"
#endif
#define HALF_DEPTH 16 // of one instruction

#if !WARPGROUPS

#define AWAIT_PRODUCTS(pending)
#define PUBLISH_COPIES()
FUNCTION void settle_sums(Sums sums) {}

// A 16 x 16 block is loaded as four 8 x 8 ones, down and then along the depth. Each lane names one
// line of one. This is the lane's place in the block at `outer`.
FUNCTION int lane_origin(bool along_depth, int outer) {
    const int quarter = THREAD % MMA_LANES / 8, line = THREAD % 8;
    return in_slab(along_depth, SWIZZLE_WIDTH, outer + quarter % 2 * 8 + (along_depth ? line : 0),
                   quarter / 2 * 8 + (along_depth ? 0 : line));
}

// `outer` and `depth` are constants. Within a line a step is an exclusive or, as the swizzle is.
FUNCTION uint4 load_block(const element* slab, int origin, bool along_depth, int outer, int depth) {
    const int step = in_slab(along_depth, SWIZZLE_WIDTH, outer, depth);
    const unsigned address =
        (unsigned)__cvta_generic_to_shared(slab) +
        ((origin ^ step % SWIZZLE_WIDTH) + step / SWIZZLE_WIDTH * SWIZZLE_WIDTH) * ELEMENT_BYTES;
    uint4 block;
    if (along_depth)
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                     : "=r"(block.x), "=r"(block.y), "=r"(block.z), "=r"(block.w)
                     : "r"(address));
    else
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                     : "=r"(block.x), "=r"(block.y), "=r"(block.z), "=r"(block.w)
                     : "r"(address));
    return block;
}

FUNCTION void multiply_blocks(scalar* upper, scalar* lower, uint4 a, unsigned b_near,
                              unsigned b_far) {
    asm("mma.sync.aligned.m16n8k16.row.col" PTX_TYPES ".f32 "
        "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(upper[0]), "+f"(upper[1]), "+f"(lower[0]), "+f"(lower[1])
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b_near), "r"(b_far));
}

FUNCTION void multiply_stage(Sums sums, const element* stage) {
    const int a_origin = lane_origin(A_ALONG_DEPTH, WARP_ROW);
    const int b_origin = lane_origin(B_ALONG_DEPTH, WARP_COL);
    UNROLL
    for (int k = 0; k < SWIZZLE_WIDTH; k += HALF_DEPTH) {
        uint4 a[PART_ROWS / 16];
        UNROLL
        for (int i = 0; i < PART_ROWS / 16; i++)
            a[i] = load_block(stage, a_origin, A_ALONG_DEPTH, 16 * i, k);
        UNROLL
        for (int j = 0; j < PART_COLS / 16; j++) {
            const uint4 b = load_block(stage + A_SLAB, b_origin, B_ALONG_DEPTH, 16 * j, k);
            UNROLL
            for (int i = 0; i < PART_ROWS / 16; i++) {
                multiply_blocks(&sums[2 * i][4 * j], &sums[2 * i + 1][4 * j], a[i], b.x, b.z);
                multiply_blocks(&sums[2 * i][4 * j + 2], &sums[2 * i + 1][4 * j + 2], a[i], b.y,
                                b.w);
            }
        }
    }
}

#else

// Four warps multiply 64 rows of A by all of B, which the instruction reads from local memory
// itself.

#define AWAIT_PRODUCTS(pending)                                                                    \
    asm volatile("wgmma.wait_group.sync.aligned " #pending ";" ::: "memory")
#define PUBLISH_COPIES() asm volatile("fence.proxy.async.shared::cta;" ::: "memory")

// Builds wgmma's matrix descriptor: the address, the bytes from square to square, the bytes from
// eight lines to the next eight, and the mode of the swizzle.
FUNCTION unsigned long long describe(const element* slab, bool along_depth, int outer, int depth) {
    const unsigned address =
        __cvta_generic_to_shared(slab + in_slab(along_depth, SWIZZLE_WIDTH, outer, depth));
    const unsigned long long square = SWIZZLE_WIDTH * SWIZZLE_WIDTH * ELEMENT_BYTES,
                             lines = 8 * SWIZZLE_WIDTH * ELEMENT_BYTES;
    return (address & 0x3ffff) >> 4 | square >> 4 << 16 | lines >> 4 << 32 | 1ull << 62;
}

#define SUMS_4(j) "+f"(sums[0][j]), "+f"(sums[0][j + 1]), "+f"(sums[1][j]), "+f"(sums[1][j + 1])
#define SUMS_16(j) SUMS_4(j), SUMS_4(j + 2), SUMS_4(j + 4), SUMS_4(j + 6)
#define SUMS_32(j) SUMS_16(j), SUMS_16(j + 8)
#define NAMES_32                                                                                   \
    "%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,"                                     \
    "%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31,%32,%33"
#define NAMES_64                                                                                   \
    NAMES_32 ","                                                                                   \
             "%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47,%48,%49,"                    \
             "%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63,%64,%65"
#define NAMES_128                                                                                  \
    NAMES_64 ","                                                                                   \
             "%66,%67,%68,%69,%70,%71,%72,%73,%74,%75,%76,%77,%78,%79,%80,%81,"                    \
             "%82,%83,%84,%85,%86,%87,%88,%89,%90,%91,%92,%93,%94,%95,%96,%97,"                    \
             "%98,%99,%100,%101,%102,%103,%104,%105,%106,%107,%108,%109,%110,%111,%112,%113,"      \
             "%114,%115,%116,%117,%118,%119,%120,%121,%122,%123,%124,%125,%126,%127,%128,%129"
#if TILE_COLS == 64
#define SUM_NAMES NAMES_32
#define SUM_OPERANDS SUMS_32(0)
#elif TILE_COLS == 128
#define SUM_NAMES NAMES_64
#define SUM_OPERANDS SUMS_32(0), SUMS_32(16)
#else
#define SUM_NAMES NAMES_128
#define SUM_OPERANDS SUMS_32(0), SUMS_32(16), SUMS_32(32), SUMS_32(48)
#endif
#define QUOTED(text) #text
#define TEXT_OF(define) QUOTED(define)

FUNCTION void multiply_stage(Sums sums, const element* stage) {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    UNROLL
    for (int k = 0; k < SWIZZLE_WIDTH; k += HALF_DEPTH) {
        // As outputs, the descriptors come first, and have the same numbers for every width.
        unsigned long long a = describe(stage, A_ALONG_DEPTH, WARP_ROW / 64 * 64, k);
        unsigned long long b = describe(stage + A_SLAB, B_ALONG_DEPTH, 0, k);
        asm volatile(
            "wgmma.mma_async.sync.aligned.m64n" TEXT_OF(
                TILE_COLS) "k16" PTX_TYPES " {" SUM_NAMES "}, %0, %1, 1, 1, 1, "
                           "1 - " TEXT_OF(A_ALONG_DEPTH) ", 1 - " TEXT_OF(B_ALONG_DEPTH) ";"
            : "+l"(a), "+l"(b), SUM_OPERANDS);
    }
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

FUNCTION void settle_sums(Sums sums) {
    AWAIT_PRODUCTS(0);
    // The compiler does not know that the sums changed until now.
    asm volatile("" : SUM_OPERANDS::"memory");
}

#endif
