
/* The steps before and after the LU of one system, as in LAPACK's `gesvx`. Before: the rows and then the columns are
 * equilibrated by powers of two. After: the condition is estimated, and the solution is scaled back. A "scale" here is
 * the exponent of such a power of two.
 *
 * The working copy is `[matrix | probes | right-hand sides]`. Probes are right-hand sides whose solutions have about
 * the norm of the inverse: the identity, or a few random columns.
 *
 * The working copy lies in the address space SPACE. A step works on one line, which is a row or a column. The
 * work-items that share the line loop over it with EACH_IN_LINE, and combine their results with `line_max` and
 * `line_sum`. `line_per_item.cl` or `line_per_group.cl` defines those. */

/* A matrix is badly scaled if the ranges of its row scales and of its column scales add up to more than this. */
#define MAX_SCALE_SPREAD 6
/* The largest exponent of a right-hand side whose solution cannot overflow. */
#define MAX_RHS_EXPONENT (IS_DOUBLE ? 950 : 90)
/* Stands for the exponent of an element that has none, such as zero. It loses every comparison. */
#define NO_EXPONENT (-100000)

/* These must match `SystemOutput` in `mod.rs`. */
#define OUTPUT_SOLUTION 0
#define OUTPUT_INVERSE 1
#define OUTPUT_DETERMINANT 2

typedef struct {
    global const NUMBER *first;
    Strides strides;
} InputMatrices;

/* The inputs and outputs of the whole batch. Each system has `size` initial scales, `size` next scales, and a row-major
 * solution. */
typedef struct {
    Counts counts;
    InputMatrices matrix, rhs;
    global const float *random_probes;
    /* The exponents by which the columns are scaled before the row scales are chosen. */
    global const int *initial_scales;
    /* For determinants, `solution` receives the mantissas and `next_scales` the exponents. */
    global void *solution;
    global int *next_scales;
    global uchar *is_singular, *any_suspect, *any_singular;
} Systems;

#define INPUT_PARAMETERS(name) global const NUMBER *restrict name, long name##_offset, Strides_PARAMETERS(name)
#define INPUT_ARGUMENTS(name) {name + name##_offset, {Strides_ARGUMENTS(name)}}
#define Systems_PARAMETERS(unused)                                                                                   \
    Counts_PARAMETERS(counts), INPUT_PARAMETERS(matrix), INPUT_PARAMETERS(rhs), global const float *random_probes,   \
        global const int *initial_scales, global void *solution, global int *next_scales, global uchar *is_singular, \
        global uchar *suspect_page, uint suspect_flag, global uchar *singular_page, uint singular_flag
#define Systems_ARGUMENTS(unused)                                                                             \
    {Counts_ARGUMENTS(counts)}, INPUT_ARGUMENTS(matrix), INPUT_ARGUMENTS(rhs), random_probes, initial_scales, \
        solution, next_scales, is_singular, suspect_page + suspect_flag, singular_page + singular_flag

/* The column-major working copy of system `batch`, and its work vectors. */
typedef struct {
    ulong batch;
    SPACE NUMBER *columns;
    INDEX pitch;
    /* The scale of each row and of each column, and for each row the row that it was swapped with. */
    SPACE int *row_scales, *column_scales, *pivots;
    /* The sums of squares: first of each row of the LU factors, then of the solution of each probe. */
    SPACE PART *squares;
    local PART *scratch;
} Workspace;

INLINE SPACE NUMBER *column_of(const Workspace *work, INDEX column) { return work->columns + column * work->pitch; }

INLINE NUMBER input_element(InputMatrices input, ulong batch, long row, long column) {
    return input.first[(long)batch * input.strides.inner + row * input.strides.down + column * input.strides.across];
}

/* The binary exponent of the larger part of `value`, or `missing` if that has none. */
INLINE int exponent_of(NUMBER value, int missing) {
    return PASTE(opencl_rust_ilogb_, PART)(max_abs_part(value), missing);
}

/* Returns the scale that brings the exponent `largest` into the range from 0 to `max_exponent`. A line of zeros gets
 * 0. */
