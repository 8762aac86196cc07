/* The reducer for argmin and argmax: the first index of the extreme. BEATS is the operator `<` or `>`. NaN is never
 * chosen, and if all values are NaN, the index is 0. */

#define NO_INDEX ULONG_MAX
#define BETTER(a, b) ((b BEATS a) | (a != a) ? b : a)

typedef struct {
    R value;
    ulong index __attribute__((aligned(8)));
} Partial;

DEFINE_BLOCK_JOIN(join_block, BETTER)

INLINE Partial lift(R value, ulong index) { return (Partial){value, value == value ? index : NO_INDEX}; }
INLINE Partial init(void) { return (Partial){0, NO_INDEX}; }
INLINE R padding(R other) { return other; }

INLINE Partial combine(Partial a, Partial b) {
    bool is_better = b.value BEATS a.value || (b.value == a.value && b.index < a.index);
    bool wins = b.index != NO_INDEX && (a.index == NO_INDEX || is_better);
    return (Partial){wins ? b.value : a.value, wins ? b.index : a.index};
}

INLINE Partial lift_four(R4 four, ulong index, ulong stride) {
    R best = four.x;
    uint which = 0;
    if (four.y BEATS best || best != best) best = four.y, which = 1;
    if (four.z BEATS best || best != best) best = four.z, which = 2;
    if (four.w BEATS best || best != best) best = four.w, which = 3;
    return lift(best, index + which * stride);
}

INLINE Partial lift_block(const R *values, uint count, ulong index) {
    R best = join_block(values, count, values[0]);
    for (uint k = 0; k < count; k++)
        if (values[k] == best) return lift(best, index + k);
    return init();
}

INLINE OUT finish(Partial all, ulong length) { return all.index == NO_INDEX ? 0 : all.index; }
