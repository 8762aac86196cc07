
/* The eigenvalues and eigenvectors of Hermitian matrices of at most BLOCK_SIZE rows, in local memory, with one
 * sub-group of work-items for each matrix. The steps are those of LAPACK's `heev`: Householder reduction to tridiagonal
 * form (`hetd2`), forming Q in place (`ungtr`), and implicit QL iteration, which rotates the columns of Q into the
 * eigenvectors (`steqr`). It reads only the lower triangle, and scales the matrix itself. A matrix with an element that
 * is not finite gives NaN. */

/* The limit of QL steps per eigenvalue. Two or three are usual. */
#define MAX_STEPS 40

/* One matrix in local memory, column-major, and the vectors that its reduction needs. */
typedef struct {
    int size, pitch;
    local NUMBER *columns, *reflector, *product, *phases;
    /* The tridiagonal matrix. It is real, because the unit factors in `phases` have been taken out. */
    local PART *diagonal, *subdiagonal;
} Workspace;

INLINE local NUMBER *column_of(const Workspace *work, int column) { return work->columns + column * work->pitch; }

/* Returns the sum of `conjugate(x[k]) * y[k]` for k from `first` to `end - 1`. */
INLINE NUMBER inner_product(local const NUMBER *x, local const NUMBER *y, int first, int end) {
    NUMBER sum = ZERO;
    IN_ANY_ORDER for (long k = first; k < end; k++) sum = multiply_add(conjugate(x[k]), y[k], sum);
    return sum;
}

/* Copies the lower triangle into both triangles of the workspace, scaled by a power of two so that the largest element
 * is near 1. Returns the largest real or imaginary part before scaling, or infinity if an element is not finite. */
INLINE PART load_scaled(const Subgroup *subgroup, const Workspace *work, global const NUMBER *input, long down,
                        long across) {
    int size = work->size;
    SHARE_IN(*subgroup, column, 0, size) {
        PART largest = 0;
        for (int row = 0; row < size; row++) {
            NUMBER value = input[MAX_OF(row, column) * down + MIN_OF(row, column) * across];
            value = row == column ? from_real(real_part(value)) : conjugate_if(row < column, value);
            NUMBER zero_or_nan = value - value;
            largest =
                real_part(multiply(zero_or_nan, zero_or_nan)) == 0 ? MAX_OF(largest, max_abs_part(value)) : INFINITY;
            column_of(work, column)[row] = value;
        }
        work->diagonal[column] = largest;
    }
    SUBGROUP_SYNC;
    PART largest = 0;
    for (int k = 0; k < size; k++) largest = MAX_OF(largest, work->diagonal[k]);
    int exponent = PASTE(opencl_rust_ilogb_, PART)(largest, 0);
    SHARE_IN(*subgroup, column, 0, size) {
        local NUMBER *elements = column_of(work, column);
        for (int row = 0; row < size; row++)
            elements[row] = largest < INFINITY ? times_pow2(elements[row], -exponent) : ZERO;
    }
    if (subgroup->member == 0) work->phases[0] = from_real(1);
    SUBGROUP_SYNC;
    return largest;
}

/* Zeroes column `j` below its subdiagonal by applying the reflector `I - v v^H` from both sides, and stores v in that
 * column. This subtracts `v w^H + w v^H` from the matrix A, where `w = A v - (v^H A v / 2) v`. */
INLINE void reduce_column(const Subgroup *subgroup, const Workspace *work, int j) {
    int size = work->size;
    local NUMBER *column_j = column_of(work, j), *restrict v = work->reflector, *restrict product = work->product;
    PART tail_squares = real_part(inner_product(column_j, column_j, j + 2, size));
    Reflector reflector = generate_reflector(column_j[j + 1], tail_squares, tail_squares < TINY);
    SHARE_IN(*subgroup, row, j + 1, size) v[row] = (row == j + 1 ? reflector.head : column_j[row]) * reflector.scale;
    if (subgroup->member == 0) {
        NUMBER next = multiply(work->phases[j], reflector.phase);
        work->phases[j + 1] = divide_by_real(next, magnitude(next));
        work->diagonal[j] = real_part(column_j[j]), work->subdiagonal[j] = reflector.norm;
    }
    SUBGROUP_SYNC;
    SHARE_IN(*subgroup, row, j + 1, size)
        product[row] = inner_product(column_of(work, row), v, j + 1, size), column_j[row] = v[row];
    SUBGROUP_SYNC;
    PART v_a_v = real_part(inner_product(v, product, j + 1, size));
    SHARE_IN(*subgroup, column, j + 1, size) {
        local NUMBER *restrict target = column_of(work, column);
        NUMBER product_factor = -conjugate(v[column]), v_factor = -conjugate(product[column] - v[column] * v_a_v);
        for (int row = j + 1; row < size; row++)
            target[row] = multiply_add(v[row], v_factor, multiply_add(product[row], product_factor, target[row]));
    }
    SUBGROUP_SYNC;
}

