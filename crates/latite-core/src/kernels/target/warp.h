// What the threads of a warp, called its lanes, do together without local memory. Each target
// defines:
//
// WARP             The lanes of a warp: the host's `Features::warp_size`.
// BARRIER_AMONG    Orders local memory among each run of `threads` threads, which is a constant.
// FULL_BARRIER_AMONG  Orders global memory too.
// SHUFFLE_XOR      Gives the value of the lane whose index differs by the bits of `gap`.
// largest_among    Gives the maximum over each run of `threads` lanes, and sum_among the sum.
// from_lane_among  Gives each lane of such a run the value of one of them.
// count_in_warp    Counts the lanes for which a condition holds.
// pinned_local     Gives an address of local memory, aligned to 16 bytes, that stays in a register.
//
// Every lane of a warp must reach each of these. All of a work-group must reach a barrier among
// more threads than a warp has.
