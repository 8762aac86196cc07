/* Unblocked Cholesky factorization (LAPACK's `potf2`) in local memory, with one work-group for each matrix. The upper
 * triangle of the block A is overwritten by U, where `A = U^H U`. If A is not positive definite, the diagonal of U gets
 * a zero or a NaN. */

typedef NUMBER Row[BLOCK_SIZE];

#if IS_CPU_VARIANT

/* Copies the upper triangle into local memory. */
INLINE void load_triangle(local Row *block, global const NUMBER *first, long down, long across, long size) {
    for (long row = 0; row < size; row++)
        for (long column = row; column < size; column++) block[row][column] = first[row * down + column * across];
}

/* The rank-1 update of step `j`: subtracts `conjugate(U[j][row]) * U[j][column]` from the trailing triangle. */
INLINE void update_rows(local Row *block, long j, long size) {
    for (long row = j + 1; row < size; row++) {
        local NUMBER *restrict target = block[row], *restrict pivot_row = block[j];
        NUMBER factor = -conjugate(pivot_row[row]);
        VECTORIZE_SHORT_LOOP for (long column = row; column < size; column++)
            target[column] = multiply_add(factor, pivot_row[column], target[column]);
    }
}

#else

INLINE void load_triangle(local Row *block, global const NUMBER *first, long down, long across, uint size) {
    SHARE(index, size * BLOCK_SIZE) {
        uint column = index / BLOCK_SIZE, row = index % BLOCK_SIZE;
        if (row <= column) block[row][column] = first[row * down + column * across];
    }
}

INLINE void update_rows(local Row *block, uint j, uint size) {
    SHARE(index, (size - j - 1) * BLOCK_SIZE) {
        uint row = j + 1 + index / BLOCK_SIZE, column = index % BLOCK_SIZE;
        if (row <= column && column < size)
            block[row][column] = multiply_add(-conjugate(block[j][row]), block[j][column], block[row][column]);
    }
}

#endif

KERNEL NAME(MATRIX(a), uint size) {
    local Row block[BLOCK_SIZE];
    SEEK_MATRIX(a, GROUP_ID);
    load_triangle(block, &AT(a, 0, 0), a_down, a_across, size);
    for (uint j = 0; j < size; j++) {
        GLOBAL_BARRIER;
        PART root = PASTE(opencl_rust_sqrt_, PART)(real_part(block[j][j]));
        SHARE(offset, size - j) {
            if (offset) block[j][j + offset] = divide_by_real(block[j][j + offset], root);
            AT(a, j, j + offset) = offset ? block[j][j + offset] : from_real(root);
        }
        LOCAL_BARRIER;
        update_rows(block, j, size);
    }
}
