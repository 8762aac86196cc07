/* One work-group for each matrix turns the upper triangle of a block into U, where the block is U's conjugate
 * transpose times U. If it is not positive definite, the diagonal gets a zero or NaN. */

KERNEL NAME(MATRIX(a), uint size) {
    local NUMBER block[SIDE][SIDE];
    FIND_MATRIX(a, GROUP_ID);
    SHARE(index, size * SIDE) {
        uint column = index / SIDE, row = index % SIDE;
        if (row <= column) block[row][column] = AT(a, row, column);
    }
    for (uint j = 0; j < size; j++) {
        SYNC_GLOBAL;
        PART root = PASTE(opencl_rust_root_, PART)(real_part(block[j][j]));
        SHARE(after, size - j) {
            if (after) block[j][j + after] = over_real(block[j][j + after], root);
            AT(a, j, j + after) = after ? block[j][j + after] : from_real(root);
        }
        SYNC;
        SHARE(index, (size - j - 1) * SIDE) {
            uint row = j + 1 + index / SIDE, column = index % SIDE;
            if (row <= column && column < size)
                block[row][column] = multiply_add(-conjugate(block[j][row]), block[j][column], block[row][column]);
        }
    }
}
