
/* The matrix product for CPUs, after Goto and van de Geijn, 2008. A work-item computes whole tiles of the result.
 *
 * For each K-tile (TILE_K indices of K), it packs the left operand into contiguous strips of STRIP_ROWS rows, and the
 * right operand into one strip of STRIP_COLUMNS columns at a time, which stays in the L1 cache. BLIS calls such strips
 * micro-panels. The micro-kernel sums the product of two strips in vector registers of VECTOR_WIDTH real numbers.
 *
 * Complex numbers are packed so that a real product computes the complex one (the 1m method): the left strip has both
 * parts one after the other along K, and the right strip has a line (real, imaginary) and then a line (-imaginary,
 * real). */

#define VECTOR PASTE(PART, VECTOR_WIDTH)
#define STRIP_ROWS 6
#define STRIP_PARTS (STRIP_VECTORS * VECTOR_WIDTH)
#define STRIP_COLUMNS (STRIP_PARTS / PARTS)
#define PACKED_STEPS (TILE_K * PARTS)
#define TILE_VECTORS (TILE_COLUMNS * PARTS / VECTOR_WIDTH)

/* A work-item's scratch memory. `scratch_bytes` in `packed.rs` must match its size. */
typedef struct {
    VECTOR sums[TILE_ROWS][TILE_VECTORS];
    VECTOR right[PACKED_STEPS][STRIP_VECTORS];
    PART left[TILE_ROWS / STRIP_ROWS][PACKED_STEPS][STRIP_ROWS];
} Scratch;

/* Packs a strip of the left operand. Rows past `height` repeat the last row, and their results are never stored. */
INLINE void pack_left(global PART *restrict strip, global const STORED *restrict from, long across, long along,
                      int height, int length) {
    for (long k = 0; k < length; k++, strip += PARTS * STRIP_ROWS) {
        UNROLL for (int i = 0; i < STRIP_ROWS; i++) {
            NUMBER value = conjugate_if(LEFT_IS_CONJUGATE, READ(from, min(i, height - 1) * across + k * along));
            strip[i] = real_part(value);
#if IS_COMPLEX
            strip[STRIP_ROWS + i] = value.y;
#endif
        }
    }
}

/* Packs a strip of the right operand. Columns past `width` repeat the last column. */
INLINE void pack_right(global NUMBER *restrict strip, global const STORED *restrict from, long across, long along,
                       int width, int length) {
    for (long k = 0; k < length; k++, strip += PARTS * STRIP_COLUMNS) {
        UNROLL for (int j = 0; j < STRIP_COLUMNS; j++) {
            NUMBER value = conjugate_if(RIGHT_IS_CONJUGATE, READ(from, min(j, width - 1) * across + k * along));
            strip[j] = value;
#if IS_COMPLEX
            strip[STRIP_COLUMNS + j] = (NUMBER)(-value.y, value.x);
#endif
        }
    }
}

/* Like `pack_right`, for a real strip with contiguous rows and fewer than STRIP_COLUMNS columns. It pads with zeros. */
INLINE void pack_narrow(global NUMBER *restrict strip, global const STORED *restrict from, long along, long width,
                        int length) {
    for (long k = 0; k < length; k++, strip += STRIP_COLUMNS) {
        UNROLL for (int j = 0; j < STRIP_COLUMNS; j++) strip[j] = ZERO;
        VECTORIZE_SHORT_LOOP for (long j = 0; j < width; j++) strip[j] = READ(from, j + k * along);
    }
}

#if HAS_WINDOWS
/* Like `pack_right`, for the implicit operand of `conv2d`: the windows from `first` on, and the taps from `first_k`
 * on. */
INLINE void pack_windows(global NUMBER *restrict strip, const Windows *windows, Lines right, int first, long first_k,
                         int length) {
    global const STORED *restrict from = right.first;
    WINDOW_OFFSET offsets[STRIP_COLUMNS];
    for (int j = 0; j < STRIP_COLUMNS; j++) offsets[j] = offset_of_pixel(windows, right, first + j);
    for (long k = 0; k < length; k++, strip += STRIP_COLUMNS) {
        global const STORED *restrict tap = from + offset_of_tap(windows, right.first_k + first_k + k);
        UNROLL for (int j = 0; j < STRIP_COLUMNS; j++) strip[j] = READ(tap, offsets[j]);
    }
}
#endif

/* The micro-kernel for a real result that is at most one vector wide. It reads the left operand in place, since packing
 * would take longer than it saves. */
