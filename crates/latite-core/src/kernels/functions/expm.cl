// The exponential of each small matrix of a batch, and on request its Frechet derivative.
//
// A team keeps five matrices in local memory, each with its tangent. It scales A by a power of two,
// finds the Taylor polynomial of degree 18 in five products, and squares. `expm.rs` has the method.
// A thread's part of a product is a tile whose rows and columns lie evenly over the matrix.
//
// Defines: CAPACITY, the order to which matrices are padded with zeros; TILE, a tile's side; PARTS,
// which is 2 with the derivative and else 1; WORKSPACE, the scalars of a team; and those of
// `expm.rs`.

#define PITCH (CAPACITY | 1)
#define AREA (PITCH * CAPACITY)
#define TILES (CAPACITY / TILE)
#define SLOT(index) (work + (index)*PARTS * AREA)

#define FOR_SIDE(index)                                                                            \
    UNROLL_ON_GPU                                                                                  \
    for (int index = 0; index < TILE; index++)

typedef enum { Nothing, Target, Units } Addend;

// C = A * B, plus C itself or plus D * A + A * D. It ends with a barrier.
FUNCTION void multiply_slots(int order, LOCAL scalar* c, LOCAL const scalar* a,
                             LOCAL const scalar* b, Addend addend, LOCAL const int* units) {
    FOR_MEMBERS (tile, 0, TILES * TILES) {
        const int row = tile % TILES, col = tile / TILES;
        KEEP_ROLLED
        for (int part = 0; part < PARTS; part++) {
            scalar sums[TILE][TILE];
            FOR_SIDE (j)
                FOR_SIDE (i) sums[j][i] = ZERO;
            // The tangent is dA * B + A * dB.
            KEEP_ROLLED
            for (int term = 0; term <= part; term++) {
                LOCAL const scalar* const left = a + term * AREA + row;
                LOCAL const scalar* const right = b + (part - term) * AREA + col * PITCH;
                UNROLL_ON_GPU_BY(4)
                for (int k = 0; k < order; k++)
                    FOR_SIDE (j)
                        FOR_SIDE (i)
                            sums[j][i] = multiply_add(left[i * TILES + k * PITCH],
                                                      right[k + j * TILES * PITCH], sums[j][i]);
            }
            FOR_SIDE (j)
                FOR_SIDE (i) {
                    const int own = part * AREA + row + i * TILES + (col + j * TILES) * PITCH;
                    if (addend == Target) sums[j][i] = add(sums[j][i], c[own]);
                    if (addend == Units)
                        sums[j][i] = squared_element(
                            sums[j][i], a[own], units[row + i * TILES] + units[col + j * TILES]);
                    c[own] = sums[j][i];
                }
        }
    }
    TEAM_BARRIER();
}

// The base-2 logarithm of a 1-norm, which is taken as at least 2^-100.
FUNCTION float log_of_norm(Team team, int order, LOCAL const scalar* a) {
    real largest = 0;
    FOR_MEMBERS (j, 0, order) {
        real sum = 0;
        UNROLL_ON_GPU_BY(4)
        for (int i = 0; i < order; i++) sum += magnitude(times_real(a[i + j * PITCH], 0x1p-8f));
        largest = fmax(largest, sum);
    }
    largest = fmax(team_max(team, largest), (real)0x1p-108f);
    const int exponent = min(ilogb(largest), 1 << 11);
    return exponent + 8 + log2((float)ldexp(largest, -exponent));
}

// Loads a matrix, and gives its first column that is not finite, or else its order. `shape` gains a
// bit for each side of the diagonal that is not zero.
FUNCTION int load_slot(int order, Matrix from, Strides strides, LOCAL scalar* to, int* shape) {
    int failure = order;
    UNROLL_ON_GPU_BY(4)
    for (int n = MEMBER; n < CAPACITY * CAPACITY; n += TEAM) {
        const Position own = nth_position(n, CAPACITY, CAPACITY, strides);
        const scalar element = max(own.row, own.col) < order ? get(from, own.row, own.col) : ZERO;
        if (!is_finite(element)) failure = min(failure, own.col);
        if (!is_zero(element)) *shape |= (own.row > own.col) | (own.row < own.col) << 1;
        to[own.row + own.col * PITCH] = element;
    }
    // The passes over a slot take its padding too.
    FOR_MEMBERS (j, 0, PITCH > CAPACITY ? CAPACITY : 0) to[CAPACITY + j * PITCH] = ZERO;
    return failure;
}

