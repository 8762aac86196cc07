
/* A right side that is made of the windows of pictures. Its step `k` is a tap of a window: a channel, a row and a column.
 * Its line is a pixel of the result: a picture, a row and a column. An element lies at the sum of their places. */

/* Three axes that one index walks in row-major order. */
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
#define WINDOW_INDEX PASTE(u, WINDOW_PLACE)

INLINE WINDOW_PLACE place_in(Box box, WINDOW_INDEX index) {
    WINDOW_INDEX rows = box.rows, columns = box.columns, row = index / columns, plane = row / rows;
    return (WINDOW_PLACE)plane * (WINDOW_PLACE)box.plane + (WINDOW_PLACE)(row - plane * rows) * (WINDOW_PLACE)box.down +
           (WINDOW_PLACE)(index - row * columns) * (WINDOW_PLACE)box.across;
}

INLINE WINDOW_PLACE place_of_tap(const Windows *windows, WINDOW_INDEX k) {
    Box taps = windows->taps;
    if (TAP_ROWS) taps.rows = TAP_ROWS, taps.columns = TAP_COLUMNS;
    return place_in(taps, k);
}

/* Past the last of the `lines`, it gives that one again. */
INLINE WINDOW_PLACE place_of_pixel(const Windows *windows, Lines lines, int line) {
    return place_in(windows->pixels, lines.first_line + min(line, lines.count - 1));
}
