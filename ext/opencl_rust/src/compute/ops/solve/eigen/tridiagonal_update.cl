/* The second kernel of step `j` of the tridiagonal reduction. It applies the previous step's rank-2 update to the
 * columns after `j` (`her2`), and in the same pass multiplies them by the new reflector v (`hemv`). A work-group takes
 * COLUMNS columns. */

/* A work-group processes COLUMNS_AT_ONCE columns at a time, each with ITEMS_PER_COLUMN work-items. */
#define COLUMNS_AT_ONCE MIN_OF(GROUP_SIZE, COLUMNS)
#define ITEMS_PER_COLUMN (GROUP_SIZE / COLUMNS_AT_ONCE)

KERNEL NAME(STEP_PARAMETERS) {
    local NUMBER partials[COLUMNS][ITEMS_PER_COLUMN];
    uint groups_across = (size - j - 1 + COLUMNS - 1) / COLUMNS;
    ulong batch = fast_div(GROUP_ID, groups_across);
    uint first = j + 1 + (GROUP_ID - batch * groups_across) * COLUMNS, width = MIN_OF(size - first, COLUMNS);
    SEEK_MATRIX(a, batch);
    SEEK_MATRIX(work, batch);
    uint member = get_local_id(0) % ITEMS_PER_COLUMN;
    for (uint k = get_local_id(0) / ITEMS_PER_COLUMN; k < width; k += COLUMNS_AT_ONCE) {
        global NUMBER *restrict column = COLUMN(a, first + k);
        NUMBER column_v = PREVIOUS_V[first + k], column_w = PREVIOUS_W[first + k], sum = ZERO;
        IN_ANY_ORDER for (size_t row = j + 1 + member; row < size; row += ITEMS_PER_COLUMN) {
            NUMBER element = rank2_updated(column[row], PREVIOUS_V[row], PREVIOUS_W[row], column_v, column_w);
            sum = multiply_add(conjugate(element), NEW_V[row], sum);
            column[row] = element;
        }
        partials[k][member] = sum;
    }
    LOCAL_BARRIER;
    SHARE(k, width) {
        NUMBER sum = ZERO;
        UNROLL for (uint each = 0; each < ITEMS_PER_COLUMN; each++) sum += partials[k][each];
        A_TIMES_V[first + k] = sum;
    }
}
