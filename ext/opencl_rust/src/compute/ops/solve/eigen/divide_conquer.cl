/* One level of Cuppen's divide and conquer (1981) for a symmetric tridiagonal matrix: the merge of LAPACK's `laed1`.
 *
 * The kernel merges each pair of neighbouring blocks of `width` rows, whose eigenvectors are known. In the basis of
 * those eigenvectors the merged block is `D + z z^T`. The diagonal D holds the eigenvalues of both blocks, called the
 * poles. The merged eigenvalues are the roots of the secular equation `1 + sum(z^2 / (pole - x)) = 0`, one after each
 * pole.
 *
 * Unlike in LAPACK, nothing is deflated. Instead, each z is at least MIN_Z in magnitude, and SPACING is added to the
 * gap between each two neighbouring poles. Both change the matrix by less than a rounding error. A root is stored as an
 * offset from the nearer pole (its origin), so that its distance from every pole has full relative accuracy.
 *
 * A work-item takes one row. Each `step` is a separate launch:
 *
 *   0  sorts the poles and gathers z
 *   1  finds the roots
 *   2  recomputes z from the roots, and writes the eigenvalues
 *   3  writes the eigenvectors of `D + z z^T` to `all_updates` */

#if IS_DOUBLE
#define MIN_Z 0x1p-90
#define SPACING 0x1p-94
#define NEGLIGIBLE 0x1p-80
#define BITS ulong
#else
#define MIN_Z 0x1p-34f
#define SPACING 0x1p-38f
#define NEGLIGIBLE 0x1p-29f
#define BITS uint
#endif
#define PART8 PASTE(PART, 8)

/* After this many iterations, the search for a root only bisects. */
#define MAX_NEWTON_STEPS 16

/* The lists of one merged block of `count` rows, sorted by pole. Root k is `poles[origins[k]] + offsets[k]`. */
#define MERGE_PARAMETERS global PART *poles, global PART *z, global PART *offsets, global uint *origins, uint count
#define MERGE_ARGUMENTS poles, z, offsets, origins, count

/* The difference of two poles, with SPACING added for each index between them. */
#define GAP(to, from) ((poles[to] - poles[from]) + ((PART)(to) - (PART)(from)) * SPACING)
#define POLE_MINUS_ROOT(pole, root) (GAP(pole, origins[root]) - offsets[root])

/* The eigenvalue of a block of one row: the diagonal element, minus what the rank-1 updates of the merges add back. */
INLINE PART torn_diagonal(global const PART *diagonal, global const PART *subdiagonal, uint row) {
    return diagonal[row] - subdiagonal[row] - (row ? subdiagonal[row - 1] : 0);
}

/* Binary search: the number of sorted `values` that are less than `value`, or with `follows_equals` not greater. */
INLINE uint rank_among(global const PART *values, uint count, PART value, bool follows_equals) {
    uint low = 0;
    for (uint high = count, middle; middle = (low + high) / 2, low < high;)
        if (follows_equals ? values[middle] <= value : values[middle] < value)
            low = middle + 1;
        else
            high = middle;
    return low;
}

INLINE PART horizontal_sum(PART8 a) { return ((a.s0 + a.s1) + (a.s2 + a.s3)) + ((a.s4 + a.s5) + (a.s6 + a.s7)); }

/* Evaluates the secular function at `offset` from pole `origin`. Returns the value in x, the derivative times `offset`
 * in y, and in z the sum of the terms' magnitudes, which bounds the rounding error. */
INLINE PASTE(PART, 4) secular(MERGE_PARAMETERS, uint origin, PART offset) {
    PART8 value = 0, slope = 0, magnitudes = 0, index = (PART8)(0, 1, 2, 3, 4, 5, 6, 7);
    for (uint first = 0; first < count; first += 8, index += 8) {
        PART8 distance = (vload8(0, poles + first) - poles[origin]) + (index - (PART)origin) * SPACING - offset;
        PART8 z8 = vload8(0, z + first), inverse = index < (PART)count ? 1 / distance : (PART8)0;
        PART8 term = z8 * z8 * inverse;
        value += term, slope += term * (offset * inverse), magnitudes += fabs(term);
    }
    return (PASTE(PART, 4))(1 + horizontal_sum(value), horizontal_sum(slope), 1 + horizontal_sum(magnitudes), (PART)0);
}

/* Solves the secular equation for one root (the job of LAPACK's `laed4`), and writes its origin and offset. It uses
 * Newton's method on the reciprocal of the offset. Where a step leaves the bracket from `low` to `high`, it bisects the
 * bit patterns of the two bounds instead. */
