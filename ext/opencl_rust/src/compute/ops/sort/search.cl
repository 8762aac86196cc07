/* How many of `count` sorted elements come before `value`, or with `is_after_equals`, not after it. NaN is last. Each
 * step halves what is left with no branch. Counting in 32 bits makes a step shorter.
 *
 * Unless `steps` is 0, it is a constant, and enough for a `count` that is not 0. With no loop, a CPU's compiler can make
 * vectors of several searches. */
#define OPENCL_RUST_DEFINE_SEARCH_$W(T)                                                                         \
    static inline __attribute__((always_inline)) T opencl_rust_search_$W_##T(                                   \
        global const $W *sorted, T count, $W value, bool is_after_equals, int steps) {                          \
        if (steps == 0 && count == 0) return 0;                                                                 \
        bool takes_equals = is_after_equals | (value != value);                                                 \
        $W bound = value != value ? ($W)OPENCL_RUST_LAST_$W : value;                                            \
        T low = 0, rest = count;                                                                                \
        while (steps == 0 && rest > 1) OPENCL_RUST_HALVE;                                                    \
        _Pragma("unroll") for (int step = 0; step < 24; step++) if (step < steps) OPENCL_RUST_HALVE;         \
        return is_after_equals & (value != value) ? count : low + OPENCL_RUST_IS_BEFORE(sorted[low]);           \
    }
#ifndef OPENCL_RUST_HALVE
#define OPENCL_RUST_IS_BEFORE(known) (((known) < bound) | (takes_equals & ((known) == bound)))
#define OPENCL_RUST_HALVE low += OPENCL_RUST_IS_BEFORE(sorted[low + (rest >> 1)]) ? rest >> 1 : 0, rest -= rest >> 1
#endif
/* What NaN comes after. No integer is NaN. */
#define OPENCL_RUST_LAST_$W (($W)0.5f != 0 ? INFINITY : 0)
OPENCL_RUST_DEFINE_SEARCH_$W(int)
OPENCL_RUST_DEFINE_SEARCH_$W(long)