INLINE int scale_for(int largest, int max_exponent) {
    return largest > NO_EXPONENT / 2 ? MIN_OF(MAX_OF(largest, 0), max_exponent) - largest : 0;
}

/* Finds the scale that brings the largest element of a row near 1, given the initial column scales. */
INLINE void find_row_scale(const Systems *systems, const Workspace *work, int row) {
    int size = systems->counts.size, largest = NO_EXPONENT;
    EACH_IN_LINE(column, size) {
        int initial = systems->counts.has_initial_scales ? systems->initial_scales[work->batch * size + column] : 0;
        largest =
            MAX_OF(largest, exponent_of(input_element(systems->matrix, work->batch, row, column), NO_EXPONENT) + initial);
    }
    largest = line_max(largest, work->scratch);
    if (IS_LINE_LEADER) work->row_scales[row] = scale_for(largest, 0);
}

/* Fills one column of the working copy and finds its scale. Row and column scales are applied, except to probes. */
INLINE void load_column(const Systems *systems, const Workspace *work, INDEX column) {
    int size = systems->counts.size, probes = systems->counts.probes, largest = NO_EXPONENT;
    bool is_rhs = column >= size + probes, is_probe = column >= size && !is_rhs;
    SPACE NUMBER *target = column_of(work, column);
    EACH_IN_LINE(row, size) {
        NUMBER value = is_rhs ? input_element(systems->rhs, work->batch, row, column - size - probes)
                     : !is_probe ? input_element(systems->matrix, work->batch, row, column)
                     : from_real(probes == size ? (PART)(row == column - size)
                                                : systems->random_probes[row * probes + column - size]);
        largest = MAX_OF(largest, exponent_of(value, NO_EXPONENT) + work->row_scales[row]);
        target[row] = value;
    }
    int scale = scale_for(line_max(largest, work->scratch), is_rhs ? MAX_RHS_EXPONENT : 0);
    if (IS_LINE_LEADER) work->column_scales[column] = scale;
    if (!is_probe) EACH_IN_LINE(row, size) target[row] = times_pow2(target[row], work->row_scales[row] + scale);
}

/* Sums the squares of row `line` of the LU factors or, if `line >= size`, of the solution of probe `line - size`. The
 * sum is NaN unless all elements are finite. Each square is capped well above the value that marks a matrix as
 * singular, so that the sum cannot overflow. */
INLINE void sum_squares(const Systems *systems, const Workspace *work, int line) {
    int size = systems->counts.size;
    PART sum = 0, max_square = 64 / (PART_EPSILON * PART_EPSILON);
    EACH_IN_LINE(k, size) {
        NUMBER value = line < size ? column_of(work, k)[line] : column_of(work, line)[k], zero_or_nan = value - value;
        PART square = real_part(multiply(value, conjugate(value)));
        sum += (square < max_square ? square : max_square) + real_part(multiply(zero_or_nan, zero_or_nan));
    }
    sum = line_sum(sum, work->scratch);
    if (IS_LINE_LEADER) work->squares[line] = sum;
}

/* Returns the initial scale of a column for the next attempt at a matrix that seemed singular. An unknown that came out
 * large in the probes' solutions was scaled badly, so its exponent is added. If the probes have no finite solutions,
 * the next attempt equilibrates the columns before the rows. */
INLINE int next_scale(const Systems *systems, const Workspace *work, int column, bool has_solutions) {
    int size = systems->counts.size, largest = NO_EXPONENT;
    for (int k = 0; k < (has_solutions ? systems->counts.probes : size); k++) {
        NUMBER value = has_solutions ? column_of(work, size + k)[column]
                                     : input_element(systems->matrix, work->batch, k, column);
        largest = MAX_OF(largest, exponent_of(value, has_solutions ? 0 : NO_EXPONENT));
    }
    return has_solutions ? work->column_scales[column] + largest : scale_for(largest, 0);
}

/* Estimates the condition number (the job of LAPACK's `gecon`), and writes the flags and the next scales.
 *
 * A matrix counts as singular if `epsilon * (largest row norm of the LU factors) * (norm of the inverse)` reaches 1: a
 * rounding error could then change a solution by its own size. For exactly singular matrices, that product is about 25,
 * and seldom below 3. */