// Says whether all elements are finite.
FUNCTION bool store_slot(int order, LOCAL const scalar* from, Matrix to, Strides strides,
                         bool has_failed) {
    bool is_in_range = true;
    UNROLL_ON_GPU_BY(4)
    for (int n = MEMBER; n < CAPACITY * CAPACITY; n += TEAM) {
        const Position own = nth_position(n, CAPACITY, CAPACITY, strides);
        if (max(own.row, own.col) >= order) continue;
        const scalar element = has_failed ? NOT_A_NUMBER : from[own.row + own.col * PITCH];
        is_in_range &= is_finite(element);
        put(to, own.row, own.col, element);
    }
    return is_in_range;
}

// Overwrites the powers A, A^2, A^3 and A^6, and the fifth slot, with the five combinations of the
// powers of 2^spared * A.
FUNCTION void combine_powers(LOCAL scalar* work, int spared) {
    const real weights[5][4] = TAYLOR_WEIGHTS;
    const real once = power_of_two(spared), thrice = once * once * once;
    const real factors[4] = {once, once * once, thrice, thrice * thrice};
    FOR_MEMBERS (n, 0, PARTS * AREA) {
        scalar powers[4];
        UNROLL
        for (int p = 0; p < 4; p++) powers[p] = times_real(SLOT(p)[n], factors[p]);
        UNROLL
        for (int sum = 0; sum < 5; sum++) {
            scalar total = ZERO;
            UNROLL
            for (int p = 3; p >= 0; p--) total = add(total, times_real(powers[p], weights[sum][p]));
            SLOT(sum)[n] = total;
        }
    }
    TEAM_BARRIER();
}

// How many of the halvings by A's norm the norms of its powers show to be needless.
FUNCTION int spare_halvings(Team team, int order, LOCAL const scalar* work, float one) {
    const float two = log_of_norm(team, order, SLOT(1)), three = log_of_norm(team, order, SLOT(2));
    const float six = log_of_norm(team, order, SLOT(3));
    const float rests[6] = {one, two, three, one + three, two + three, six};
    float growth = -100;
    UNROLL
    for (int n = 0; n < 6; n++) growth = fmax(growth, (3 * six + rests[n]) / (19 + n));
    TEAM_BARRIER();
    return (int)fmin(fmax(floor(LOG_OF_RADIUS - growth), 0.0f), (float)MAX_SPARED);
}

// Bounds the growth of the powers of |A|, as a base-2 logarithm. `paths` has room for two columns,
// and keeps the exponent of the largest product along any path into each index.
FUNCTION float log_of_growth(Team team, int order, LOCAL const scalar* a, LOCAL int* paths) {
    const int nowhere = -(1 << 20);
    FOR_MEMBERS (j, 0, order) paths[j] = 0;
    float growth = nowhere;
    KEEP_ROLLED
    for (int power = 1; power < 2 * FIRST_POWER; power++) {
        LOCAL const int* const shorter = paths + (~power & 1) * CAPACITY;
        int largest = nowhere;
        TEAM_BARRIER();
        FOR_MEMBERS (j, 0, order) {
            int own = nowhere;
            KEEP_ROLLED
            for (int i = 0; i < order; i++) {
                const real size = largest_part(a[i + j * PITCH]);
                if (size > 0) own = max(own, shorter[i] + ilogb(size));
            }
            largest = max(largest, paths[(power & 1) * CAPACITY + j] = own);
        }
        largest = team_max_int(team, largest);
        if (power >= FIRST_POWER) growth = fmax(growth, (float)largest / power);
    }
    // A modulus is under four times its exponent's power of two.
    return growth + 2 + log2((float)order);
}

FUNCTION void halve_slot(LOCAL scalar* slot, int halvings) {
    const real halves[2] = {power_of_two(-halvings / 2), power_of_two(-(halvings + 1) / 2)};
    FOR_MEMBERS (n, 0, halvings ? AREA : 0)
        slot[n] = times_real(times_real(slot[n], halves[0]), halves[1]);
}

// The halvings that a tiny direction is spared, and that the derivative gets in its place.
FUNCTION int deferred_halvings(Team team, LOCAL const scalar* direction, int halvings) {
    real largest = 0;
    FOR_MEMBERS (n, 0, AREA) largest = fmax(largest, largest_part(direction[n]));
    return min(max(halvings - exponent_of(team_max(team, largest)) - DIRECTION_FLOOR, 0), halvings);
}

