/* One work-group for each matrix finds the last w, updates column `j`, and finds the v that clears it. */

DEFINE_GROUP_SCAN(group_scan, PART, PLUS, 0)

#define EACH_ROW(first) IN_ANY_ORDER for (size_t row = (first) + get_local_id(0); row < size; row += GROUP)

KERNEL NAME(STEP) {
    local PART scratch[2 * GROUP];
    FIND_MATRIX(a, GROUP_ID);
    FIND_MATRIX(notes, GROUP_ID);
    PART curvature = 0, squares = 0;
    EACH_ROW(j) curvature += real_part(times(conjugate(LAST_V[row]), PRODUCT[row]));
    group_scan(curvature, scratch, &curvature);
#define W(row) (PRODUCT[row] - LAST_V[row] * (curvature / 2))
#define UPDATED(row) updated(COLUMN(a, j)[row], LAST_V[row], W(row), own_v, own_w)
    NUMBER own_v = LAST_V[j], own_w = W(j), top = j + 1 < size ? UPDATED(j + 1) : ZERO;
    EACH_ROW(j + 1) {
        NUMBER element = UPDATED(row);
        LAST_W[row] = W(row);
        NEW_V[row] = element;
        squares += row > j + 1 ? real_part(times(conjugate(element), element)) : 0;
    }
    group_scan(squares, scratch, &squares);
    /* The column becomes `norm * phase` and zeros. Its phase is the one with which nothing cancels. */
    bool is_clear = squares < TINY;
    PART top_size = magnitude(top), norm = is_clear ? top_size : sqrt(squares + top_size * top_size);
    NUMBER phase = (top_size > TINY ? over_real(top, top_size) : from_real(1)) * (PART)(is_clear ? 1 : -1);
    PART scale = is_clear ? 0 : 1 / sqrt(norm * (norm + top_size));
    EACH_ROW(j + 1) NEW_V[row] = (row == j + 1 ? top - phase * norm : NEW_V[row]) * scale;
    if (get_local_id(0) == 0) {
        diagonal[GROUP_ID * size + j] = real_part(UPDATED(j));
        below[GROUP_ID * size + j] = norm;
        if (j == 0) PHASES[0] = from_real(1);
        NUMBER next = times(PHASES[j], phase);
        if (j + 1 < size) PHASES[j + 1] = over_real(next, magnitude(next));
    }
}
