/* One value for each element, in tiles of `height` rows and `width` columns. A row of tiles has `across` of them. */

#if SERIAL

KERNEL NAME(ulong rows, ulong tiles, ulong across, uint height, uint width INPUTS) {
    EACH(tile, tiles) {
        ulong top = tile / across * height, bottom = min(top + height, rows);
        ulong left = tile % across * width, right = min(left + width, columns);
        for (ulong r = top; r < bottom; r++) {
            ROW(r);
            for (ulong c = left; c < right; c++) {
                HOLD(1);
                COMPUTE(0, c);
                STORE(0, c);
            }
        }
    }
}

#else

/* A work-item takes four columns of one row, so the width is a power of two and a tile has 4 * GROUP elements. */
KERNEL NAME(ulong rows, ulong tiles, ulong across, uint height, uint width INPUTS) {
    uint id = get_local_id(0), lanes = width / 4, lane = id & (lanes - 1);
    for (ulong tile = get_group_id(0); tile < tiles; tile += get_num_groups(0)) {
#if RANK == 1
        ulong band = 0;
#else
        ulong band = quotient(tile, across);
#endif
        ulong r = band * height + (id >> (31 - clz(lanes)));
        /* Without vectors, neighbouring work-items take neighbouring columns. */
        ulong c = (tile - band * across) * width + (is_aligned ? 4 * lane : lane);
        uint apart = is_aligned ? 1 : lanes;
        if (r >= rows || c >= columns) continue;
        ROW(r);
        HOLD(4);
        if (is_aligned && c + 4 <= columns) {
            LOAD4(c);
            LANE(0, x, c), LANE(1, y, c + 1), LANE(2, z, c + 2), LANE(3, w, c + 3);
            STORE4(c);
        } else {
            /* Past the row's end it does its first column again, so that no load is behind a branch. */
            ulong c1 = c + apart < columns ? c + apart : c;
            ulong c2 = c + 2 * apart < columns ? c + 2 * apart : c;
            ulong c3 = c + 3 * apart < columns ? c + 3 * apart : c;
            COMPUTE(0, c), COMPUTE(1, c1), COMPUTE(2, c2), COMPUTE(3, c3);
            STORE(0, c) STORE(1, c1) STORE(2, c2) STORE(3, c3);
        }
    }
}

#endif
