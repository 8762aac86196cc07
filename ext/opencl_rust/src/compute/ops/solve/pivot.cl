/* What the kernels that factor an LU panel share. Their `pivots` has `size` indices for each matrix: row i was swapped
 * with row `pivots[i]`, as in LAPACK's `ipiv` but counted from 0. */

/* The pivot search reduces the work-items' candidates in two rounds. FINALISTS candidates reach the second round. */
#define FINALISTS MIN_OF(GROUP_SIZE, GROUP_SIZE > 256 ? 32 : GROUP_SIZE > 64 ? 16 : 8)

/* An element of the column-major panel that the kernel's parameter `a` points to. */
#define PANEL_AT(row, column) a[(row) + (column) * (uint)a_across]

/* Returns the index of the largest of `magnitudes[first + k]`, for k from 0 to below `end` in steps of `step`. */
INLINE uint argmax(local const PART *magnitudes, uint first, uint end, uint step) {
    uint best = first;
    PART best_magnitude = magnitudes[first];
    UNROLL for (uint each = step; each < end; each += step) {
        PART candidate = magnitudes[first + each];
        best = candidate > best_magnitude ? first + each : best;
        best_magnitude = fmax(candidate, best_magnitude);
    }
    return best;
}
