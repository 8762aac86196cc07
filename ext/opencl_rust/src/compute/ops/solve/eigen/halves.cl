/* Merges each two neighbouring blocks of `width` rows, whose eigenvectors are known: Cuppen, 1981. In the basis of those
 * vectors the merged block is `D + z z'`, where D holds their values, the poles. Its own values are the roots of
 * `1 + sum(z ** 2 / (pole - x))`, one after each pole.
 *
 * Nothing is deflated. Instead no z is smaller than LEAST_Z, and each pole lies SPACING further from the last than it
 * says. Both change the matrix by less than a rounding. A root is kept as its offset from the nearer pole, so its
 * distance from every pole has all its digits. A work-item takes one row, and each of the four steps is a launch. */

#if IS_DOUBLE
#define LEAST_Z 0x1p-90
#define SPACING 0x1p-94
#define NEGLIGIBLE 0x1p-80
#define BITS ulong
#else
#define LEAST_Z 0x1p-34f
#define SPACING 0x1p-38f
#define NEGLIGIBLE 0x1p-29f
#define BITS uint
#endif
#define PART8 PASTE(PART, 8)

/* After so many tries, a root is found by bisection. */
#define QUICK_TRIES 16

/* The lists of one merged block, in the order of its poles. */
#define BLOCK global PART *poles, global PART *z, global PART *offsets, global uint *origins, uint count
#define OWN_BLOCK poles, z, offsets, origins, count

#define GAP(to, from) ((poles[to] - poles[from]) + ((PART)(to) - (PART)(from)) * SPACING)
#define POLE_LESS_ROOT(pole, root) (GAP(pole, origins[root]) - offsets[root])

/* A block of one row has the diagonal's element for its value, less what each merge will add. */
INLINE PART torn(global const PART *diagonal, global const PART *below, uint row) {
    return diagonal[row] - below[row] - (row ? below[row - 1] : 0);
}

/* How many of the rising `values` come before `own`. */
INLINE uint rank_among(global const PART *values, uint count, PART own, bool follows_equals) {
    uint low = 0;
    for (uint high = count, middle; middle = (low + high) / 2, low < high;)
        if (follows_equals ? values[middle] <= own : values[middle] < own)
            low = middle + 1;
        else
            high = middle;
    return low;
}

INLINE PART total(PART8 a) { return ((a.s0 + a.s1) + (a.s2 + a.s3)) + ((a.s4 + a.s5) + (a.s6 + a.s7)); }

/* The secular function at `offset` from pole `origin`, its slope times that offset, and the size of its terms. */
INLINE PASTE(PART, 4) secular(BLOCK, uint origin, PART offset) {
    PART8 value = 0, slope = 0, terms = 0, index = (PART8)(0, 1, 2, 3, 4, 5, 6, 7);
    for (uint first = 0; first < count; first += 8, index += 8) {
        PART8 distance = (vload8(0, poles + first) - poles[origin]) + (index - (PART)origin) * SPACING - offset;
        PART8 own = vload8(0, z + first), inverse = index < (PART)count ? 1 / distance : (PART8)0;
        PART8 term = own * own * inverse;
        value += term, slope += term * (offset * inverse), terms += fabs(term);
    }
    return (PASTE(PART, 4))(1 + total(value), total(slope), 1 + total(terms), (PART)0);
}

/* Newton's method in the offset's reciprocal, between bounds whose bits are bisected where that fails. */
INLINE void find_root(BLOCK, uint root) {
    PART low = PART_MIN, high = 0, side = 1;
    if (root + 1 < count)
        high = GAP(root + 1, root) / 2;
    else
        for (uint k = 0; k < count; k++) high += 2 * z[k] * z[k];
    uint origin = root;
    PART size = high;
    for (uint tries = 0; tries < QUICK_TRIES + 8 * sizeof(PART); tries++) {
        PASTE(PART, 4) found = secular(OWN_BLOCK, origin, side * size);
        if (fabs(found.x) <= PART_EPSILON * found.z) break;
        if (tries == 0 && found.x < 0 && root + 1 < count) {
            origin++, side = -1;
            continue;
        }
        if (side * found.x > 0)
            high = size;
        else
            low = size;
        PART next = size * (found.y / (found.x + found.y));
        if (fabs(next - size) <= PART_EPSILON * size) break;
        if (tries >= QUICK_TRIES || !(low < next && next < high))
            next = PASTE(as_, PART)((PASTE(as_, BITS)(low) + PASTE(as_, BITS)(high)) / 2);
        if (next <= low) break;
        size = next;
    }
    origins[root] = origin, offsets[root] = side * size;
}