KERNEL exponentiate(index_t first_group, Problem problem, GLOBAL scalar* a, ConjStrides a_strides,
                    GLOBAL scalar* direction, ConjStrides direction_strides, GLOBAL scalar* x,
                    ConjStrides x_strides, GLOBAL scalar* tangent, ConjStrides tangent_strides,
                    GLOBAL int* statuses, Strides status_strides) {
    DECLARE_TEAM(team);
    DYNAMIC_LOCAL_ARRAY(scalar, declared, GROUP_TEAMS * WORKSPACE);
    const index_t matrix = OWN_TEAM;
    if (matrix >= problem.count) return;
    const int order = problem.order;
    LOCAL scalar* const work = declared + TEAM_IN_GROUP * WORKSPACE;
    LOCAL scalar* const diagonal = SLOT(5);
    LOCAL int* const units = (LOCAL int*)(diagonal + CAPACITY);

    int shape = 0, of_direction = 0;
    int failure =
        load_slot(order, matrix_of(a, a_strides, matrix), a_strides.strides, work, &shape);
    if (PARTS > 1) {
        const Matrix given = matrix_of(direction, direction_strides, matrix);
        failure = min(failure, load_slot(order, given, direction_strides.strides, work + AREA,
                                         &of_direction));
    }
    failure = -team_max_int(team, -failure);
    const bool is_triangular = !team_max_int(team, shape & 1) || !team_max_int(team, shape & 2);
    const float size = failure < order ? 0 : log_of_norm(team, order, work);
    int squarings = max((int)ceil(size - LOG_OF_RADIUS), 0);
    if (squarings > MAX_PLAIN_HALVINGS) {
        const float growth = log_of_growth(team, order, work, (LOCAL int*)diagonal);
        squarings = min(squarings, max((int)ceil(growth - LOG_OF_RADIUS), 0));
    }
    const int deferred =
        PARTS > 1 && squarings ? deferred_halvings(team, work + AREA, squarings) : 0;
    FOR_MEMBERS (i, 0, CAPACITY) diagonal[i] = work[i + i * PITCH], units[i] = 1;
    TEAM_BARRIER();
    halve_slot(work, squarings);
    if (PARTS > 1) halve_slot(work + AREA, squarings - deferred);
    FOR_MEMBERS (j, 0, PITCH > CAPACITY ? 3 * PARTS * CAPACITY : 0)
        SLOT(1)[CAPACITY + j * PITCH] = ZERO;
    TEAM_BARRIER();

    // All products share one copy of the code. E is in slot 4 after the fifth, and then moves
    // between that and slot 0.
    int own = 4;
    KEEP_ROLLED
    for (int step = -4; step <= squarings; step++) {
        const int target = step < -1 ? step + 5 : step < 0 ? 2 : step == 0 ? 4 : 4 - own;
        const int left = step > 0 ? own : step == 0 ? 3 : step == -2 ? 2 : 0;
        const int right = step > 0 ? own : step == -4 ? 0 : step % 2 ? 1 : 2;
        const Addend addend = step < -1 ? Nothing : step <= 0 ? Target : Units;
        multiply_slots(order, SLOT(target), SLOT(left), SLOT(right), addend, units);
        if (step == -2) {
            const int spared =
                squarings ? min(spare_halvings(team, order, work, size - squarings), squarings) : 0;
            squarings -= spared;
            combine_powers(work, spared);
        } else if (step == -1) {
            FOR_MEMBERS (n, 0, PARTS * AREA) {
                SLOT(3)[n] = add(SLOT(3)[n], SLOT(2)[n]);
                SLOT(4)[n] = add(SLOT(4)[n], times_real(SLOT(2)[n], TAYLOR_MIDDLE));
            }
        } else if (step >= 0) {
            own = target;
            FOR_MEMBERS (i, 0, order) {
                int unit = units[i];
                LOCAL scalar* const element = SLOT(own) + i + i * PITCH;
                *element = settled(*element, &unit, squarings - step, is_triangular, diagonal[i]);
                units[i] = unit;
            }
        }
        TEAM_BARRIER();
    }

    bool is_in_range = store_slot(order, SLOT(own), matrix_of(x, x_strides, matrix),
                                  x_strides.strides, failure < order);
    if (PARTS > 1) {
        halve_slot(SLOT(own) + AREA, deferred);
        TEAM_BARRIER();
        const Matrix to = matrix_of(tangent, tangent_strides, matrix);
        is_in_range &=
            store_slot(order, SLOT(own) + AREA, to, tangent_strides.strides, failure < order);
    }
    const int info = failure < order ? -failure - 1 : team_max_int(team, !is_in_range) * OVERFLOWED;
    if (MEMBER == 0 && problem.has_statuses) statuses[matrix_start(status_strides, matrix)] = info;
}
