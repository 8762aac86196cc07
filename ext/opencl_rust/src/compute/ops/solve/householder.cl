/* One work-group for each matrix makes a panel of `rows` by `width` upper triangular, by Householder's reflections.
 * Each is `I - v * conjugate(v)`, and its v goes to that column of `reflectors`. What stays below the diagonal means
 * nothing. No element is much larger than 1. */

/* So many columns are worked on at once, each by LANES work-items. */
#define SLOTS LEAST(GROUP, PANEL)
#define LANES (GROUP / SLOTS)

/* A column whose squares sum to less counts as zeros, since those squares have lost digits. */
#if !IS_DOUBLE
#define TINY (FLT_MIN / FLT_EPSILON)
#else
#define TINY (DBL_MIN / DBL_EPSILON)
#endif

INLINE NUMBER total(local const NUMBER *partials) {
    NUMBER sum = ZERO;
    UNROLL for (uint lane = 0; lane < LANES; lane++) sum += partials[lane];
    return sum;
}

KERNEL NAME(MATRIX(a), MATRIX(reflectors), uint rows, uint width) {
    local NUMBER partials[PANEL][LANES], tops[PANEL];
    FIND_MATRIX(a, GROUP_ID);
    FIND_MATRIX(reflectors, GROUP_ID);
    uint lane = get_local_id(0) % LANES, slot = get_local_id(0) / LANES;
    for (uint j = 0; j < width; j++) {
        for (uint column = j + slot; column < width; column += SLOTS) {
            NUMBER sum = ZERO;
#pragma unroll 4
            for (uint row = j + lane; row < rows; row += LANES)
                sum = multiply_add(conjugate(AT(a, row, j)), AT(a, row, column), sum);
            partials[column][lane] = sum;
            if (lane == 0) tops[column] = AT(a, j, column);
        }
        SYNC_GLOBAL;
        PART squares = real_part(total(partials[j])), norm = sqrt(squares), top_size = magnitude(tops[j]);
        /* The column becomes `image` and zeros. Its sign is the one with which nothing cancels. */
        NUMBER image = (top_size > TINY ? tops[j] / top_size : from_real(1)) * -norm;
        PART half_of_squares = norm * (norm + top_size);
        for (uint column = j + slot; column < width && !(squares < TINY); column += SLOTS) {
            NUMBER factor = (times(conjugate(image), tops[column]) - total(partials[column])) / half_of_squares;
            PART scale = 1 / sqrt(half_of_squares);
#pragma unroll 4
            for (uint row = j + lane; row < rows; row += LANES) {
                NUMBER direction = row == j ? tops[j] - image : AT(a, row, j);
                if (column == j)
                    AT(reflectors, row, j) = direction * scale;
                else
                    AT(a, row, column) = multiply_add(direction, factor, AT(a, row, column));
            }
            if (column == j && lane == 0) AT(a, j, j) = image;
        }
        SYNC_GLOBAL;
    }
}
