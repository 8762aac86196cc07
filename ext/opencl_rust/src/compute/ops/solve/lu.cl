/* LU with row pivoting, in Crout's order, which writes each element twice at most. */

/* One work-group for each matrix factors the `width` columns from the diagonal's index `first` on. A column is divided
 * by its pivot in the pass that computes the next. */
KERNEL NAME(MATRIX(a), global int *pivots, uint size, uint first, uint width) {
    local NUMBER upper[PANEL][PANEL], pivot_row[PANEL];
    local PART sizes[GROUP];
    local uint candidates[GROUP];
    FIND_MATRIX(a, GROUP_ID);
    a = &AT(a, first, first);
    pivots += GROUP_ID * size + first;
    uint id = get_local_id(0), rows = size - first;
    for (uint j = 0; j < width; j++) {
        PART best_size = -1;
        uint best = j;
        for (uint row = j + id; row < rows; row += GROUP) {
            /* All the loads come first, so that they are on their way at once. */
            NUMBER value = OWN(row, j), newest = OWN(row, max(j, 1u) - 1), lower[PANEL];
            UNROLL for (uint k = 0; k + 2 < PANEL; k++)
                if (k + 1 < j) lower[k] = OWN(row, k);
            UNROLL for (uint k = 0; k + 2 < PANEL; k++)
                if (k + 1 < j) value = multiply_add(-lower[k], upper[j][k], value);
            if (j > 0) {
                /* Intel's compiler for CPUs may load these ahead of the test, so the index stays inside the panel. */
                uint last = (j - 1) % PANEL;
                OWN(row, last) = newest = below_pivot(newest, pivot_row[last]);
                value = multiply_add(-newest, upper[j][last], value);
            }
            OWN(row, j) = value;
            PART own_size = as_candidate(value);
            best = own_size > best_size ? row : best;
            best_size = fmax(own_size, best_size);
        }
        sizes[id] = best_size;
        candidates[id] = best;
        SYNC_GLOBAL;
        if (id < FINALISTS) {
            uint winner = largest(sizes, id, GROUP, FINALISTS);
            sizes[id] = sizes[winner];
            candidates[id] = candidates[winner];
        }
        SYNC;
        SHARE(column, width) {
            uint pivot = candidates[largest(sizes, 0, FINALISTS, 1)];
            pivot_row[column] = OWN(pivot, column);
            OWN(pivot, column) = OWN(j, column);
            if (column == 0) pivots[j] = first + pivot;
        }
        SYNC_GLOBAL;
        SHARE(column, width) {
            NUMBER value = pivot_row[column];
            if (column > j) {
                for (uint k = 0; k < j; k++) value = multiply_add(-pivot_row[k], upper[column][k], value);
                upper[column][j] = value;
            }
            OWN(j, column) = value;
        }
        SYNC_GLOBAL;
    }
    for (uint row = width + id; row < rows; row += GROUP)
        OWN(row, width - 1) = below_pivot(OWN(row, width - 1), pivot_row[width - 1]);
}
