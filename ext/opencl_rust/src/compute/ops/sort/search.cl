/* How many of `count` sorted elements come before `value`, or with `is_after_equals`, not after it. NaN is last. Each
 * step halves what is left with no branch: it adds half the count, or shifts all its bits out. A CPU's compiler would
 * make a branch of a plain choice. Counting in 32 bits makes a step shorter. */
#define OPENCL_RUST_DEFINE_SEARCH_$W(T, PLACE)                                                                    \
    static T opencl_rust_search_$W_##T(global const $W *sorted, PLACE count, $W value, bool is_after_equals) {    \
        if (count == 0 || (value != value && is_after_equals)) return count;                                      \
        bool takes_equals = is_after_equals || value != value;                                                    \
        $W bound = value != value ? ($W)OPENCL_RUST_LAST_$W : value;                                              \
        PLACE low = 0;                                                                                            \
        for (; count > 1; count -= count / 2) {                                                                   \
            $W known = sorted[low + count / 2 - 1];                                                               \
            bool is_before = (known < bound) | (takes_equals & (known == bound));                                 \
            low += count >> (8 * sizeof(PLACE) - 1 - (8 * sizeof(PLACE) - 2) * is_before);                        \
        }                                                                                                         \
        return low + ((sorted[low] < bound) | (takes_equals & (sorted[low] == bound)));                           \
    }
/* What NaN comes after. No integer is NaN. */
#define OPENCL_RUST_LAST_$W (($W)0.5f != 0 ? INFINITY : 0)
OPENCL_RUST_DEFINE_SEARCH_$W(int, uint)
OPENCL_RUST_DEFINE_SEARCH_$W(long, ulong)
