
/* One team for each Hermitian matrix of at most SIDE rows does what LAPACK's `heev` does: reflections make the matrix
 * tridiagonal, they are multiplied out in its place, and QL steps rotate those columns into the eigenvectors. It reads
 * only the lower triangle, at any scale. A matrix that is not finite gives NaN. */

/* Each eigenvalue takes two or three steps. */
#define MAX_STEPS 40

typedef struct {
    int size, pitch;
    local NUMBER *columns, *reflector, *product, *phases;
    /* The tridiagonal matrix, which the `phases` have made real. */
    local PART *diagonal, *below;
} Work;

INLINE local NUMBER *column_of(const Work *work, int column) { return work->columns + column * work->pitch; }

/* The sum of `conjugate(one[k]) * other[k]`, from `first` to below `end`. */
INLINE NUMBER inner_product(local const NUMBER *one, local const NUMBER *other, int first, int end) {
    NUMBER sum = ZERO;
    IN_ANY_ORDER for (long k = first; k < end; k++) sum = multiply_add(conjugate(one[k]), other[k], sum);
    return sum;
}

/* Fills both triangles, scaled so that the largest element is near 1. It gives that element's size, or infinity. */
INLINE PART load(const Team *team, const Work *work, global const NUMBER *given, long down, long across) {
    int size = work->size;
    SHARE_IN(*team, column, 0, size) {
        PART largest = 0;
        for (int row = 0; row < size; row++) {
            NUMBER value = given[MOST(row, column) * down + LEAST(row, column) * across];
            value = row == column ? from_real(real_part(value)) : conjugate_if(row < column, value);
            NUMBER nothing = value - value;
            largest = real_part(times(nothing, nothing)) == 0 ? MOST(largest, larger_part(value)) : INFINITY;
            column_of(work, column)[row] = value;
        }
        work->diagonal[column] = largest;
    }
    TEAM_SYNC;
    PART largest = 0;
    for (int k = 0; k < size; k++) largest = MOST(largest, work->diagonal[k]);
    int exponent = PASTE(opencl_rust_exponent_, PART)(largest, 0);
    SHARE_IN(*team, column, 0, size) {
        local NUMBER *own = column_of(work, column);
        for (int row = 0; row < size; row++) own[row] = largest < INFINITY ? times_power(own[row], -exponent) : ZERO;
    }
    if (team->lane == 0) work->phases[0] = from_real(1);
    TEAM_SYNC;
    return largest;
}

/* Clears column `j` below its subdiagonal by the reflection `I - v v'` from both sides, and leaves v in its place. That
 * takes `v w' + w v'` from the matrix A, where w is `A v - (v' A v / 2) v`. */
INLINE void reflect(const Team *team, const Work *work, int j) {
    int size = work->size;
    local NUMBER *own = column_of(work, j), *restrict v = work->reflector, *restrict product = work->product;
    /* The column becomes `norm * phase` and zeros. Its phase is the one with which nothing cancels. */
    NUMBER top = own[j + 1];
    PART squares = real_part(inner_product(own, own, j + 2, size)), top_size = magnitude(top);
    bool is_clear = squares < TINY;
    PART norm = is_clear ? top_size : sqrt(squares + top_size * top_size), scale = is_clear ? 0 : 1 / sqrt(norm * (norm + top_size));
    NUMBER phase = (top_size > TINY ? over_real(top, top_size) : from_real(1)) * (PART)(is_clear ? 1 : -1);
    SHARE_IN(*team, row, j + 1, size) v[row] = (row == j + 1 ? top - phase * norm : own[row]) * scale;
    if (team->lane == 0) {
        NUMBER next = times(work->phases[j], phase);
        work->phases[j + 1] = over_real(next, magnitude(next));
        work->diagonal[j] = real_part(own[j]), work->below[j] = norm;
    }
    TEAM_SYNC;
    SHARE_IN(*team, row, j + 1, size) product[row] = inner_product(column_of(work, row), v, j + 1, size), own[row] = v[row];
    TEAM_SYNC;
    PART curvature = real_part(inner_product(v, product, j + 1, size));
    SHARE_IN(*team, column, j + 1, size) {
        local NUMBER *restrict other = column_of(work, column);
        NUMBER of_product = -conjugate(v[column]), of_v = -conjugate(product[column] - v[column] * curvature);
        for (int row = j + 1; row < size; row++)
            other[row] = multiply_add(v[row], of_v, multiply_add(product[row], of_product, other[row]));
    }
    TEAM_SYNC;
}

/* The columns after `j` become those of the product of the reflections from `j` on, and column `j + 1` has been used up. */
INLINE void multiply_out(const Team *team, const Work *work, int j) {
    int size = work->size;
    local const NUMBER *restrict v = column_of(work, j);
    SHARE_IN(*team, column, j + 1, size) {
        local NUMBER *restrict own = column_of(work, column);
        if (column == j + 1)
            for (int row = 0; row < size; row++) own[row] = row == column ? work->phases[column] : ZERO;
        NUMBER amount = -inner_product(v, own, j + 1, size);
        for (int row = j + 1; row < size; row++) own[row] = multiply_add(v[row], amount, own[row]);
    }
    TEAM_SYNC;
}

/* One step of Newton's method keeps the rotations orthogonal. */
INLINE PART inverse_root(PART squares) {
    PART rough = rsqrt(squares);
    return rough + rough * (0.5f - 0.5f * squares * rough * rough);
}

