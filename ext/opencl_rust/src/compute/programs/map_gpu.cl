/* One value for each element. A work-item takes four columns of one row, ROUNDS times. So the width of a tile is a power
 * of two, and a tile has 4 * ROUNDS * GROUP elements. */

/* Four columns that lie `apart`. Past the row's end it does the first again, so that no load is behind a branch. */
INLINE void map_scalars(const Inputs *in, Row row, ulong first, uint apart) {
    ulong columns[4];
    Results results[4];
    UNROLL for (uint k = 0; k < 4; k++) columns[k] = first + k * apart < in->columns ? first + k * apart : first;
    UNROLL for (uint k = 0; k < 4; k++) results[k] = compute(in, row, columns[k]);
    UNROLL for (uint k = 0; k < 4; k++) store(in, row, columns[k], results[k]);
}

/* A vector for each round. All the loads come first, so that they are on their way at once. */
INLINE void map_vectors(const Inputs *in, Row row, ulong first, uint apart) {
    FourResults results[ROUNDS];
    UNROLL for (uint k = 0; k < ROUNDS; k++) results[k] = compute_four(in, row, first + k * apart);
    UNROLL for (uint k = 0; k < ROUNDS; k++) store_four(in, row, first + k * apart, results[k]);
}

KERNEL NAME(PARAMETERS(Tiling, tiles), PARAMETERS(Inputs, in)) {
    RECEIVE(Tiling, tiles);
    RECEIVE(Inputs, in);
    uint id = get_local_id(0), lanes = tiles.width / (4 * ROUNDS), lane = id & (lanes - 1);
    for (ulong tile = get_group_id(0); tile < tiles.count; tile += get_num_groups(0)) {
        ulong band = RANK == 1 ? 0 : quotient(tile, tiles.across);
        ulong number = band * tiles.height + (id >> (31 - clz(lanes)));
        /* Without vectors, neighbouring work-items take neighbouring columns. */
        ulong column = (tile - band * tiles.across) * tiles.width + (in.is_aligned ? 4 * lane : lane);
        if (number >= tiles.rows) continue;
        Row row = find_row(&in, number);
        if (in.is_aligned && column + (ROUNDS - 1) * 4 * lanes + 4 <= in.columns) {
            map_vectors(&in, row, column, 4 * lanes);
            continue;
        }
#pragma unroll 1
        for (uint round = 0; round < ROUNDS && column < in.columns; round++, column += 4 * lanes)
            map_scalars(&in, row, column, in.is_aligned ? 1 : lanes);
    }
}
