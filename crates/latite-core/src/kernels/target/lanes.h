// What the MMA_LANES lanes of a warp do with one another's registers. Each target defines:
//
// Lanes, DECLARE_LANES  What an exchange needs to be given, and its declaration in a kernel.
// LANES_BARRIER         Orders local memory among the lanes.
// real_of_lane          Gives each lane the value of the lane that it names.
// multiply_quads        The f64 matrix instruction of 8 x 8 x 4. Lane (g, t) gives a(g, t) and
//                       b(t, g). Its two sums gain the product's (g, 2t) and (g, 2t + 1).
//
// Every thread of a work-group must reach each of these, unless the target has warps of its own.
//
// Defines: USES_DOUBLE.