INLINE void find_root(MERGE_PARAMETERS, uint root) {
    PART low = PART_MIN, high = 0, sign = 1;
    if (root + 1 < count)
        high = GAP(root + 1, root) / 2;
    else
        for (uint k = 0; k < count; k++) high += 2 * z[k] * z[k];
    uint origin = root;
    PART distance = high;
    for (uint iteration = 0; iteration < MAX_NEWTON_STEPS + 8 * sizeof(PART); iteration++) {
        PASTE(PART, 4) f = secular(MERGE_ARGUMENTS, origin, sign * distance);
        if (fabs(f.x) <= PART_EPSILON * f.z) break;
        /* The first guess is the midpoint of two poles. If the root lies beyond it, the upper pole is nearer. */
        if (iteration == 0 && f.x < 0 && root + 1 < count) {
            origin++, sign = -1;
            continue;
        }
        if (sign * f.x > 0)
            high = distance;
        else
            low = distance;
        PART next = distance * (f.y / (f.x + f.y));
        if (fabs(next - distance) <= PART_EPSILON * distance) break;
        if (iteration >= MAX_NEWTON_STEPS || !(low < next && next < high))
            next = PASTE(as_, PART)((PASTE(as_, BITS)(low) + PASTE(as_, BITS)(high)) / 2);
        if (next <= low) break;
        distance = next;
    }
    origins[root] = origin, offsets[root] = sign * distance;
}

/* Returns the element of z for which the computed roots are the exact eigenvalues. Eigenvectors made from this z are
 * orthogonal to working precision (Gu and Eisenstat, 1994). */
INLINE PART recomputed_z(MERGE_PARAMETERS, uint pole) {
    PART square = -POLE_MINUS_ROOT(pole, count - 1);
    IN_ANY_ORDER for (uint root = 0; root + 1 < count; root++) {
        uint partner = root + (root >= pole);
        square *= POLE_MINUS_ROOT(pole, root) / GAP(pole, partner);
    }
    return copysign(sqrt(fmax(square, PART_MIN)), z[pole]);
}

KERNEL NAME(MATRIX(all_vectors), MATRIX(all_updates), global const PART *diagonal, global const PART *subdiagonal,
            global PART *all_values, global PART *lists, global uint *indices, ulong rows, uint size, uint width,
            uint step) {
    EACH_ITEM(item, rows) {
        ulong batch = fast_div(item, size);
        uint row = item - batch * size, i = row & (2 * width - 1), first = row - i;
        uint count = min(2 * width, size - first);
        ulong start = item - i;
        global PART *values = all_values + start, *poles = lists + start, *z = poles + rows + LIST_PADDING;
        global PART *offsets = z + rows + LIST_PADDING, *new_z = offsets + rows + LIST_PADDING;
        global uint *origins = indices + start, *sources = origins + rows;
        if (step == 0) {
            /* Merges the sorted poles of both blocks. z is the last row of the upper block's eigenvectors and the first
             * row of the lower block's, times the square root of the subdiagonal element between them. */
            bool is_lower = i >= width;
            uint sibling_rows = is_lower ? width : count - min(count, width), rank = i & (width - 1);
            PART pole, edge = 1;
            if (width == 1) {
                pole = torn_diagonal(diagonal + batch * size, subdiagonal + batch * size, row);
                PART other = sibling_rows
                    ? torn_diagonal(diagonal + batch * size, subdiagonal + batch * size, row ^ 1) : INFINITY;
                rank = is_lower ? other <= pole : other < pole;
            } else {
                global PART *vectors = all_vectors + all_vectors_offset + (long)batch * all_vectors_batch;
                edge = vectors[first + min(width, count) - 1 + is_lower + rank * all_vectors_across];
                pole = values[i];
                rank += rank_among(values + (is_lower ? 0 : width), sibling_rows, pole, is_lower);
            }
            edge *= count > width ? sqrt(subdiagonal[start + width - 1]) : 0;
            poles[rank] = pole, sources[rank] = i;
            z[rank] = fabs(edge) > MIN_Z ? edge : MIN_Z;
        } else if (step == 1) {
            find_root(MERGE_ARGUMENTS, i);
        } else if (step == 2) {
            new_z[i] = recomputed_z(MERGE_ARGUMENTS, i);
            PART offset = fabs(offsets[i]) > 4 * count * MIN_Z * MIN_Z ? offsets[i] : 0;
            values[i] = clamp(poles[origins[i]] + offset, poles[i], i + 1 < count ? poles[i + 1] : INFINITY);
        } else {
            /* The eigenvector of root `i`, in the basis of the two blocks' eigenvectors. Scaling by the root's offset
             * keeps every element no larger than its z. */
            global PART *column = all_updates + all_updates_offset + (long)batch * all_updates_batch;
            column += first + i * all_updates_across;
#define ELEMENT(pole) (new_z[pole] * (fabs(offsets[i]) / POLE_MINUS_ROOT(pole, i)))
            PART squares = 0;
            IN_ANY_ORDER for (uint pole = 0; pole < count; pole++) squares += ELEMENT(pole) * ELEMENT(pole);
            PART length = sqrt(squares) * (offsets[i] > 0 ? -1 : 1);
            for (uint pole = 0; pole < count; pole++) {
                PART element = ELEMENT(pole) / length;
                column[sources[pole]] = fabs(element) > NEGLIGIBLE ? element : 0;
            }
        }
    }
}
