
/* The product for CPUs, after Goto and van de Geijn, 2008. A work-item computes whole tiles. It packs a K-tile of the
 * left operand into strips of STRIP_ROWS, and one strip of the right at a time, which stays in the nearest cache. The
 * product of two strips is summed in vector registers of LANES parts.
 *
 * Complex numbers are packed so that a real product gives theirs: the left has both parts side by side along
 * K, and the right has a line (real, imaginary) and then a line (-imaginary, real). */

#define VECTOR PASTE(PART, LANES)
#define STRIP_ROWS 6
#define STRIP_PARTS (STRIP_VECTORS * LANES)
#define STRIP_COLUMNS (STRIP_PARTS / PARTS)
#define PACKED_STEPS (TILE_K * PARTS)
#define TILE_VECTORS (TILE_COLUMNS * PARTS / LANES)

/* A work-item's scratch memory. `ops/matmul/packed.rs` knows its size. */
typedef struct {
    VECTOR sums[TILE_ROWS][TILE_VECTORS];
    VECTOR right[PACKED_STEPS][STRIP_VECTORS];
    PART left[TILE_ROWS / STRIP_ROWS][PACKED_STEPS][STRIP_ROWS];
} Scratch;

/* Past the edge, the last row is packed again. Nothing is kept of what comes of that. */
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

/* The same for a real strip that is narrower, and whose columns are neighbours. The rest of each line is 0. */
INLINE void pack_narrow(global NUMBER *restrict strip, global const STORED *restrict from, long along, long width, int length) {
    for (long k = 0; k < length; k++, strip += STRIP_COLUMNS) {
        UNROLL for (int j = 0; j < STRIP_COLUMNS; j++) strip[j] = ZERO;
        SHORT_LOOP for (long j = 0; j < width; j++) strip[j] = READ(from, j + k * along);
    }
}

#if HAS_WINDOWS
/* The same for the windows from `first` on, and the taps from `first_k` on. */
INLINE void pack_windows(global NUMBER *restrict strip, const Windows *windows, Lines right, int first, long first_k, int length) {
    global const STORED *restrict from = right.first;
    WINDOW_PLACE places[STRIP_COLUMNS];
    for (int j = 0; j < STRIP_COLUMNS; j++) places[j] = place_of_pixel(windows, right, first + j);
    for (long k = 0; k < length; k++, strip += STRIP_COLUMNS) {
        global const STORED *restrict tap = from + place_of_tap(windows, right.first_k + first_k + k);
        UNROLL for (int j = 0; j < STRIP_COLUMNS; j++) strip[j] = READ(tap, places[j]);
    }
}
#endif

/* `multiply_strips` for real rows where they lie, and one vector of the right strip. Packing those would take longer. */
INLINE void multiply_rows(global VECTOR *tile, Lines left, global const VECTOR *right, int lines, bool is_first) {
#if !IS_COMPLEX
    VECTOR sums[STRIP_ROWS];
    UNROLL for (int i = 0; i < STRIP_ROWS; i++) sums[i] = 0;
    for (long k = 0; k < lines; k++, right += STRIP_VECTORS)
        UNROLL for (int i = 0; i < STRIP_ROWS; i++)
            sums[i] = (NUMBER)READ(left.first, min(i, left.count - 1) * left.across + k * left.along) * *right + sums[i];
    UNROLL for (int i = 0; i < STRIP_ROWS; i++) tile[i] = is_first ? sums[i] : tile[i] + sums[i];
#endif
}

INLINE void multiply_strips(global VECTOR *tile, global const PART *left, global const VECTOR *right, int lines,
                            bool is_first) {
    VECTOR sums[STRIP_ROWS][STRIP_VECTORS];
    UNROLL for (int i = 0; i < STRIP_ROWS; i++)
        UNROLL for (int j = 0; j < STRIP_VECTORS; j++) sums[i][j] = 0;
    for (int k = 0; k < lines; k++, left += STRIP_ROWS, right += STRIP_VECTORS) {
        UNROLL for (int i = 0; i < STRIP_ROWS; i++)
            UNROLL for (int j = 0; j < STRIP_VECTORS; j++) sums[i][j] = left[i] * right[j] + sums[i][j];
    }
    UNROLL for (int i = 0; i < STRIP_ROWS; i++, tile += TILE_VECTORS)
        UNROLL for (int j = 0; j < STRIP_VECTORS; j++) tile[j] = is_first ? sums[i][j] : tile[j] + sums[i][j];
}

KERNEL NAME(PARAMETERS(Product, product), global Scratch *scratch, ulong tiles WINDOW_PARAMETERS) {
    RECEIVE(Product, product);
#if HAS_WINDOWS
    const Windows windows = WINDOW_ARGUMENTS;
#endif
    global Scratch *own = scratch + get_global_id(0);
    global NUMBER *strip = (global NUMBER *)own->right;
    /* Rows of one vector lie side by side, or they would all want the same lines of a cache. */
    global VECTOR *narrow_sums = (global VECTOR *)own->sums;
    for (ulong number = get_global_id(0); number < tiles; number += get_global_size(0)) {
        Tile tile = find_tile(&product, number, TILE_ROWS, TILE_COLUMNS);
        Lines left = tile.left, right = tile.right;
        bool is_narrow = !IS_COMPLEX && right.count <= LANES;
        for (long k = 0; k < tile.depth; k += TILE_K) {
            int depth = LEAST(tile.depth - k, TILE_K);
            for (int i = 0; i < left.count && !is_narrow; i += STRIP_ROWS)
                pack_left(own->left[i / STRIP_ROWS][0], left.first + i * left.across + k * left.along, left.across,
                          left.along, left.count - i, depth);
            for (int j = 0; j < right.count; j += STRIP_COLUMNS) {
#if HAS_WINDOWS
                pack_windows(strip, &windows, right, j, k, depth);
#else
                global const STORED *from = right.first + j * right.across + k * right.along;
                /* With constants, the usual case compiles to moves of whole vectors. */
                if (right.across == 1 && right.count - j >= STRIP_COLUMNS)
                    pack_right(strip, from, 1, right.along, STRIP_COLUMNS, depth);
                else if (right.across == 1 && !IS_COMPLEX)
                    pack_narrow(strip, from, right.along, right.count - j, depth);
                else
                    pack_right(strip, from, right.across, right.along, right.count - j, depth);
#endif
                for (int i = 0; i < left.count; i += STRIP_ROWS) {
                    Lines rows = {left.first + i * left.across + k * left.along, left.across, left.along, left.count - i};
                    if (is_narrow) multiply_rows(narrow_sums + i, rows, own->right[0], depth, k == 0);
                    else multiply_strips(own->sums[i] + j * PARTS / LANES, own->left[i / STRIP_ROWS][0], own->right[0],
                                         depth * PARTS, k == 0);
                }
            }
        }
        for (int i = 0; i < left.count; i++) {
            global const NUMBER *sums = (global const NUMBER *)(is_narrow ? narrow_sums + i : own->sums[i]);
            global RESULT *row = tile.out + i * product.target.strides.down;
            SHORT_LOOP for (long j = 0; j < right.count; j++) store_sum(&product.target, row + j, sums[j]);
            run_epilogue(&product.target, row, right.count);
        }
    }
}
