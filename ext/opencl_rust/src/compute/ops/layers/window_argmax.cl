/* Returns the index in `picture` of the first largest element of a window, or of a NaN if the window has one. The part
 * of the window outside the picture is ignored, and at least one element must lie inside. */
static long opencl_rust_window_argmax_$W(global const $W *picture, long top, long left, long rows, long columns,
                                         long height, long width) {
    long first_row = max(top, 0L), first_column = max(left, 0L), found = first_row * width + first_column;
    int down = min(top + rows, height) - first_row, across = min(left + columns, width) - first_column;
    $W largest = picture[found];
    for (long start = found; down > 0; down--, start += width) {
        for (int column = 0; column < across; column++) {
            $W value = picture[start + column];
            bool wins = (value > largest) | (value != value);
            largest = wins ? value : largest, found = wins ? start + column : found;
        }
    }
    return found;
}
