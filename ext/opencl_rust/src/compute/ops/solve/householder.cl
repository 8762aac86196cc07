/* Unblocked Householder QR (LAPACK's `geqr2`) of a panel of `rows` by `width`, with one work-group for each matrix. R
 * overwrites the upper triangle, and the elements below the diagonal are left unspecified. Each reflector is
 * `I - v v^H`, with LAPACK's tau folded into v, and v is written to the same column of `reflectors`. No element may be
 * much larger than 1. */

/* A work-group processes COLUMNS_AT_ONCE columns at a time, each with ITEMS_PER_COLUMN work-items. */
#define COLUMNS_AT_ONCE MIN_OF(GROUP_SIZE, PANEL)
#define ITEMS_PER_COLUMN (GROUP_SIZE / COLUMNS_AT_ONCE)

INLINE NUMBER sum_partials(local const NUMBER *partials) {
    NUMBER sum = ZERO;
    UNROLL for (uint member = 0; member < ITEMS_PER_COLUMN; member++) sum += partials[member];
    return sum;
}

KERNEL NAME(MATRIX(a), MATRIX(reflectors), uint rows, uint width) {
    local NUMBER partials[PANEL][ITEMS_PER_COLUMN], row_j[PANEL];
    SEEK_MATRIX(a, GROUP_ID);
    SEEK_MATRIX(reflectors, GROUP_ID);
    uint member = get_local_id(0) % ITEMS_PER_COLUMN, slot = get_local_id(0) / ITEMS_PER_COLUMN;
    for (uint j = 0; j < width; j++) {
        for (uint column = j + slot; column < width; column += COLUMNS_AT_ONCE) {
            NUMBER sum = ZERO;
            IN_ANY_ORDER for (size_t row = j + 1 + member; row < rows; row += ITEMS_PER_COLUMN)
                sum = multiply_add(conjugate(COLUMN(a, j)[row]), COLUMN(a, column)[row], sum);
            partials[column][member] = sum;
            if (member == 0) row_j[column] = AT(a, j, column);
        }
        GLOBAL_BARRIER;
        PART tail_squares = real_part(sum_partials(partials[j])), abs_alpha = magnitude(row_j[j]);
        bool is_reduced = tail_squares == 0 || tail_squares + abs_alpha * abs_alpha < TINY;
        Reflector reflector = generate_reflector(row_j[j], tail_squares, is_reduced);
        for (uint column = j + slot; column < width && !is_reduced; column += COLUMNS_AT_ONCE) {
            /* The reflector adds `factor` times its head and the tail of column `j` to this column. */
            NUMBER projection = multiply_add(conjugate(reflector.head), row_j[column], sum_partials(partials[column]));
            NUMBER factor = -projection / reflector.half_squared_norm;
            /* Column `j` itself gives the reflector, whose column holds zeros so far. */
            global NUMBER *restrict target = column == j ? COLUMN(reflectors, j) : COLUMN(a, column);
            if (column == j) factor = from_real(reflector.scale);
            IN_ANY_ORDER for (size_t row = j + 1 + member; row < rows; row += ITEMS_PER_COLUMN)
                target[row] = multiply_add(COLUMN(a, j)[row], factor, target[row]);
            if (member == 0) target[j] = multiply_add(reflector.head, factor, target[j]);
            if (column == j && member == 0) AT(a, j, j) = reflector.phase * reflector.norm;
        }
        GLOBAL_BARRIER;
    }
}
