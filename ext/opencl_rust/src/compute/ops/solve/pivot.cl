/* What the kernels that factor a panel share. `pivots` has `size` indices for each matrix: the row that was swapped
 * with each row. */

/* The largest of the work-items' candidates is found in two rounds, of which the second looks at so many. */
#define FINALISTS LEAST(GROUP, GROUP > 256 ? 32 : GROUP > 64 ? 16 : 8)

/* An element of the panel, whose columns are contiguous. */
#define OWN(row, column) a[(row) + (column) * (uint)a_across]

/* The work-item that has the largest candidate among those from `first` to `end`, in steps of `step`. */
INLINE uint largest(local const PART *sizes, uint first, uint end, uint step) {
    uint best = first;
    PART best_size = sizes[first];
    UNROLL for (uint each = step; each < end; each += step) {
        PART size = sizes[first + each];
        best = size > best_size ? first + each : best;
        best_size = fmax(size, best_size);
    }
    return best;
}