/* One step of forming Q, for descending `j`. The columns after `j` become those of the product of the reflectors from
 * `j` on, times the phases. This overwrites reflector `j + 1`, which has been applied already. */
INLINE void form_q_step(const Subgroup *subgroup, const Workspace *work, int j) {
    int size = work->size;
    local const NUMBER *restrict v = column_of(work, j);
    SHARE_IN(*subgroup, column, j + 1, size) {
        local NUMBER *restrict target = column_of(work, column);
        if (column == j + 1)
            for (int row = 0; row < size; row++) target[row] = row == column ? work->phases[column] : ZERO;
        NUMBER projection = -inner_product(v, target, j + 1, size);
        for (int row = j + 1; row < size; row++) target[row] = multiply_add(v[row], projection, target[row]);
    }
    SUBGROUP_SYNC;
}

/* Returns `1 / sqrt(squares)`. One Newton step after `rsqrt` makes it accurate enough to keep rotations orthogonal. */
INLINE PART refined_rsqrt(PART squares) {
    PART rough = rsqrt(squares);
    return rough + rough * (0.5f - 0.5f * squares * rough * rough);
}

/* Returns `1 / hypot(x, y)`, rescaling where the squares would underflow, or 0 if the length is negligible. */
INLINE PART inverse_length(PART x, PART y) {
    if (x * x + y * y >= TINY) return refined_rsqrt(x * x + y * y);
    PART scale = 1 / sqrt(TINY), squares = (x * scale) * (x * scale) + (y * scale) * (y * scale);
    return squares < TINY ? 0 : refined_rsqrt(squares) * scale;
}

/* One implicit QL step with Wilkinson's shift on rows `first` to `last`. The names b, f, g, p and r are those of
 * EISPACK's `imtql2`. Each work-item has a private copy of the tridiagonal matrix and rotates its own rows of the
 * eigenvectors, so no barrier is needed. */
INLINE void ql_step(const Subgroup *subgroup, const Workspace *work, PART *diagonal, PART *subdiagonal, int first,
                    int last) {
    PART gap = (diagonal[first + 1] - diagonal[first]) / (2 * subdiagonal[first]), root = sqrt(gap * gap + 1);
    PART g = diagonal[last] - diagonal[first] + subdiagonal[first] / (gap + (gap < 0 ? -root : root));
    /* Each rotation depends on the previous one, so its inputs are loaded one iteration ahead. */
    PART sine = 1, cosine = 1, p = 0, upper = diagonal[last];
    PART next_diagonal = diagonal[last - 1], next_subdiagonal = subdiagonal[last - 1];
    for (int i = last - 1; i >= first; i--) {
        PART f = sine * next_subdiagonal, b = cosine * next_subdiagonal, lower = upper - p;
        upper = next_diagonal, next_diagonal = diagonal[MAX_OF(i - 1, 0)], next_subdiagonal = subdiagonal[MAX_OF(i - 1, 0)];
        PART inverse = inverse_length(f, g);
        sine = f * inverse, cosine = inverse == 0 ? 1 : g * inverse;
        subdiagonal[i + 1] = f * sine + g * cosine;
        PART r = (upper - lower) * sine + 2 * cosine * b;
        p = sine * r, g = cosine * r - b;
        diagonal[i + 1] = lower + p;
        local NUMBER *restrict left = column_of(work, i), *restrict right = column_of(work, i + 1);
        SHARE_IN(*subgroup, row, 0, work->size) {
            NUMBER x = left[row], y = right[row];
            left[row] = x * cosine - y * sine, right[row] = x * sine + y * cosine;
        }
    }
    diagonal[first] -= p, subdiagonal[first] = g, subdiagonal[last] = 0;
}

