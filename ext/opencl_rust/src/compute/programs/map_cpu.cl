/* One value for each element. A work-item takes whole tiles, and its compiler makes vectors of each row. */

KERNEL NAME(PARAMETERS(Tiling, tiles), PARAMETERS(Inputs, in)) {
    RECEIVE(Tiling, tiles);
    RECEIVE(Inputs, in);
    EACH(tile, tiles.count) {
        ulong top = tile / tiles.across * tiles.height, bottom = min(top + tiles.height, tiles.rows);
        ulong left = tile % tiles.across * tiles.width, right = min(left + tiles.width, in.columns);
        for (ulong number = top; number < bottom; number++) {
            Row row = find_row(&in, number);
#if SHORT_ROW
            /* A row of so few columns is all in its tile. With its loads first, those that it repeats are made once. */
            Results results[SHORT_ROW];
            UNROLL for (long column = 0; column < SHORT_ROW; column++) results[column] = compute(&in, row, column);
            UNROLL for (long column = 0; column < SHORT_ROW; column++) store(&in, row, column, results[column]);
#else
            ALONG_A_ROW for (long column = left; column < right; column++) store(&in, row, column, compute(&in, row, column));
#endif
        }
    }
}
