// How a team shares out a loop, and what it finds together. target/team.h says what a team is.

#define GROUP_TEAMS (THREADS / TEAM)
#define TEAM_IN_GROUP ((int)((unsigned)THREAD / TEAM))
#define OWN_TEAM (GROUP * GROUP_TEAMS + TEAM_IN_GROUP)
#define MEMBER ((int)((unsigned)THREAD % TEAM))
#define TEAM_WARPS (TEAM > WARP ? TEAM / WARP : 1)

#define FOR_MEMBERS(index, first, end)                                                             \
    KEEP_ROLLED                                                                                    \
    for (int index = (first) + MEMBER; index < (end); index += TEAM)

// A team of several warps reduces through local memory, with a partial result for each.
typedef LOCAL real* Team;
#define DECLARE_TEAM(name) LOCAL_ARRAY(real, name, TEAM_WARPS)

// Gives every member the same bits. It starts with a barrier.
FUNCTION real team_reduce(Team team, real value, bool is_maximum) {
    TEAM_BARRIER();
    UNROLL
    for (int gap = 1; gap < SMALLER(TEAM, WARP); gap *= 2) {
        const real other = TEAM_SHUFFLE_XOR(value, gap);
        value = is_maximum ? fmax(value, other) : value + other;
    }
#if TEAM > WARP
    if (MEMBER % WARP == 0) team[MEMBER / WARP] = value;
    TEAM_BARRIER();
    value = team[0];
    UNROLL_ON_GPU_BY(4)
    for (int warp = 1; warp < TEAM_WARPS; warp++)
        value = is_maximum ? fmax(value, team[warp]) : value + team[warp];
#endif
    return value;
}

FUNCTION real team_sum(Team team, real value) { return team_reduce(team, value, false); }
FUNCTION real team_max(Team team, real value) { return team_reduce(team, value, true); }

// The value must be exact as a `real`, as any index of a square matrix is.
FUNCTION int team_max_int(Team team, int value) { return (int)team_max(team, (real)value); }
