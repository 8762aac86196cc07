/* Unblocked LU factorization of a panel with partial pivoting (LAPACK's `getf2`). It works in Crout's order, which
 * computes each element once and then only scales it. */

/* One work-group for each matrix factors the `width` columns that start at diagonal element `first`. A column is
 * divided by its pivot during the pass that computes the next column. */
KERNEL NAME(MATRIX(a), global int *pivots, uint size, uint first, uint width) {
    local NUMBER upper[PANEL][PANEL], pivot_row[PANEL];
    local PART magnitudes[GROUP_SIZE];
    local uint candidates[GROUP_SIZE];
    SEEK_MATRIX(a, GROUP_ID);
    a = &AT(a, first, first);
    pivots += GROUP_ID * size + first;
    uint id = get_local_id(0), rows = size - first;
    for (uint j = 0; j < width; j++) {
        PART best_magnitude = -1;
        uint best = j;
        for (uint row = j + id; row < rows; row += GROUP_SIZE) {
            /* All the loads come first, so that their latencies overlap. */
            NUMBER value = PANEL_AT(row, j), previous = PANEL_AT(row, max(j, 1u) - 1), lower[PANEL];
            UNROLL for (uint k = 0; k + 2 < PANEL; k++)
                if (k + 1 < j) lower[k] = PANEL_AT(row, k);
            UNROLL for (uint k = 0; k + 2 < PANEL; k++)
                if (k + 1 < j) value = multiply_add(-lower[k], upper[j][k], value);
            if (j > 0) {
                /* Intel's CPU compiler may hoist these loads above the test, so the index is kept inside the panel. */
                uint last = (j - 1) % PANEL;
                PANEL_AT(row, last) = previous = lu_multiplier(previous, pivot_row[last]);
                value = multiply_add(-previous, upper[j][last], value);
            }
            PANEL_AT(row, j) = value;
            PART candidate = pivot_magnitude(value);
            best = candidate > best_magnitude ? row : best;
            best_magnitude = fmax(candidate, best_magnitude);
        }
        magnitudes[id] = best_magnitude;
        candidates[id] = best;
        GLOBAL_BARRIER;
        if (id < FINALISTS) {
            uint winner = argmax(magnitudes, id, GROUP_SIZE, FINALISTS);
            magnitudes[id] = magnitudes[winner];
            candidates[id] = candidates[winner];
        }
        LOCAL_BARRIER;
        SHARE(column, width) {
            uint pivot = candidates[argmax(magnitudes, 0, FINALISTS, 1)];
            pivot_row[column] = PANEL_AT(pivot, column);
            PANEL_AT(pivot, column) = PANEL_AT(j, column);
            if (column == 0) pivots[j] = first + pivot;
        }
        GLOBAL_BARRIER;
        SHARE(column, width) {
            NUMBER value = pivot_row[column];
            if (column > j) {
                for (uint k = 0; k < j; k++) value = multiply_add(-pivot_row[k], upper[column][k], value);
                upper[column][j] = value;
            }
            PANEL_AT(j, column) = value;
        }
        GLOBAL_BARRIER;
    }
    for (uint row = width + id; row < rows; row += GROUP_SIZE)
        PANEL_AT(row, width - 1) = lu_multiplier(PANEL_AT(row, width - 1), pivot_row[width - 1]);
}
