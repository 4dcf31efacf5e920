// Solves with a triangle on the diagonal, within one tile. No block is inverted.

// What a lane needs of that triangle: its own two rows.
typedef struct {
    scalar rows[2][INNER];
    Divisor divisors[2];
} Triangle;

// The tile that is kept has the triangle's transpose, as every left factor does. Without `divisors`
// there are ones on its diagonal.
FUNCTION Triangle triangle_of(LOCAL const Kept* kept, bool conjugates, bool has_divisors,
                              LOCAL const Divisor* divisors) {
    Triangle triangle;
    FOR_HALVES (part) {
        FOR_TILES (col, 0, 4) {
            const Tile pair = kept->shares[share_at(col, TILE_ROW(part))];
            triangle.rows[part][col] = conjugate_if(conjugates, pair.halves[0]);
            triangle.rows[part][col + 4] = conjugate_if(conjugates, pair.halves[1]);
        }
        if (has_divisors) triangle.divisors[part] = divisors[TILE_ROW(part)];
    }
    return triangle;
}

FUNCTION Tile substitute(Lanes lanes, const Triangle* triangle, bool is_upper, bool has_divisors,
                         Tile x) {
    FOR_TILES (n, 0, INNER - 1) {
        const int step = is_upper ? INNER - 1 - n : n;
        const scalar own = x.halves[step / 4];
        const scalar unknown =
            of_lane(lanes, lane_at(step, TILE_COL),
                    has_divisors ? divided(own, triangle->divisors[step / 4]) : own);
        FOR_HALVES (part) {
            if (is_upper ? TILE_ROW(part) < step : TILE_ROW(part) > step)
                x.halves[part] =
                    multiply_subtract(triangle->rows[part][step], unknown, x.halves[part]);
        }
    }
    FOR_HALVES (part) {
        if (has_divisors) x.halves[part] = divided(x.halves[part], triangle->divisors[part]);
    }
    return x;
}
