/* Returns the last bin whose lower edge is at most `value`, which is not below the first edge. `guess` is nearly
 * always that bin; if not, a binary search on the proper side of the guess follows. */
int opencl_rust_bin_$W($W value, global const $W *edges, int last, int guess) {
    int low = clamp(guess, 0, last), high = low;
    if (value < edges[low]) low = 0;
    else if (high < last && value >= edges[high + 1]) high = last;
    while (low < high) {
        int middle = high - (high - low) / 2;
        if (value >= edges[middle]) low = middle;
        else high = middle - 1;
    }
    return low;
}
