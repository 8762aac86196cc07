/* A branchless binary search. It returns how many of the `count` sorted elements are less than `value`, or with
 * `is_after_equals`, not greater. NaN sorts last. T is the type of the indices: a step is quicker with 32 bits.
 *
 * A `steps` of 0 loops as often as needed. Any other `steps` is a constant that is large enough for `count`, which
 * is then not 0. That unrolls the search, so that a CPU's compiler can vectorize across several searches. */
#define OPENCL_RUST_DEFINE_SEARCH_$W(T)                                                               \
    static inline __attribute__((always_inline)) T opencl_rust_search_$W_##T(                         \
        global const $W *sorted, T count, $W value, bool is_after_equals, int steps) {                \
        if (steps == 0 && count == 0) return 0;                                                       \
        bool takes_equals = is_after_equals | (value != value);                                       \
        $W bound = value != value ? ($W)OPENCL_RUST_LAST_$W : value;                                  \
        T low = 0, rest = count;                                                                      \
        while (steps == 0 && rest > 1) OPENCL_RUST_HALVE;                                             \
        _Pragma("unroll") for (int step = 0; step < 24; step++) if (step < steps) OPENCL_RUST_HALVE;  \
        return is_after_equals & (value != value) ? count : low + OPENCL_RUST_IS_BEFORE(sorted[low]); \
    }
#ifndef OPENCL_RUST_HALVE
#define OPENCL_RUST_IS_BEFORE(element) (((element) < bound) | (takes_equals & ((element) == bound)))
#define OPENCL_RUST_HALVE low += OPENCL_RUST_IS_BEFORE(sorted[low + (rest >> 1)]) ? rest >> 1 : 0, rest -= rest >> 1
#endif
/* The largest value that sorts before NaN: infinity. For an integer type it is unused, since no integer is NaN. */
#define OPENCL_RUST_LAST_$W (($W)0.5f != 0 ? INFINITY : 0)
OPENCL_RUST_DEFINE_SEARCH_$W(int)
OPENCL_RUST_DEFINE_SEARCH_$W(long)
