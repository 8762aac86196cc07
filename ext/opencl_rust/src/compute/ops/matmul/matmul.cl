
/* What the kernels of a matrix product share: their parameters, finding a tile, and storing results.
 *
 * `left` is `rows` by `depth`, and `right` is `depth` by `columns`. The depth is BLAS's K. The batch has two axes, the
 * outer and the inner. A long K is cut into splits, whose partial products go to separate matrices that `sum_splits.cl`
 * adds up. A job is one split of one matrix of the batch. */

#if GIVES_HALF
#define RESULT half
#else
#define RESULT NUMBER
#endif

/* The epilogue is an elementwise map that is fused after the product. It comes as stage 0 of the program. */
#ifdef STAGE_INPUTS_0
#define HAS_EPILOGUE 1
#else
#define HAS_EPILOGUE 0
#define STAGE_INPUTS_0 0
typedef int Inputs_0;
#endif

/* HAS_WINDOWS is set for `conv2d`, whose right operand is implicit. `windows.cl` then defines WINDOW_PARAMETERS. */
#ifndef HAS_WINDOWS
#define HAS_WINDOWS 0
#define WINDOW_PARAMETERS
#endif

/* The result matrices, and the inputs of the epilogue. */
typedef struct {
    global RESULT *buffer;
    long offset;
    Strides strides;
    ProductShape shape;
    Inputs_0 epilogue;
} Target;

#define TARGET_PARAMETERS \
    global RESULT *out, long out_offset, Strides_PARAMETERS(out), ProductShape_PARAMETERS(shape) STAGE_PARAMETERS
#define TARGET_ARGUMENTS {out, out_offset, {Strides_ARGUMENTS(out)}, {ProductShape_ARGUMENTS(shape)}, STAGE_INPUTS_0}

/* The matrices of one operand. The right operand comes transposed, so that K runs along the rows of both. */
typedef struct {
    global const STORED *first;
    Strides strides;
} OperandMatrices;

typedef struct {
    Target target;
    OperandMatrices left, right;
    /* The length of K, and the length of one split. */
    ulong depth, split;
} Product;

#define OPERAND_PARAMETERS(operand) \
    global const STORED *restrict operand, long operand##_offset, Strides_PARAMETERS(operand)
#define OPERAND_ARGUMENTS(operand) {operand + operand##_offset, {Strides_ARGUMENTS(operand)}}
#define Product_PARAMETERS(unused) \
    TARGET_PARAMETERS, OPERAND_PARAMETERS(left), OPERAND_PARAMETERS(right), ulong depth, ulong split
#define Product_ARGUMENTS(unused) TARGET_ARGUMENTS, OPERAND_ARGUMENTS(left), OPERAND_ARGUMENTS(right), depth, split

/* The lines of one operand that a tile needs: rows of the left operand, or columns of the right one. */
typedef struct {
    global const STORED *first;
    /* The strides from line to line, and along K. */
    long across, along;
    int count;
    /* The index of the first line in its operand, and the first index of K. */
    long first_line, first_k;
} Lines;

/* A block of one job's results: the operands' lines, the length of K in this split, and the first result. */
typedef struct {
    Lines left, right;
    ulong depth;
    global RESULT *out;
} Tile;

INLINE long batch_start(Strides strides, long outer, long inner) {
    return outer * strides.outer + inner * strides.inner;
}

INLINE Lines find_lines(OperandMatrices operand, long outer, long inner, long first, long k, int count) {
    long start = batch_start(operand.strides, outer, inner) + first * operand.strides.down + k * operand.strides.across;
    return (Lines){operand.first + start, operand.strides.down, operand.strides.across, count, first, k};
}

/* Returns tile `number`. Tiles of at most `height` by `width` are numbered row by row, and then job by job. */
INLINE Tile find_tile(const Product *product, ulong number, uint height, uint width) {
    const Target *target = &product->target;
    ProductShape shape = target->shape;
    ulong tiles_across = (shape.columns + width - 1) / width, tiles_down = (shape.rows + height - 1) / height;
    ulong band = fast_div(number, tiles_across), job = fast_div(band, tiles_down);
    ulong split = fast_div(job, shape.batches), batch = job - split * shape.batches;
    long outer = fast_div(batch, shape.inners), inner = batch - outer * shape.inners, k = split * product->split;
    long top = (band - job * tiles_down) * height, left = (number - band * tiles_across) * width;
    long start = target->offset + split * shape.batches * shape.rows * shape.columns;
    start += batch_start(target->strides, outer, inner) + top * target->strides.down + left * target->strides.across;
    return (Tile){
        find_lines(product->left, outer, inner, top, k, MIN_OF(shape.rows - top, height)),
        find_lines(product->right, outer, inner, left, k, MIN_OF(shape.columns - left, width)),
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

/* Returns the value to store at `place` for the product `sum`. A result of halves is never subtracted from. */
INLINE NUMBER final_value(const Target *target, global const RESULT *place, NUMBER sum) {
#if GIVES_HALF
    return sum;
#else
    return target->shape.subtracts ? *place - sum : sum;
#endif
}

INLINE void store_sum(const Target *target, global RESULT *to, NUMBER sum) {
    write_result(to, final_value(target, to, sum));
}

/* Runs the epilogue on `count` consecutive results, which must have been stored. */
INLINE void run_epilogue(const Target *target, global RESULT *first, ulong count) {
#if HAS_EPILOGUE
    map_run_0(&target->epilogue, first - target->buffer, count);
#endif
}

/* Runs the epilogue on a whole tile of at most `width` columns. All work-items of the work-group must call it. */
INLINE void run_tile_epilogue(const Target *target, const Tile *tile, uint width) {
#if HAS_EPILOGUE
    GLOBAL_BARRIER;
#pragma unroll 2
    SHARE(four, tile->left.count * (width / 4)) {
        int row = four / (width / 4), column = four % (width / 4) * 4, count = min(tile->right.count - column, 4);
        if (count > 0) run_epilogue(target, tile->out + row * target->strides.down + column, count);
    }
#endif
}

/* Reads a run of `count` consecutive elements: one, or four real ones from an address aligned for a vector of four. */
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
