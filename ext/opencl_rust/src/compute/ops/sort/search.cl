/* How many of `count` sorted elements come before `value`, or with `is_after_equals`, not after it. NaN is last. */
ulong opencl_rust_search_$W(global const $W *sorted, ulong count, $W value, bool is_after_equals) {
    ulong low = 0, high = count;
    while (low < high) {
        ulong middle = low + (high - low) / 2;
        $W known = sorted[middle];
        bool is_less = known < value || (known == known && value != value);
        bool is_equal = known == value || (known != known && value != value);
        if (is_less || (is_equal && is_after_equals)) low = middle + 1;
        else high = middle;
    }
    return low;
}