/* Whether subdiagonal element `k` is small enough to split the matrix there. */
INLINE bool is_negligible(const PART *diagonal, const PART *subdiagonal, int k) {
    return !(fabs(subdiagonal[k]) > PART_EPSILON / 2 * (fabs(diagonal[k]) + fabs(diagonal[k + 1]) + 0x1p-10f));
}

/* Runs QL steps until the matrix is diagonal, and leaves the unsorted eigenvalues in the private array `diagonal`. */
INLINE void diagonalize(const Subgroup *subgroup, const Workspace *work, PART *diagonal) {
    int size = work->size, first = 0;
    PART subdiagonal[BLOCK_SIZE];
    for (int k = 0; k < size; k++)
        diagonal[k] = work->diagonal[k], subdiagonal[k] = k + 1 < size ? work->subdiagonal[k] : 0;
    for (int steps = 0; steps < MAX_STEPS * size && first + 1 < size; steps++) {
        if (is_negligible(diagonal, subdiagonal, first)) {
            first++;
            continue;
        }
        /* Finds the end of the unreduced block. The loop has no early exit, so its loads can overlap. */
        int last = size - 1;
        for (int k = size - 2; k > first; k--) last = is_negligible(diagonal, subdiagonal, k) ? k : last;
        ql_step(subgroup, work, diagonal, subdiagonal, first, last);
    }
}

/* Writes the eigenvalues to `values` in ascending order, and the eigenvectors as the columns of row-major `vectors`. */
KERNEL NAME(MATRIX(input), global PART *values, global NUMBER *vectors, uint size, PARAMETERS(Subgroups, subgroups)) {
    local NUMBER memory[LOCAL_ELEMENTS];
    UNPACK_PARAMETERS(Subgroups, subgroups);
    EACH_SUBGROUP(subgroup, subgroups, memory) {
        /* This layout must fit the size that `small_batch` in `mod.rs` reserves. With an odd pitch, neighbouring
         * columns begin in different banks. */
        local NUMBER *lists = subgroup.memory + (size | 1) * size;
        const Workspace work = {size, size | 1, subgroup.memory, lists, lists + size, lists + 2 * size,
                                (local PART *)(lists + 3 * size), (local PART *)(lists + 4 * size)};
        PART largest = load_scaled(&subgroup, &work, input + input_offset + (long)subgroup.batch * input_batch,
                                   input_down, input_across);
        int j = 0;
        do reduce_column(&subgroup, &work, j);
        while (++j + 1 < size);
        if (subgroup.member == 0) work.diagonal[j] = real_part(column_of(&work, j)[j]);
        SUBGROUP_SYNC;
        do form_q_step(&subgroup, &work, --j);
        while (j > 0);
        SHARE_IN(subgroup, row, 0, size) subgroup.memory[row] = from_real(row == 0);

        PART diagonal[BLOCK_SIZE];
        diagonalize(&subgroup, &work, diagonal);
        SUBGROUP_SYNC;
        /* Sorts the eigenvalues by counting: `sources[rank]` is the column whose eigenvalue has that rank. */
        local int *sources = (local int *)work.reflector;
        SHARE_IN(subgroup, column, 0, size) {
            int rank = 0;
            for (int k = 0; k < size; k++)
                rank += k < column ? diagonal[k] <= diagonal[column] : diagonal[k] < diagonal[column];
            sources[rank] = column;
        }
        SUBGROUP_SYNC;
        bool is_finite = largest < INFINITY;
        SHARE_IN(subgroup, column, 0, subgroup.is_active ? size : 0) {
            int source = min((uint)sources[column], size - 1);
            PART value = SCALED(diagonal[source], PASTE(opencl_rust_ilogb_, PART)(largest, 0));
            values[subgroup.batch * size + column] = is_finite ? value : NAN;
            for (int row = 0; row < size; row++)
                vectors[(subgroup.batch * size + row) * size + column] =
                    is_finite ? column_of(&work, source)[row] : from_real(NAN);
        }
    }
}
