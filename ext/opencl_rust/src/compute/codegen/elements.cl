/* The body's values by their flat index, for templates whose results depend on the order of the elements. That
 * order follows from the shape alone, so a sum is the same however its operands lie in memory. */

#define R4 PASTE(R, 4)
#if IS_COMPLEX
#define FOUR(a, b, c, d) ((R4){a, b, c, d})
#else
#define FOUR(a, b, c, d) ((R4)(a, b, c, d))
#endif

#if RANK == 1
#define LOCATE(i) ulong r = 0, c = (i)
#else
#define LOCATE(i) ulong r = quotient(i, columns), c = (i) - r * columns
#endif

INLINE R element(ulong i INPUTS) {
    LOCATE(i);
    ROW(r);
    HOLD(1);
    return COMPUTE(0, c);
}

/* Element `i` and the next three, if `is_aligned` and 4 divides `i`. */
INLINE R4 aligned_four(ulong i INPUTS) {
    LOCATE(i);
    ROW(r);
    LOAD4(c);
    HOLD(4);
    return FOUR(LANE(0, x, c), LANE(1, y, c + 1), LANE(2, z, c + 2), LANE(3, w, c + 3));
}

/* Element `i` and the next three. */
INLINE R4 four_from(ulong i INPUTS) {
    if (is_aligned && i % 4 == 0) return aligned_four(i PASS);
    return FOUR(element(i PASS), element(i + 1 PASS), element(i + 2 PASS), element(i + 3 PASS));
}

/* Puts `count` elements, from `i` on, into `values`. Its inner loop is one that a CPU's compiler vectorizes. */
INLINE void load_run(R *values, ulong i, ulong count INPUTS) {
    LOCATE(i);
    while (count > 0) {
        ulong along = min(count, columns - c);
        ROW(r);
        HOLD(1);
#if RANK == 1 && defined(OPENCL_RUST_CPU)
        /* With one vector in a round, its speed depends on where the loop lies in the code. */
#pragma clang loop interleave_count(2)
#endif
        for (ulong k = 0; k < along; k++) values[k] = COMPUTE(0, c + k);
        values += along, count -= along, r++, c = 0;
    }
}
