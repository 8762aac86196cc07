
/* The steps around the LU of one system, as in LAPACK's `gesvx`: its rows and then its columns are scaled by powers of
 * two, and afterwards it is judged and its solution is scaled back.
 *
 * The working copy has the columns of the matrix, then those of the probes, and then those of the right sides. Probes
 * are right sides whose solutions have about the norm of the inverse: the identity, or else some columns of noise.
 *
 * The copy lies in SPACE. A step is done by the work-items that share a line: they take turns by EACH_ALONG, and join
 * what they have found by `line_max` and `line_sum`. */

/* A matrix is uneven if the exponents of its rows and of its columns spread over more than this together. */
#define SPREAD_OF_SCALES 6
/* The largest exponent of a right side whose solution cannot overflow. */
#define SIDE_ROOM (IS_DOUBLE ? 950 : 90)
#define NO_EXPONENT (-100000)

/* As `Wanted` in `mod.rs`. */
#define WANTS_SOLUTION 0
#define WANTS_INVERSE 1
#define WANTS_DETERMINANT 2

typedef struct {
    global const NUMBER *first;
    Strides strides;
} Given;

/* The whole batch. A system has `size` of the starts and of the better ones, and a solution with its rows in order. */
typedef struct {
    Counts counts;
    Given matrix, sides;
    global const float *noise;
    /* The exponents that the columns are scaled by before the rows are looked at. */
    global const int *starts;
    /* For determinants, the solution is their mantissas, and the better starts are their exponents. */
    global void *solution;
    global int *better_starts;
    global uchar *is_singular, *in_doubt, *any_singular;
} Systems;

#define GIVEN_PARAMETERS(name) global const NUMBER *restrict name, long name##_offset, Strides_PARAMETERS(name)
#define GIVEN_ARGUMENTS(name) {name + name##_offset, {Strides_ARGUMENTS(name)}}
#define Systems_PARAMETERS(unused)                                                                                      \
    Counts_PARAMETERS(counts), GIVEN_PARAMETERS(matrix), GIVEN_PARAMETERS(sides), global const float *noise,            \
        global const int *starts, global void *solution, global int *better_starts, global uchar *is_singular,          \
        global uchar *doubt_page, uint doubt_flag, global uchar *singular_page, uint singular_flag
#define Systems_ARGUMENTS(unused)                                                                                       \
    {Counts_ARGUMENTS(counts)}, GIVEN_ARGUMENTS(matrix), GIVEN_ARGUMENTS(sides), noise, starts, solution, better_starts, \
        is_singular, doubt_page + doubt_flag, singular_page + singular_flag

/* The working copy of system `number`, and the notes on it. */
typedef struct {
    ulong number;
    SPACE NUMBER *columns;
    INDEX pitch;
    /* The exponent of each row and of each column, and the row that was swapped with each row. */
    SPACE int *row_scales, *column_scales, *pivots;
    /* The sum of the squares of each row of the factors, and then of the solution of each probe. */
    SPACE PART *squares;
    local PART *scratch;
} Work;

INLINE SPACE NUMBER *column_of(const Work *work, INDEX column) { return work->columns + column * work->pitch; }

INLINE NUMBER given_element(Given given, ulong number, long row, long column) {
    return given.first[(long)number * given.strides.inner + row * given.strides.down + column * given.strides.across];
}

INLINE int exponent_of(NUMBER value, int missing) { return PASTE(opencl_rust_exponent_, PART)(larger_part(value), missing); }

/* The exponent that brings the `largest` of a line from 0 to `room`. */
INLINE int scale_for(int largest, int room) { return largest > NO_EXPONENT / 2 ? LEAST(MOST(largest, 0), room) - largest : 0; }

INLINE void find_row_scale(const Systems *systems, const Work *work, int row) {
    int size = systems->counts.size, largest = NO_EXPONENT;
    EACH_ALONG(column, size) {
        int start = systems->counts.has_starts ? systems->starts[work->number * size + column] : 0;
        largest = MOST(largest, exponent_of(given_element(systems->matrix, work->number, row, column), NO_EXPONENT) + start);
    }
    largest = line_max(largest, work->scratch);
    if (LEADS_LINE) work->row_scales[row] = scale_for(largest, 0);
}

INLINE void load_column(const Systems *systems, const Work *work, INDEX column) {
    int size = systems->counts.size, probes = systems->counts.probes, largest = NO_EXPONENT;
    bool is_side = column >= size + probes, is_probe = column >= size && !is_side;
    SPACE NUMBER *own = column_of(work, column);
    EACH_ALONG(row, size) {
        NUMBER value = is_side ? given_element(systems->sides, work->number, row, column - size - probes)
                     : !is_probe ? given_element(systems->matrix, work->number, row, column)
                     : from_real(probes == size ? (PART)(row == column - size) : systems->noise[row * probes + column - size]);
        largest = MOST(largest, exponent_of(value, NO_EXPONENT) + work->row_scales[row]);
        own[row] = value;
    }
    int scale = scale_for(line_max(largest, work->scratch), is_side ? SIDE_ROOM : 0);
    if (LEADS_LINE) work->column_scales[column] = scale;
    if (!is_probe) EACH_ALONG(row, size) own[row] = times_power(own[row], work->row_scales[row] + scale);
}

