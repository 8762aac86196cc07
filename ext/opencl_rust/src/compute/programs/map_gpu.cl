/* The GPU variant of a map, the kernel of fused elementwise operations. A work-group takes one tile at a time, and a
 * work-item takes four columns of one row in each of ROUNDS rounds. So a tile's width is a power of two, and a tile
 * has 4 * ROUNDS * GROUP_SIZE elements.
 *
 * `Inputs`, `find_row`, `compute`, `store` and their `_four` forms are generated for the fused operations. */

/* Computes and stores four columns, `stride` apart. A column past the row's end is replaced by the first, which is
 * then done twice, so that no load is behind a branch. */
INLINE void map_scalars(const Inputs *in, Row row, ulong first, uint stride) {
    ulong columns[4];
    Results results[4];
    UNROLL for (uint k = 0; k < 4; k++) columns[k] = first + k * stride < in->columns ? first + k * stride : first;
    UNROLL for (uint k = 0; k < 4; k++) results[k] = compute(in, row, columns[k]);
    UNROLL for (uint k = 0; k < 4; k++) store(in, row, columns[k], results[k]);
}

/* Computes and stores one vector of four in each round. All loads come before the stores, so that they are in flight
 * together. */
INLINE void map_vectors(const Inputs *in, Row row, ulong first, uint stride) {
    FourResults results[ROUNDS];
    UNROLL for (uint k = 0; k < ROUNDS; k++) results[k] = compute_four(in, row, first + k * stride);
    UNROLL for (uint k = 0; k < ROUNDS; k++) store_four(in, row, first + k * stride, results[k]);
}

KERNEL NAME(PARAMETERS(Tiling, tiles), PARAMETERS(Inputs, in)) {
    UNPACK_PARAMETERS(Tiling, tiles);
    UNPACK_PARAMETERS(Inputs, in);
    uint id = get_local_id(0), row_items = tiles.width / (4 * ROUNDS), item_in_row = id & (row_items - 1);
    for (ulong tile = get_group_id(0); tile < tiles.count; tile += get_num_groups(0)) {
        ulong tile_row = RANK == 1 ? 0 : fast_div(tile, tiles.across);
        ulong row_index = tile_row * tiles.height + (id >> (31 - clz(row_items)));
        /* Without vectors, neighbouring work-items take neighbouring columns. */
        ulong column = (tile - tile_row * tiles.across) * tiles.width + (in.is_aligned ? 4 * item_in_row : item_in_row);
        if (row_index >= tiles.rows) continue;
        Row row = find_row(&in, row_index);
        if (in.is_aligned && column + (ROUNDS - 1) * 4 * row_items + 4 <= in.columns) {
            map_vectors(&in, row, column, 4 * row_items);
            continue;
        }
#pragma unroll 1
        for (uint round = 0; round < ROUNDS && column < in.columns; round++, column += 4 * row_items)
            map_scalars(&in, row, column, in.is_aligned ? 1 : row_items);
    }
}
