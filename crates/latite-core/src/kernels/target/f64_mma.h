// The f64 matrix instruction: a warp adds (16 x MMA_DEPTH) * (MMA_DEPTH x 8) to a block of sums,
// which lies as mma_layout.h says. Each target defines:
//
// A_FRAGMENT, B_FRAGMENT  The elements that a lane holds of each operand: its fragment.
// A_ORIGIN, A_STEP(n)     Element n of a fragment lies at the lane's origin plus a constant step.
// multiply_fragments      Runs the instruction on the lane's pairs of sums, `upper` and `lower`.
// negate_if               Negates a double without delaying the instruction.
//
// Defines: MMA_ROWS and MMA_DEPTH, the shape of the hardware's instruction, and USES_DOUBLE.
