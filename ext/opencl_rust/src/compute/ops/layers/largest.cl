/* The index in a `picture` of the first largest element of a window, or of a NaN. What lies outside is left out, and at
 * least one element lies inside. */
static long opencl_rust_largest_$W(global const $W *picture, long top, long left, long rows, long columns, long height,
                                   long width) {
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