/* `1 / sqrt(x * x + y * y)`, or 0 for no length. */
INLINE PART inverse_length(PART x, PART y) {
    if (x * x + y * y >= TINY) return inverse_root(x * x + y * y);
    PART scale = 1 / sqrt(TINY), squares = (x * scale) * (x * scale) + (y * scale) * (y * scale);
    return squares < TINY ? 0 : inverse_root(squares) * scale;
}

/* One implicit QL step with Wilkinson's shift on rows `first` to `last`, as in EISPACK's `imtql2`. Each work-item has
 * the tridiagonal matrix to itself, and rotates its own rows of the vectors. So none waits for another. */
INLINE void ql_step(const Team *team, const Work *work, PART *diagonal, PART *below, int first, int last) {
    PART gap = (diagonal[first + 1] - diagonal[first]) / (2 * below[first]), root = sqrt(gap * gap + 1);
    PART kept = diagonal[last] - diagonal[first] + below[first] / (gap + (gap < 0 ? -root : root));
    /* Each rotation waits for the last, so its elements are loaded a round ahead. */
    PART sine = 1, cosine = 1, taken = 0, upper = diagonal[last], next_diagonal = diagonal[last - 1], next_below = below[last - 1];
    for (int i = last - 1; i >= first; i--) {
        PART bulge = sine * next_below, rest = cosine * next_below, lower = upper - taken;
        upper = next_diagonal, next_diagonal = diagonal[MOST(i - 1, 0)], next_below = below[MOST(i - 1, 0)];
        PART inverse = inverse_length(bulge, kept);
        sine = bulge * inverse, cosine = inverse == 0 ? 1 : kept * inverse;
        below[i + 1] = bulge * sine + kept * cosine;
        PART mixed = (upper - lower) * sine + 2 * cosine * rest;
        taken = sine * mixed, kept = cosine * mixed - rest;
        diagonal[i + 1] = lower + taken;
        local NUMBER *restrict left = column_of(work, i), *restrict right = column_of(work, i + 1);
        SHARE_IN(*team, row, 0, work->size) {
            NUMBER x = left[row], y = right[row];
            left[row] = x * cosine - y * sine, right[row] = x * sine + y * cosine;
        }
    }
    diagonal[first] -= taken, below[first] = kept, below[last] = 0;
}

INLINE bool is_negligible(const PART *diagonal, const PART *below, int k) {
    return !(fabs(below[k]) > PART_EPSILON / 2 * (fabs(diagonal[k]) + fabs(diagonal[k + 1]) + 0x1p-10f));
}

INLINE void diagonalize(const Team *team, const Work *work, PART *diagonal) {
    int size = work->size, first = 0;
    PART below[SIDE];
    for (int k = 0; k < size; k++) diagonal[k] = work->diagonal[k], below[k] = k + 1 < size ? work->below[k] : 0;
    for (int steps = 0; steps < MAX_STEPS * size && first + 1 < size; steps++) {
        if (is_negligible(diagonal, below, first)) {
            first++;
            continue;
        }
        /* With no way out of this loop, its loads need not wait for each other. */
        int last = size - 1;
        for (int k = size - 2; k > first; k--) last = is_negligible(diagonal, below, k) ? k : last;
        ql_step(team, work, diagonal, below, first, last);
    }
}

/* The `values` are in rising order, and each has a column of the `vectors`, whose rows are contiguous. */
KERNEL NAME(MATRIX(given), global PART *values, global NUMBER *vectors, uint size, PARAMETERS(Teams, teams)) {
    local NUMBER room[ROOM];
    RECEIVE(Teams, teams);
    EACH_TEAM(team, teams, room) {
        /* As `load` in `mod.rs` has it. With an odd pitch, neighbouring columns begin in different banks. */
        local NUMBER *lists = team.room + (size | 1) * size;
        const Work work = {size, size | 1, team.room, lists, lists + size, lists + 2 * size, (local PART *)(lists + 3 * size),
                           (local PART *)(lists + 4 * size)};
        PART largest = load(&team, &work, given + given_offset + (long)team.number * given_batch, given_down, given_across);
        int j = 0;
        do reflect(&team, &work, j);
        while (++j + 1 < size);
        if (team.lane == 0) work.diagonal[j] = real_part(column_of(&work, j)[j]);
        TEAM_SYNC;
        do multiply_out(&team, &work, --j);
        while (j > 0);
        SHARE_IN(team, row, 0, size) team.room[row] = from_real(row == 0);

        PART diagonal[SIDE];
        diagonalize(&team, &work, diagonal);
        TEAM_SYNC;
        /* Each column's source is the one whose value has its rank. */
        local int *sources = (local int *)work.reflector;
        SHARE_IN(team, column, 0, size) {
            int rank = 0;
            for (int k = 0; k < size; k++) rank += k < column ? diagonal[k] <= diagonal[column] : diagonal[k] < diagonal[column];
            sources[rank] = column;
        }
        TEAM_SYNC;
        bool is_finite = largest < INFINITY;
        SHARE_IN(team, column, 0, team.exists ? size : 0) {
            int source = min((uint)sources[column], size - 1);
            PART value = SCALED(diagonal[source], PASTE(opencl_rust_exponent_, PART)(largest, 0));
            values[team.number * size + column] = is_finite ? value : NAN;
            for (int row = 0; row < size; row++)
                vectors[(team.number * size + row) * size + column] = is_finite ? column_of(&work, source)[row] : from_real(NAN);
        }
    }
}