/* Of row `line` of the factors, or after those, of the solution of a probe. It is NaN unless all elements are finite. A
 * square is held below the size that makes a matrix singular many times over, so the sum does not overflow. */
INLINE void add_squares(const Systems *systems, const Work *work, int line) {
    int size = systems->counts.size;
    PART sum = 0, most = 64 / (PART_EPSILON * PART_EPSILON);
    EACH_ALONG(k, size) {
        NUMBER value = line < size ? column_of(work, k)[line] : column_of(work, line)[k], nothing = value - value;
        PART square = real_part(times(value, conjugate(value)));
        sum += (square < most ? square : most) + real_part(times(nothing, nothing));
    }
    sum = line_sum(sum, work->scratch);
    if (LEADS_LINE) work->squares[line] = sum;
}

/* The start for a column that was singular. Unknowns that came out large were scaled badly. Where the probes have no
 * finite solutions, the columns are scaled first. */
INLINE int better_start(const Systems *systems, const Work *work, int column, bool has_solutions) {
    int size = systems->counts.size, largest = NO_EXPONENT;
    for (int k = 0; k < (has_solutions ? systems->counts.probes : size); k++) {
        NUMBER value = has_solutions ? column_of(work, size + k)[column] : given_element(systems->matrix, work->number, k, column);
        largest = MOST(largest, exponent_of(value, has_solutions ? 0 : NO_EXPONENT));
    }
    return has_solutions ? work->column_scales[column] + largest : scale_for(largest, 0);
}

/* A matrix is singular if a rounding of the factors' longest row, times the size of the inverse, can change a solution by
 * its own size. For matrices that are exactly singular, that product is about 25, and seldom below 3. */
INLINE void judge(const Systems *systems, const Work *work) {
    int size = systems->counts.size, bounds[4] = {NO_EXPONENT, NO_EXPONENT, NO_EXPONENT, NO_EXPONENT}, spread = 0;
    PART longest = 0, of_inverse = 0;
    EACH_ALONG(k, size) {
        longest = MOST(work->squares[k], longest);
        of_inverse += k < systems->counts.probes ? work->squares[size + k] : 0;
        bounds[0] = MOST(bounds[0], work->row_scales[k]), bounds[1] = MOST(bounds[1], -work->row_scales[k]);
        bounds[2] = MOST(bounds[2], work->column_scales[k]), bounds[3] = MOST(bounds[3], -work->column_scales[k]);
    }
    longest = line_max(longest, work->scratch), of_inverse = line_sum(of_inverse, work->scratch);
    UNROLL for (int k = 0; k < 4; k++) spread += (int)line_max(bounds[k], work->scratch);
    bool is_singular = !(longest * of_inverse < 1 / (PART_EPSILON * PART_EPSILON));
    EACH_ALONG(k, size) {
        int start = systems->counts.has_starts ? systems->starts[work->number * size + k] : 0;
        systems->better_starts[work->number * size + k] = is_singular ? better_start(systems, work, k, of_inverse == of_inverse) : start;
    }
    if (!LEADS_LINE) return;
    systems->is_singular[work->number] = is_singular;
    if (is_singular) *systems->any_singular = 1;
    if (is_singular || spread > SPREAD_OF_SCALES) *systems->in_doubt = 1;
}

/* The columns of a solution or of an inverse. */
INLINE INDEX solution_width(const Systems *systems) {
    return systems->counts.wanted == WANTS_INVERSE ? systems->counts.size : systems->counts.sides;
}

INLINE void store_solution(const Systems *systems, const Work *work, int row, INDEX column) {
    bool is_inverse = systems->counts.wanted == WANTS_INVERSE;
    INDEX own = systems->counts.size + (is_inverse ? 0 : systems->counts.probes) + column;
    int scale = work->column_scales[row] + (is_inverse ? work->row_scales[column] : -work->column_scales[own]);
    ulong index = (work->number * systems->counts.size + row) * solution_width(systems) + column;
    ((global NUMBER *)systems->solution)[index] = times_power(column_of(work, own)[row], scale);
}

/* The product of the pivots, as an exponent and a mantissa in the widest floats, whose parts are WIDE. */
INLINE void store_determinant(const Systems *systems, const Work *work) {
    WIDE real = 1, other = 0;
    int exponent = 0;
    for (int k = 0; k < systems->counts.size; k++) {
        NUMBER pivot = work->pivots[k] == k ? column_of(work, k)[k] : -column_of(work, k)[k];
        int own = exponent_of(pivot, 0);
        pivot = times_power(pivot, -own);
#if IS_COMPLEX
        WIDE next = real * pivot.x - other * pivot.y;
        other = real * pivot.y + other * pivot.x, real = next;
#else
        real *= pivot;
#endif
        /* Each pivot now has a size from 1 to below 3. */
        bool is_large = real * real + other * other > 0x1p40f;
        if (is_large) real *= 0x1p-20f, other *= 0x1p-20f;
        exponent += own + 20 * is_large - work->row_scales[k] - work->column_scales[k];
    }
    global WIDE *mantissa = (global WIDE *)systems->solution + PARTS * work->number;
    mantissa[0] = real;
    if (IS_COMPLEX) mantissa[1] = other;
    systems->better_starts[work->number] = exponent;
}
