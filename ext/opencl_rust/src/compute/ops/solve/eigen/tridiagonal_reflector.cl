/* The first kernel of step `j` of the tridiagonal reduction, with one work-group for each matrix. It finishes the
 * previous step's vector w, applies that step's rank-2 update to column `j`, and generates the Householder reflector v
 * that zeroes the column below its subdiagonal. */

DEFINE_GROUP_EXCLUSIVE_SCAN(group_scan, PART, PLUS, 0)

#define EACH_ROW(first) IN_ANY_ORDER for (size_t row = (first) + get_local_id(0); row < size; row += GROUP_SIZE)

KERNEL NAME(STEP_PARAMETERS) {
    local PART scratch[2 * GROUP_SIZE];
    SEEK_MATRIX(a, GROUP_ID);
    SEEK_MATRIX(work, GROUP_ID);
    PART v_a_v = 0, squares = 0;
    EACH_ROW(j) v_a_v += real_part(multiply(conjugate(PREVIOUS_V[row]), A_TIMES_V[row]));
    group_scan(v_a_v, scratch, &v_a_v);
#define W(row) (A_TIMES_V[row] - PREVIOUS_V[row] * (v_a_v / 2))
#define UPDATED(row) rank2_updated(COLUMN(a, j)[row], PREVIOUS_V[row], W(row), column_v, column_w)
    NUMBER column_v = PREVIOUS_V[j], column_w = W(j), alpha = j + 1 < size ? UPDATED(j + 1) : ZERO;
    EACH_ROW(j + 1) {
        NUMBER element = UPDATED(row);
        PREVIOUS_W[row] = W(row);
        NEW_V[row] = element;
        squares += row > j + 1 ? real_part(multiply(conjugate(element), element)) : 0;
    }
    group_scan(squares, scratch, &squares);
    Reflector reflector = generate_reflector(alpha, squares, squares < TINY);
    EACH_ROW(j + 1) NEW_V[row] = (row == j + 1 ? reflector.head : NEW_V[row]) * reflector.scale;
    if (get_local_id(0) == 0) {
        diagonal[GROUP_ID * size + j] = real_part(UPDATED(j));
        subdiagonal[GROUP_ID * size + j] = reflector.norm;
        if (j == 0) PHASES[0] = from_real(1);
        NUMBER next = multiply(PHASES[j], reflector.phase);
        if (j + 1 < size) PHASES[j + 1] = divide_by_real(next, magnitude(next));
    }
}
