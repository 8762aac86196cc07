/* What the kernels of a matrix product share.
 *
 * `left` is `rows` by `depth`, and `right` is `depth` by `columns`. An operand's stride `along` is that of the depth,
 * and `across` is the other. Batches have two axes, the outer and the inner. A long depth is cut into shares, whose
 * products go to places of their own; `product_join.cl` adds those up. A job is one share of one batch. */

#define OPERAND(name)                                                                                    \
    global const STORED *restrict name, long name##_offset, long name##_outer, long name##_inner,        \
        long name##_across, long name##_along

#if GIVES_HALF
#define RESULT half
#define WRITE(pointer, place, value) vstore_half_rte(value, 0, (pointer) + (place))
#else
#define RESULT NUMBER
#define WRITE(pointer, place, value) (pointer)[place] = (value)
#endif

#define TARGET                                                                                           \
    global RESULT *out, long out_offset, long out_outer, long out_inner, long out_down, long out_across, \
        uint subtracts, ulong rows, ulong columns, ulong inners, ulong batches

#define PRODUCT TARGET, OPERAND(left), OPERAND(right), ulong depth, ulong share

/* Declares where the job's matrices begin, as `a`, `b` and `c`, and its `length` of the depth. */
#define FIND_JOB(job)                                                                                    \
    ulong part = quotient(job, batches), batch = job - part * batches;                                   \
    long outer = quotient(batch, inners), inner = batch - outer * inners, start = part * share;          \
    ulong length = min(share, depth - start);                                                            \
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

/* What the target is to hold at a place, given the product there. Halves are never subtracted from. */
#if GIVES_HALF
#define OUTCOME(pointer, place, sum) (sum)
#else
#define OUTCOME(pointer, place, sum) (subtracts ? (pointer)[place] - (sum) : (sum))
#endif

#define DELIVER(pointer, place, sum) WRITE(pointer, place, OUTCOME(pointer, place, sum))

/* Reads `count` neighbours: one, or four real ones from a place that is a multiple of four. */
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