INLINE void multiply_rows(global VECTOR *tile, Lines left, global const VECTOR *right, int steps, bool is_first) {
#if !IS_COMPLEX
    VECTOR sums[STRIP_ROWS];
    UNROLL for (int i = 0; i < STRIP_ROWS; i++) sums[i] = 0;
    for (long k = 0; k < steps; k++, right += STRIP_VECTORS)
        UNROLL for (int i = 0; i < STRIP_ROWS; i++)
            sums[i] =
                (NUMBER)READ(left.first, min(i, left.count - 1) * left.across + k * left.along) * *right + sums[i];
    UNROLL for (int i = 0; i < STRIP_ROWS; i++) tile[i] = is_first ? sums[i] : tile[i] + sums[i];
#endif
}

/* The micro-kernel: adds the product of two packed strips to the sums in `tile`, or with `is_first` overwrites them. */
INLINE void multiply_strips(global VECTOR *tile, global const PART *left, global const VECTOR *right, int steps,
                            bool is_first) {
    VECTOR sums[STRIP_ROWS][STRIP_VECTORS];
    UNROLL for (int i = 0; i < STRIP_ROWS; i++)
        UNROLL for (int j = 0; j < STRIP_VECTORS; j++) sums[i][j] = 0;
    for (int k = 0; k < steps; k++, left += STRIP_ROWS, right += STRIP_VECTORS) {
        UNROLL for (int i = 0; i < STRIP_ROWS; i++)
            UNROLL for (int j = 0; j < STRIP_VECTORS; j++) sums[i][j] = left[i] * right[j] + sums[i][j];
    }
    UNROLL for (int i = 0; i < STRIP_ROWS; i++, tile += TILE_VECTORS)
        UNROLL for (int j = 0; j < STRIP_VECTORS; j++) tile[j] = is_first ? sums[i][j] : tile[j] + sums[i][j];
}

KERNEL NAME(PARAMETERS(Product, product), global Scratch *scratch, ulong tiles WINDOW_PARAMETERS) {
    UNPACK_PARAMETERS(Product, product);
#if HAS_WINDOWS
    const Windows windows = WINDOW_ARGUMENTS;
#endif
    global Scratch *buffers = scratch + get_global_id(0);
    global NUMBER *strip = (global NUMBER *)buffers->right;
    /* Rows of a single vector are stored contiguously. At the full pitch they would compete for the same cache sets. */
    global VECTOR *narrow_sums = (global VECTOR *)buffers->sums;
    for (ulong number = get_global_id(0); number < tiles; number += get_global_size(0)) {
        Tile tile = find_tile(&product, number, TILE_ROWS, TILE_COLUMNS);
        Lines left = tile.left, right = tile.right;
        bool is_narrow = !IS_COMPLEX && right.count <= VECTOR_WIDTH;
        for (long k = 0; k < tile.depth; k += TILE_K) {
            int depth = MIN_OF(tile.depth - k, TILE_K);
            for (int i = 0; i < left.count && !is_narrow; i += STRIP_ROWS)
                pack_left(buffers->left[i / STRIP_ROWS][0], left.first + i * left.across + k * left.along, left.across,
                          left.along, left.count - i, depth);
            for (int j = 0; j < right.count; j += STRIP_COLUMNS) {
#if HAS_WINDOWS
                pack_windows(strip, &windows, right, j, k, depth);
#else
                global const STORED *from = right.first + j * right.across + k * right.along;
                /* Constant arguments let the usual case compile to whole vector moves. */
                if (right.across == 1 && right.count - j >= STRIP_COLUMNS)
                    pack_right(strip, from, 1, right.along, STRIP_COLUMNS, depth);
                else if (right.across == 1 && !IS_COMPLEX)
                    pack_narrow(strip, from, right.along, right.count - j, depth);
                else
                    pack_right(strip, from, right.across, right.along, right.count - j, depth);
#endif
                for (int i = 0; i < left.count; i += STRIP_ROWS) {
                    Lines rows =
                        {left.first + i * left.across + k * left.along, left.across, left.along, left.count - i};
                    if (is_narrow) multiply_rows(narrow_sums + i, rows, buffers->right[0], depth, k == 0);
                    else multiply_strips(buffers->sums[i] + j * PARTS / VECTOR_WIDTH, buffers->left[i / STRIP_ROWS][0],
                                         buffers->right[0], depth * PARTS, k == 0);
                }
            }
        }
        for (int i = 0; i < left.count; i++) {
            global const NUMBER *sums = (global const NUMBER *)(is_narrow ? narrow_sums + i : buffers->sums[i]);
            global RESULT *row = tile.out + i * product.target.strides.down;
            VECTORIZE_SHORT_LOOP for (long j = 0; j < right.count; j++) store_sum(&product.target, row + j, sums[j]);
            run_epilogue(&product.target, row, right.count);
        }
    }
}
