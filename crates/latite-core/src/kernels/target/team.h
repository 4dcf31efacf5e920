// The threads that work on one matrix or one vector, whatever the others of their work-group do.
// A team is a whole work-group, or adjacent lanes of one warp. Each target defines:
//
// TEAM_BARRIER      Orders local and global memory among a team's threads.
// TEAM_SHUFFLE_XOR  Gives the value of the team's lane whose index differs by the bits of `gap`.
//
// All of a team must reach each of these, and they may stand in any branch that it takes as one.
// PoCL miscompiles such barriers, so a team on a processor is one thread.
//
// Defines: TEAM, the threads of a team.
