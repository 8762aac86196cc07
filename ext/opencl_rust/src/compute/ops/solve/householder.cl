/* One work-group for each matrix makes a panel of `rows` by `width` upper triangular, by Householder's reflections.
 * Each is `I - v * conjugate(v)`, and its v goes to that column of `reflectors`. What stays below the diagonal means
 * nothing. No element is much larger than 1. */

/* So many columns are worked on at once, each by LANES work-items. */
#define SLOTS LEAST(GROUP, PANEL)
#define LANES (GROUP / SLOTS)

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
            IN_ANY_ORDER for (size_t row = j + 1 + lane; row < rows; row += LANES)
                sum = multiply_add(conjugate(COLUMN(a, j)[row]), COLUMN(a, column)[row], sum);
            partials[column][lane] = sum;
            if (lane == 0) tops[column] = AT(a, j, column);
        }
        SYNC_GLOBAL;
        PART below = real_part(total(partials[j])), top_size = magnitude(tops[j]);
        PART norm = sqrt(below + top_size * top_size);
        /* The column becomes `image` and zeros. Its sign is the one with which nothing cancels. */
        NUMBER image = (top_size > TINY ? tops[j] / top_size : from_real(1)) * -norm;
        PART half_of_squares = norm * (norm + top_size);
        bool is_clear = below == 0 || norm * norm < TINY;
        for (uint column = j + slot; column < width && !is_clear; column += SLOTS) {
            NUMBER factor = (times(conjugate(image - tops[j]), tops[column]) - total(partials[column])) / half_of_squares;
            PART scale = 1 / sqrt(half_of_squares);
            /* Its own column gives the reflector, which is zeros so far. */
            global NUMBER *restrict target = column == j ? COLUMN(reflectors, j) : COLUMN(a, column);
            if (column == j) factor = from_real(scale);
            IN_ANY_ORDER for (size_t row = j + 1 + lane; row < rows; row += LANES)
                target[row] = multiply_add(COLUMN(a, j)[row], factor, target[row]);
            if (lane == 0) target[j] = multiply_add(tops[j] - image, factor, target[j]);
            if (column == j && lane == 0) AT(a, j, j) = image;
        }
        SYNC_GLOBAL;
    }
}
