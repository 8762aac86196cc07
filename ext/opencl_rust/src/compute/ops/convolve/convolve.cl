/* Direct 2-D convolution of images with one chunk of the weights, of at most CHUNK_ROWS by CHUNK_COLUMNS. A work-group
 * computes a tile of the result, from a patch of the image in local memory. The image is zero beyond its edges.
 *
 * `weights_offset` is the index of the chunk's last weight, which multiplies the first element of the patch. That
 * element lies `row_shift` rows and `column_shift` columns from the tile's corner. With `accumulates`, the sums are
 * added to those of earlier chunks in `out`. */

#define ITEMS_ACROSS MIN_OF(TILE_COLUMNS / 4, GROUP_SIZE)
#define ITEMS_DOWN (GROUP_SIZE / ITEMS_ACROSS)
#define ITEM_COLUMNS (TILE_COLUMNS / ITEMS_ACROSS)
/* The number of sums that a work-item keeps in registers at a time. */
#define REGISTER_SUMS MIN_OF(ITEM_COLUMNS, 64)
#define PITCH (TILE_COLUMNS + CHUNK_COLUMNS)

KERNEL NAME(global const STORED *restrict image, ulong image_offset, long rows, long columns,
            global const STORED *restrict weights, ulong weights_offset, long weights_pitch, uint chunk_rows,
            uint chunk_columns, long row_shift, long column_shift, global NUMBER *restrict out, long out_rows,
            long out_columns, uint accumulates) {
    local NUMBER patch[TILE_ROWS + CHUNK_ROWS - 1][PITCH], flipped[CHUNK_ROWS * CHUNK_COLUMNS];
    ulong tiles_across = (out_columns + TILE_COLUMNS - 1) / TILE_COLUMNS;
    ulong tiles_down = (out_rows + TILE_ROWS - 1) / TILE_ROWS;
    ulong band = fast_div(GROUP_ID, tiles_across), batch = fast_div(band, tiles_down);
    long top = (band - batch * tiles_down) * TILE_ROWS, first = (GROUP_ID - band * tiles_across) * TILE_COLUMNS;
    uint height = MIN_OF(out_rows - top, TILE_ROWS), width = MIN_OF(out_columns - first, TILE_COLUMNS);
    uint x = get_local_id(0) % ITEMS_ACROSS, y = get_local_id(0) / ITEMS_ACROSS;
    image += image_offset + batch * rows * columns;
    out += (batch * out_rows + top) * out_columns + first;

    for (uint i = y; i < chunk_rows; i += ITEMS_DOWN)
        for (uint j = x; j < chunk_columns; j += ITEMS_ACROSS)
            flipped[i * chunk_columns + j] = READ(weights, weights_offset - i * weights_pitch - j);
    for (uint i = y; i < height + chunk_rows - 1; i += ITEMS_DOWN) {
        long row = top + row_shift + i;
        for (size_t j = x; j < TILE_COLUMNS + chunk_columns - 1; j += ITEMS_ACROSS) {
            long column = first + column_shift + j;
            patch[i][j] = (ulong)row < rows && (ulong)column < columns ? READ(image, row * columns + column) : ZERO;
        }
    }
    LOCAL_BARRIER;

    for (uint i = y; i < height; i += ITEMS_DOWN) {
        for (uint start = x; start < width; start += REGISTER_SUMS * ITEMS_ACROSS) {
            NUMBER sums[REGISTER_SUMS];
            UNROLL for (uint j = 0; j < REGISTER_SUMS; j++) sums[j] = ZERO;
            local const NUMBER *weight = flipped;
            for (uint k = 0; k < chunk_rows; k++) {
                local const NUMBER *values = &patch[i + k][start];
                for (uint step = 0; step < chunk_columns; step++, weight++, values++)
                    UNROLL for (uint j = 0; j < REGISTER_SUMS; j++)
                        sums[j] = multiply_add(values[j * ITEMS_ACROSS], *weight, sums[j]);
            }
            global NUMBER *to = out + i * out_columns + start;
            UNROLL for (uint j = 0; j < REGISTER_SUMS; j++)
                if (start + j * ITEMS_ACROSS < width)
                    to[j * ITEMS_ACROSS] = accumulates ? to[j * ITEMS_ACROSS] + sums[j] : sums[j];
        }
    }
}
