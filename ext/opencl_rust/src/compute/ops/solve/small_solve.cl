/* Factors each matrix in place, and solves for the right sides that follow it, up to column `columns`. */

KERNEL NAME(MATRIX(all), global int *pivots, uint size, uint columns, ulong batches) {
    EACH_ITEM(batch, batches) {
        global NUMBER *a = all + all_offset + (long)batch * all_batch;
        long a_down = all_down, a_across = all_across;
        Factors own;
        load(&own, a, a_down, a_across, size);
        factor(&own, size);
        EACH_INDEX(i) if (i < size) pivots[batch * size + i] = own.pivots[i];
        EACH_INDEX(i) EACH_INDEX(j) if (i < size && j < size) AT(a, i, j) = own.at[i][j];
        for (uint column = size; column < columns; column++) {
            NUMBER x[SMALL];
            EACH_INDEX(i) x[i] = i < size ? AT(a, own.sources[i], column) : ZERO;
            substitute(&own, x, size);
            EACH_INDEX(i) if (i < size) AT(a, i, column) = x[i];
        }
    }
}