/* The z for which the roots as found are exact, so that the vectors are orthogonal: Gu and Eisenstat, 1994. */
INLINE PART matching_z(BLOCK, uint pole) {
    PART square = -POLE_LESS_ROOT(pole, count - 1);
    IN_ANY_ORDER for (uint root = 0; root + 1 < count; root++) {
        uint partner = root + (root >= pole);
        square *= POLE_LESS_ROOT(pole, root) / GAP(pole, partner);
    }
    return copysign(sqrt(fmax(square, PART_MIN)), z[pole]);
}

KERNEL NAME(MATRIX(all_vectors), MATRIX(all_mixing), global const PART *diagonal, global const PART *below,
            global PART *all_values, global PART *lists, global uint *places, ulong rows, uint size, uint width,
            uint step) {
    EACH_ITEM(item, rows) {
        ulong batch = quotient(item, size);
        uint row = item - batch * size, own = row & (2 * width - 1), first = row - own;
        uint count = min(2 * width, size - first);
        ulong start = item - own;
        global PART *values = all_values + start, *poles = lists + start, *z = poles + rows + SLACK;
        global PART *offsets = z + rows + SLACK, *new_z = offsets + rows + SLACK;
        global uint *origins = places + start, *sources = origins + rows;
        if (step == 0) {
            /* Sorts the poles. z is the last row of the upper vectors, and the first of the lower. */
            bool is_lower = own >= width;
            uint others = is_lower ? width : count - min(count, width), rank = own & (width - 1);
            PART pole, edge = 1;
            if (width == 1) {
                pole = torn(diagonal + batch * size, below + batch * size, row);
                PART other = others ? torn(diagonal + batch * size, below + batch * size, row ^ 1) : INFINITY;
                rank = is_lower ? other <= pole : other < pole;
            } else {
                global PART *vectors = all_vectors + all_vectors_offset + (long)batch * all_vectors_batch;
                edge = vectors[first + min(width, count) - 1 + is_lower + rank * all_vectors_across];
                pole = values[own];
                rank += rank_among(values + (is_lower ? 0 : width), others, pole, is_lower);
            }
            edge *= count > width ? sqrt(below[start + width - 1]) : 0;
            poles[rank] = pole, sources[rank] = own;
            z[rank] = fabs(edge) > LEAST_Z ? edge : LEAST_Z;
        } else if (step == 1) {
            find_root(OWN_BLOCK, own);
        } else if (step == 2) {
            new_z[own] = matching_z(OWN_BLOCK, own);
            PART offset = fabs(offsets[own]) > 4 * count * LEAST_Z * LEAST_Z ? offsets[own] : 0;
            values[own] = clamp(poles[origins[own]] + offset, poles[own], own + 1 < count ? poles[own + 1] : INFINITY);
        } else {
            /* Its vector, in the basis of the halves' vectors. Times the offset, no element is larger than its z. */
            global PART *column = all_mixing + all_mixing_offset + (long)batch * all_mixing_batch;
            column += first + own * all_mixing_across;
#define ELEMENT(pole) (new_z[pole] * (fabs(offsets[own]) / POLE_LESS_ROOT(pole, own)))
            PART squares = 0;
            IN_ANY_ORDER for (uint pole = 0; pole < count; pole++) squares += ELEMENT(pole) * ELEMENT(pole);
            PART length = sqrt(squares) * (offsets[own] > 0 ? -1 : 1);
            for (uint pole = 0; pole < count; pole++) {
                PART element = ELEMENT(pole) / length;
                column[sources[pole]] = fabs(element) > NEGLIGIBLE ? element : 0;
            }
        }
    }
}
