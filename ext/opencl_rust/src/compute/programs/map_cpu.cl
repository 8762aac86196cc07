/* The CPU variant of a map, the kernel of fused elementwise operations. A work-item takes whole tiles, and the
 * compiler vectorizes the loop along each row.
 *
 * `Inputs`, `find_row`, `compute` and `store` are generated for the fused operations. SHORT_ROW is the number of
 * columns if the kernel is specialized for a few, and otherwise 0. */

KERNEL NAME(PARAMETERS(Tiling, tiles), PARAMETERS(Inputs, in)) {
    UNPACK_PARAMETERS(Tiling, tiles);
    UNPACK_PARAMETERS(Inputs, in);
    FOR_EACH_INDEX(tile, tiles.count) {
        ulong top = tile / tiles.across * tiles.height, bottom = min(top + tiles.height, tiles.rows);
        ulong left = tile % tiles.across * tiles.width, right = min(left + tiles.width, in.columns);
        for (ulong number = top; number < bottom; number++) {
            Row row = find_row(&in, number);
#if SHORT_ROW
            /* The whole row is in this tile. With all loads before the stores, a load that the row repeats is made
             * once. */
            Results results[SHORT_ROW];
            UNROLL for (long column = 0; column < SHORT_ROW; column++) results[column] = compute(&in, row, column);
            UNROLL for (long column = 0; column < SHORT_ROW; column++) store(&in, row, column, results[column]);
#else
            VECTORIZE_ROW_LOOP for (long column = left; column < right; column++) store(&in, row, column, compute(&in, row, column));
#endif
        }
    }
}
