
/* What the kernels of a matrix product share.
 *
 * `left` is `rows` by `depth`, and `right` is `depth` by `columns`. The depth is BLAS's K. Batches have two axes, the
 * outer and the inner. A long K is cut into splits, whose products go to indices of their own; `join.cl` adds those up.
 * A job is one split of one batch. */

#if GIVES_HALF
#define RESULT half
#else
#define RESULT NUMBER
#endif

/* A stage, if there is one, is the map that follows the product. */
#ifdef STAGE_INPUTS_0
#define HAS_EPILOGUE 1
#else
#define HAS_EPILOGUE 0
#define STAGE_INPUTS_0 0
typedef int Inputs_0;
#endif

/* `windows.cl` adds parameters, if the right side is made of windows. */
#ifndef HAS_WINDOWS
#define HAS_WINDOWS 0
#define WINDOW_PARAMETERS
#endif

/* The matrices that are written. */
typedef struct {
    global RESULT *buffer;
    long offset;
    Strides strides;
    Shape shape;
    Inputs_0 epilogue;
} Target;

#define TARGET_PARAMETERS \
    global RESULT *out, long out_offset, Strides_PARAMETERS(out), Shape_PARAMETERS(shape) STAGE_PARAMETERS
#define TARGET_ARGUMENTS {out, out_offset, {Strides_ARGUMENTS(out)}, {Shape_ARGUMENTS(shape)}, STAGE_INPUTS_0}

/* The matrices of one side. The right side comes transposed, so that K runs along the rows of both. */
typedef struct {
    global const STORED *first;
    Strides strides;
} Side;

typedef struct {
    Target target;
    Side left, right;
    /* The whole of K, and that of a split. */
    ulong depth, split;
} Product;

#define SIDE_PARAMETERS(side) global const STORED *restrict side, long side##_offset, Strides_PARAMETERS(side)
#define SIDE_ARGUMENTS(side) {side + side##_offset, {Strides_ARGUMENTS(side)}}
#define Product_PARAMETERS(unused) TARGET_PARAMETERS, SIDE_PARAMETERS(left), SIDE_PARAMETERS(right), ulong depth, ulong split
#define Product_ARGUMENTS(unused) TARGET_ARGUMENTS, SIDE_ARGUMENTS(left), SIDE_ARGUMENTS(right), depth, split

/* Some lines of one side: rows of the left, or columns of the right. */
typedef struct {
    global const STORED *first;
    /* The strides from line to line, and along K. */
    long across, along;
    int count;
    /* The index of the first line in its side, and that of the first step of K. */
    long first_line, first_k;
} Lines;

/* A block of one job's results, and the lines that they come from. */
typedef struct {
    Lines left, right;
    ulong depth;
    global RESULT *out;
} Tile;

INLINE long batch_start(Strides strides, long outer, long inner) { return outer * strides.outer + inner * strides.inner; }

INLINE Lines find_lines(Side side, long outer, long inner, long first, long k, int count) {
    long start = batch_start(side.strides, outer, inner) + first * side.strides.down + k * side.strides.across;
    return (Lines){side.first + start, side.strides.down, side.strides.across, count, first, k};
}

/* Tiles of at most `height` by `width` are counted row by row, and then job by job. */
INLINE Tile find_tile(const Product *product, ulong number, uint height, uint width) {
    const Target *target = &product->target;
    Shape shape = target->shape;
    ulong tiles_across = (shape.columns + width - 1) / width, tiles_down = (shape.rows + height - 1) / height;
    ulong band = quotient(number, tiles_across), job = quotient(band, tiles_down);
    ulong split = quotient(job, shape.batches), batch = job - split * shape.batches;
    long outer = quotient(batch, shape.inners), inner = batch - outer * shape.inners, k = split * product->split;
    long top = (band - job * tiles_down) * height, left = (number - band * tiles_across) * width;
    long start = target->offset + split * shape.batches * shape.rows * shape.columns;
    start += batch_start(target->strides, outer, inner) + top * target->strides.down + left * target->strides.across;
    return (Tile){
        find_lines(product->left, outer, inner, top, k, LEAST(shape.rows - top, height)),
        find_lines(product->right, outer, inner, left, k, LEAST(shape.columns - left, width)),
        min(product->split, product->depth - k),
        target->buffer + start,
    };
}

INLINE void write_result(global RESULT *to, NUMBER value) {
#if GIVES_HALF
    opencl_rust_store_half(value, to);
#else
    *to = value;
#endif
}

/* What the target is to hold at `place`, given the product there. Halves are never subtracted from. */
INLINE NUMBER outcome(const Target *target, global const RESULT *place, NUMBER sum) {
#if GIVES_HALF
    return sum;
#else
    return target->shape.subtracts ? *place - sum : sum;
#endif
}

INLINE void store_sum(const Target *target, global RESULT *to, NUMBER sum) { write_result(to, outcome(target, to, sum)); }

/* Runs the map that follows the product for `count` neighbours that have been written. */
INLINE void run_epilogue(const Target *target, global RESULT *first, ulong count) {
#if HAS_EPILOGUE
    map_run_0(&target->epilogue, first - target->buffer, count);
#endif
}

/* The work-group runs that map for a whole tile, whose rows have room for `width` results. */
INLINE void run_tile_epilogue(const Target *target, const Tile *tile, uint width) {
#if HAS_EPILOGUE
    SYNC_GLOBAL;
#pragma unroll 2
    SHARE(four, tile->left.count * (width / 4)) {
        int row = four / (width / 4), column = four % (width / 4) * 4, count = min(tile->right.count - column, 4);
        if (count > 0) run_epilogue(target, tile->out + row * target->strides.down + column, count);
    }
#endif
}

/* Reads `count` neighbours: one, or four real ones from an index that is a multiple of four. */
INLINE void read_run(NUMBER *run, global const STORED *from, uint count) {
#if !IS_COMPLEX
    if (count == 4) {
#if IS_HALF
        float4 four = opencl_rust_load_halves(from);
#else
        PASTE(STORED, 4) four = *(global const PASTE(STORED, 4) *)from;
#endif
        run[0] = four.x, run[1] = four.y, run[2] = four.z, run[3] = four.w;
        return;
    }
#endif
    run[0] = READ(from, 0);
}
