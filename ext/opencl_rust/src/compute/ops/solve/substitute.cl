/* Solves `triangle * x = sides` in place, for a lower triangle of `size`. A work-group takes COLUMNS columns. With
 * `is_unit`, the diagonal counts as ones. */

KERNEL NAME(MATRIX(triangle), MATRIX(sides), uint size, ulong columns, uint is_unit, uint is_conjugate) {
    local NUMBER lower[SIDE][SIDE], diagonal[SIDE], inverse[SIDE], solved[COLUMNS][SIDE];
    ulong groups_across = (columns + COLUMNS - 1) / COLUMNS, batch = quotient(GROUP_ID, groups_across);
    ulong first = (GROUP_ID - batch * groups_across) * COLUMNS;
    uint width = LEAST(columns - first, COLUMNS);
    FIND_MATRIX(triangle, batch);
    FIND_MATRIX(sides, batch);
    SHARE(j, size) diagonal[j] = is_unit ? from_real(1) : conjugate_if(is_conjugate, AT(triangle, j, j));
    /* With no branch between them, many loads are on their way at once. */
#pragma unroll 8
    SHARE(index, size * SIDE) {
        uint j = index / SIDE, i = index % SIDE;
        lower[j][i] = conjugate_if(is_conjugate, AT(triangle, min(i, size - 1), j));
    }
    SHARE(index, width * SIDE) {
        if (index % SIDE < size) solved[index / SIDE][index % SIDE] = AT(sides, index % SIDE, first + index / SIDE);
    }
    SHARE(j, size) inverse[j] = over(from_real(1), diagonal[j]);
    /* Step j takes unknown j from the later equations. A division here would hold up every step. */
    for (uint j = 0; j + 1 < size; j++) {
        SYNC;
#if SERIAL
        for (uint column = 0; column < width; column++) {
            NUMBER known = -times(solved[column][j], inverse[j]);
            for (size_t i = j + 1; i < size; i++) solved[column][i] = multiply_add(lower[j][i], known, solved[column][i]);
        }
#else
        SHARE(index, width * SIDE) {
            uint column = index / SIDE, i = index % SIDE;
            if (i > j && i < size)
                solved[column][i] = multiply_add(lower[j][i], -times(solved[column][j], inverse[j]), solved[column][i]);
        }
#endif
    }
    SYNC;
    SHARE(index, width * SIDE) {
        uint column = index / SIDE, i = index % SIDE;
        if (i < size) AT(sides, i, first + column) = over(solved[column][i], diagonal[i]);
    }
}
