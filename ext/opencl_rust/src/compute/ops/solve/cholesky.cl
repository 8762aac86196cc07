/* One work-group for each matrix turns the upper triangle of a block into U, where the block is U's conjugate
 * transpose times U. If it is not positive definite, the diagonal gets a zero or NaN. */

typedef NUMBER Line[SIDE];

#if SERIAL

INLINE void load_triangle(local Line *block, global const NUMBER *first, long down, long across, long size) {
    for (long row = 0; row < size; row++)
        for (long column = row; column < size; column++) block[row][column] = first[row * down + column * across];
}

/* Takes row `j`, times its element above each diagonal one, from the rows below. */
INLINE void update_rows(local Line *block, long j, long size) {
    for (long row = j + 1; row < size; row++) {
        local NUMBER *restrict own = block[row], *restrict above = block[j];
        NUMBER factor = -conjugate(above[row]);
        SHORT_LOOP for (long column = row; column < size; column++) own[column] = multiply_add(factor, above[column], own[column]);
    }
}

#else

INLINE void load_triangle(local Line *block, global const NUMBER *first, long down, long across, uint size) {
    SHARE(index, size * SIDE) {
        uint column = index / SIDE, row = index % SIDE;
        if (row <= column) block[row][column] = first[row * down + column * across];
    }
}

INLINE void update_rows(local Line *block, uint j, uint size) {
    SHARE(index, (size - j - 1) * SIDE) {
        uint row = j + 1 + index / SIDE, column = index % SIDE;
        if (row <= column && column < size)
            block[row][column] = multiply_add(-conjugate(block[j][row]), block[j][column], block[row][column]);
    }
}

#endif

KERNEL NAME(MATRIX(a), uint size) {
    local Line block[SIDE];
    FIND_MATRIX(a, GROUP_ID);
    load_triangle(block, &AT(a, 0, 0), a_down, a_across, size);
    for (uint j = 0; j < size; j++) {
        SYNC_GLOBAL;
        PART root = PASTE(opencl_rust_root_, PART)(real_part(block[j][j]));
        SHARE(after, size - j) {
            if (after) block[j][j + after] = over_real(block[j][j + after], root);
            AT(a, j, j + after) = after ? block[j][j + after] : from_real(root);
        }
        SYNC;
        update_rows(block, j, size);
    }
}
