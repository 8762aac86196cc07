/* What the kernels of a matrix product share.
 *
 * `left` is `rows` by `k_length`, and `right` is `k_length` by `columns`. An operand's stride `along` is that of K,
 * and `across` is the other. Batches have two axes, the outer and the inner. A long K is cut into splits, whose
 * products go to indices of their own; `join.cl` adds those up. A job is one split of one batch. */

#define OPERAND(name)                                                                                    \
    global const STORED *restrict name, long name##_offset, long name##_outer, long name##_inner,        \
        long name##_across, long name##_along

#if GIVES_HALF
#define RESULT half
#define WRITE(pointer, index, value) vstore_half_rte(value, 0, (pointer) + (index))
#else
#define RESULT NUMBER
#define WRITE(pointer, index, value) (pointer)[index] = (value)
#endif

#define TARGET                                                                                           \
    global RESULT *out, long out_offset, long out_outer, long out_inner, long out_down, long out_across, \
        uint subtracts, ulong rows, ulong columns, ulong inners, ulong batches STAGE_INPUTS

#define PRODUCT TARGET, OPERAND(left), OPERAND(right), ulong k_length, ulong split

/* Declares where the job's matrices begin, as `a`, `b` and `c`, and its `length` of K. */
#define FIND_JOB(job)                                                                                    \
    ulong part = quotient(job, batches), batch = job - part * batches;                                   \
    long outer = quotient(batch, inners), inner = batch - outer * inners, start = part * split;          \
    ulong length = min(split, k_length - start);                                                         \
    global const STORED *a = left + left_offset + outer * left_outer + inner * left_inner + start * left_along;      \
    global const STORED *b = right + right_offset + outer * right_outer + inner * right_inner + start * right_along; \
    global RESULT *c = out + out_offset + part * batches * rows * columns + outer * out_outer + inner * out_inner

/* Declares the `top` row and `first` column of a tile, how many rows and columns follow those, and its job. */
#define FIND_TILE(tile)                                                                                  \
    ulong tiles_across = (columns + TILE_COLUMNS - 1) / TILE_COLUMNS;                                    \
    ulong tiles_down = (rows + TILE_ROWS - 1) / TILE_ROWS;                                               \
    ulong band = quotient(tile, tiles_across), job = quotient(band, tiles_down);                         \
    long top = (band - job * tiles_down) * TILE_ROWS, first = (tile - band * tiles_across) * TILE_COLUMNS; \
    int height = LEAST(rows - top, TILE_ROWS), width = LEAST(columns - first, TILE_COLUMNS);             \
    FIND_JOB(job);                                                                                       \
    a += top * left_across;                                                                              \
    b += first * right_across;                                                                           \
    c += top * out_down + first * out_across

/* What the target is to hold at an index, given the product there. Halves are never subtracted from. */
#if GIVES_HALF
#define OUTCOME(pointer, index, sum) (sum)
#else
#define OUTCOME(pointer, index, sum) (subtracts ? (pointer)[index] - (sum) : (sum))
#endif

#define DELIVER(pointer, index, sum) WRITE(pointer, index, OUTCOME(pointer, index, sum))

/* Runs the map that follows the product, if there is one: for `count` neighbours that have been written, or for a tile. */
#ifdef PASS_0
#define EPILOGUE(pointer, count) map_run_0((pointer) - out, count PASS_0)
#define TILE_EPILOGUE                                                                                    \
    SYNC_GLOBAL;                                                                                         \
    _Pragma("unroll 2") SHARE(four, height * (TILE_COLUMNS / 4)) {                                       \
        int row = four / (TILE_COLUMNS / 4), column = four % (TILE_COLUMNS / 4) * 4;                     \
        if (column < width) EPILOGUE(c + row * out_down + column, min(width - column, 4));               \
    }
#else
#define EPILOGUE(pointer, count)
#define TILE_EPILOGUE
#endif

/* Reads `count` neighbours: one, or four real ones from an index that is a multiple of four. */
INLINE void read_run(NUMBER *run, global const STORED *from, uint count) {
#if !IS_COMPLEX
    if (count == 4) {
#if IS_HALF
        float4 four = vloada_half4(0, from);
#else
        PASTE(STORED, 4) four = *(global const PASTE(STORED, 4) *)from;
#endif
        run[0] = four.x;
        run[1] = four.y;
        run[2] = four.z;
        run[3] = four.w;
        return;
    }
#endif
    run[0] = READ(from, 0);
}