INLINE void check_condition(const Systems *systems, const Workspace *work) {
    int size = systems->counts.size, bounds[4] = {NO_EXPONENT, NO_EXPONENT, NO_EXPONENT, NO_EXPONENT}, spread = 0;
    PART max_row_squares = 0, inverse_squares = 0;
    EACH_IN_LINE(k, size) {
        max_row_squares = MAX_OF(work->squares[k], max_row_squares);
        inverse_squares += k < systems->counts.probes ? work->squares[size + k] : 0;
        bounds[0] = MAX_OF(bounds[0], work->row_scales[k]), bounds[1] = MAX_OF(bounds[1], -work->row_scales[k]);
        bounds[2] = MAX_OF(bounds[2], work->column_scales[k]), bounds[3] = MAX_OF(bounds[3], -work->column_scales[k]);
    }
    max_row_squares = line_max(max_row_squares, work->scratch);
    inverse_squares = line_sum(inverse_squares, work->scratch);
    UNROLL for (int k = 0; k < 4; k++) spread += (int)line_max(bounds[k], work->scratch);
    bool is_singular = !(max_row_squares * inverse_squares < 1 / (PART_EPSILON * PART_EPSILON));
    EACH_IN_LINE(k, size) {
        int initial = systems->counts.has_initial_scales ? systems->initial_scales[work->batch * size + k] : 0;
        systems->next_scales[work->batch * size + k] =
            is_singular ? next_scale(systems, work, k, inverse_squares == inverse_squares) : initial;
    }
    if (!IS_LINE_LEADER) return;
    systems->is_singular[work->batch] = is_singular;
    if (is_singular) *systems->any_singular = 1;
    if (is_singular || spread > MAX_SCALE_SPREAD) *systems->any_suspect = 1;
}

/* The number of columns of the solution or the inverse. */
INLINE INDEX solution_width(const Systems *systems) {
    return systems->counts.output == OUTPUT_INVERSE ? systems->counts.size : systems->counts.rhs_count;
}

/* Undoes the scaling of one element of the solution or the inverse, and writes it to the output. */
INLINE void store_solution(const Systems *systems, const Workspace *work, int row, INDEX column) {
    bool is_inverse = systems->counts.output == OUTPUT_INVERSE;
    INDEX source = systems->counts.size + (is_inverse ? 0 : systems->counts.probes) + column;
    int scale = work->column_scales[row] + (is_inverse ? work->row_scales[column] : -work->column_scales[source]);
    ulong index = (work->batch * systems->counts.size + row) * solution_width(systems) + column;
    ((global NUMBER *)systems->solution)[index] = times_pow2(column_of(work, source)[row], scale);
}

/* Writes the determinant: the signed product of the pivots, with the scaling undone, as a mantissa and a binary
 * exponent. WIDE is the device's widest real type. */
INLINE void store_determinant(const Systems *systems, const Workspace *work) {
    WIDE real = 1, imag = 0;
    int exponent = 0;
    for (int k = 0; k < systems->counts.size; k++) {
        NUMBER pivot = work->pivots[k] == k ? column_of(work, k)[k] : -column_of(work, k)[k];
        int pivot_exponent = exponent_of(pivot, 0);
        pivot = times_pow2(pivot, -pivot_exponent);
#if IS_COMPLEX
        WIDE next = real * pivot.x - imag * pivot.y;
        imag = real * pivot.y + imag * pivot.x, real = next;
#else
        real *= pivot;
#endif
        /* Each scaled pivot has a magnitude from 1 to below 3, so the product can only grow. */
        bool is_large = real * real + imag * imag > 0x1p40f;
        if (is_large) real *= 0x1p-20f, imag *= 0x1p-20f;
        exponent += pivot_exponent + 20 * is_large - work->row_scales[k] - work->column_scales[k];
    }
    global WIDE *mantissa = (global WIDE *)systems->solution + PARTS * work->batch;
    mantissa[0] = real;
    if (IS_COMPLEX) mantissa[1] = imag;
    systems->next_scales[work->batch] = exponent;
}
