/* Forward substitution in local memory (BLAS's `trsm` for one block): overwrites `rhs` with the solution of
 * `triangle * x = rhs`, for a lower triangle of `size` rows. A work-group takes COLUMNS right-hand sides. With
 * `is_unit`, the diagonal is taken to be ones. */

KERNEL NAME(MATRIX(triangle), MATRIX(rhs), uint size, ulong columns, uint is_unit, uint is_conjugate) {
    local NUMBER lower[BLOCK_SIZE][BLOCK_SIZE], diagonal[BLOCK_SIZE], inverse[BLOCK_SIZE], solved[COLUMNS][BLOCK_SIZE];
    ulong groups_across = (columns + COLUMNS - 1) / COLUMNS, batch = fast_div(GROUP_ID, groups_across);
    ulong first = (GROUP_ID - batch * groups_across) * COLUMNS;
    uint width = MIN_OF(columns - first, COLUMNS);
    SEEK_MATRIX(triangle, batch);
    SEEK_MATRIX(rhs, batch);
    SHARE(j, size) diagonal[j] = is_unit ? from_real(1) : conjugate_if(is_conjugate, AT(triangle, j, j));
    /* With no branch between the loads, their latencies overlap. */
#pragma unroll 8
    SHARE(index, size * BLOCK_SIZE) {
        uint j = index / BLOCK_SIZE, i = index % BLOCK_SIZE;
        lower[j][i] = conjugate_if(is_conjugate, AT(triangle, min(i, size - 1), j));
    }
    SHARE(index, width * BLOCK_SIZE) {
        if (index % BLOCK_SIZE < size)
            solved[index / BLOCK_SIZE][index % BLOCK_SIZE] = AT(rhs, index % BLOCK_SIZE, first + index / BLOCK_SIZE);
    }
    SHARE(j, size) inverse[j] = divide(from_real(1), diagonal[j]);
    /* Step j eliminates unknown j from the later equations. It multiplies by a reciprocal, since a division would delay
     * every step. */
    for (uint j = 0; j + 1 < size; j++) {
        LOCAL_BARRIER;
#if IS_CPU_VARIANT
        for (uint column = 0; column < width; column++) {
            NUMBER known = -multiply(solved[column][j], inverse[j]);
            for (size_t i = j + 1; i < size; i++)
                solved[column][i] = multiply_add(lower[j][i], known, solved[column][i]);
        }
#else
        SHARE(index, width * BLOCK_SIZE) {
            uint column = index / BLOCK_SIZE, i = index % BLOCK_SIZE;
            if (i > j && i < size)
                solved[column][i] =
                    multiply_add(lower[j][i], -multiply(solved[column][j], inverse[j]), solved[column][i]);
        }
#endif
    }
    LOCAL_BARRIER;
    SHARE(index, width * BLOCK_SIZE) {
        uint column = index / BLOCK_SIZE, i = index % BLOCK_SIZE;
        if (i < size) AT(rhs, i, first + column) = divide(solved[column][i], diagonal[i]);
    }
}
