/* The body's first results by their flat index, for templates whose results depend on the order of the elements. That
 * order follows from the shape alone, so a sum is the same however its operands lie in memory. */

#define R4 PASTE(R, 4)
#if IS_COMPLEX
#define FOUR(a, b, c, d) ((R4){a, b, c, d})
#else
#define FOUR(a, b, c, d) ((R4)(a, b, c, d))
#endif

/* It stands before a CPU's loop along a row. A long formula waits for each of its own steps, unless a round has many
 * elements. With only one vector in a round, a short one's speed depends on where the loop lies in the code. No column
 * reads what another writes, which a compiler cannot see of a lookup in a table. */
#if defined(OPENCL_RUST_CPU) && SERIAL && IS_COSTLY
#define ALONG_A_ROW _Pragma("clang loop vectorize(assume_safety) vectorize_width(16) interleave_count(1)")
#elif defined(OPENCL_RUST_CPU) && SERIAL && RANK == 1
#define ALONG_A_ROW _Pragma("clang loop interleave_count(2)")
#elif SERIAL
#define ALONG_A_ROW
#else
#define ALONG_A_ROW _Pragma("unroll 1")
#endif

INLINE Position locate(const Inputs *in, ulong index) {
    ulong row = RANK == 1 ? 0 : quotient(index, in->columns);
    Position position = {row, index - row * in->columns};
    return position;
}

INLINE R element(const Inputs *in, ulong index) {
    Position at = locate(in, index);
    return compute(in, find_row(in, at.row), at.column).result0;
}

/* Four neighbours in a row, if `is_aligned` and 4 divides `column`. */
INLINE R4 four_in_row(const Inputs *in, Row row, long column) {
    FourResults four = compute_four(in, row, column);
    return FOUR(four.x.result0, four.y.result0, four.z.result0, four.w.result0);
}

/* An element and the next three, if `is_aligned` and 4 divides `index`. */
INLINE R4 aligned_four(const Inputs *in, ulong index) {
    Position at = locate(in, index);
    return four_in_row(in, find_row(in, at.row), at.column);
}

/* An element and the next three. */
INLINE R4 four_from(const Inputs *in, ulong index) {
    if (in->is_aligned && index % 4 == 0) return aligned_four(in, index);
    return FOUR(element(in, index), element(in, index + 1), element(in, index + 2), element(in, index + 3));
}

/* Puts `count` elements, from `index` on, into `values`. Its inner loop is one that a CPU's compiler vectorizes. */
INLINE void load_run(const Inputs *in, ulong index, ulong count, R *values) {
    for (Position at = locate(in, index); count > 0; at.row++, at.column = 0) {
        ulong along = RANK == 1 ? count : min(count, in->columns - at.column);
        Row row = find_row(in, at.row);
        ALONG_A_ROW for (ulong k = 0; k < along; k++) values[k] = compute(in, row, at.column + k).result0;
        values += along, count -= along;
    }
}
