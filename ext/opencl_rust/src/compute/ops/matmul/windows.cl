
/* Addresses the implicit im2col matrix that is the right operand of `conv2d`. An index of K is a tap of a window: a
 * channel, a row and a column. A column of the matrix is a pixel of the result: a picture, a row and a column. An
 * element's offset is the sum of the offsets of its tap and its pixel. */

/* Three axes that one flat index walks in row-major order: the lengths of the last two, and all three strides. */
typedef struct {
    ulong rows, columns;
    long plane, down, across;
} Box;

typedef struct {
    Box taps, pixels;
} Windows;

#define BOX_PARAMETERS(box) ulong box##_rows, ulong box##_columns, long box##_plane, long box##_down, long box##_across
#define BOX_ARGUMENTS(box) {box##_rows, box##_columns, box##_plane, box##_down, box##_across}
#define WINDOW_PARAMETERS , BOX_PARAMETERS(taps), BOX_PARAMETERS(pixels)
#define WINDOW_ARGUMENTS {BOX_ARGUMENTS(taps), BOX_ARGUMENTS(pixels)}
#define WINDOW_INDEX PASTE(u, WINDOW_OFFSET)

INLINE WINDOW_OFFSET offset_in(Box box, WINDOW_INDEX index) {
    WINDOW_INDEX rows = box.rows, columns = box.columns, row = index / columns, plane = row / rows;
    return (WINDOW_OFFSET)plane * (WINDOW_OFFSET)box.plane +
           (WINDOW_OFFSET)(row - plane * rows) * (WINDOW_OFFSET)box.down +
           (WINDOW_OFFSET)(index - row * columns) * (WINDOW_OFFSET)box.across;
}

/* TAP_ROWS and TAP_COLUMNS are the window's size as constants, or 0 if the window is large. */
INLINE WINDOW_OFFSET offset_of_tap(const Windows *windows, WINDOW_INDEX k) {
    Box taps = windows->taps;
    if (TAP_ROWS) taps.rows = TAP_ROWS, taps.columns = TAP_COLUMNS;
    return offset_in(taps, k);
}

/* Returns the offset of the pixel of a tile's column `line`. Columns past the last give the last pixel again. */
INLINE WINDOW_OFFSET offset_of_pixel(const Windows *windows, Lines lines, int line) {
    return offset_in(windows->pixels, lines.first_line + min(line, lines.count - 1));
}
