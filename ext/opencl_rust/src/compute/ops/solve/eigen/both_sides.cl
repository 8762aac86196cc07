/* A work-group updates COLUMNS of those after `j`, and multiplies them by the new v. */

/* So many columns are worked on at once, each by LANES work-items. */
#define SLOTS LEAST(GROUP, COLUMNS)
#define LANES (GROUP / SLOTS)

KERNEL NAME(STEP) {
    local NUMBER partials[COLUMNS][LANES];
    uint groups_across = (size - j - 1 + COLUMNS - 1) / COLUMNS;
    ulong batch = quotient(GROUP_ID, groups_across);
    uint first = j + 1 + (GROUP_ID - batch * groups_across) * COLUMNS, width = LEAST(size - first, COLUMNS);
    FIND_MATRIX(a, batch);
    FIND_MATRIX(notes, batch);
    uint lane = get_local_id(0) % LANES;
    for (uint k = get_local_id(0) / LANES; k < width; k += SLOTS) {
        global NUMBER *restrict column = COLUMN(a, first + k);
        NUMBER own_v = LAST_V[first + k], own_w = LAST_W[first + k], sum = ZERO;
        IN_ANY_ORDER for (size_t row = j + 1 + lane; row < size; row += LANES) {
            NUMBER element = updated(column[row], LAST_V[row], LAST_W[row], own_v, own_w);
            sum = multiply_add(conjugate(element), NEW_V[row], sum);
            column[row] = element;
        }
        partials[k][lane] = sum;
    }
    SYNC;
    SHARE(k, width) {
        NUMBER sum = ZERO;
        UNROLL for (uint each = 0; each < LANES; each++) sum += partials[k][each];
        PRODUCT[first + k] = sum;
    }
}
