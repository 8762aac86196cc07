/* Reads the fused input of a kernel by flat, row-major index, for templates whose result depends on the order of the
 * elements. That order follows from the shape alone, so a sum is the same however its operands lie in memory.
 *
 * This builds on generated code: `Inputs` holds the kernel's operands, `find_row` locates a row in them, and
 * `compute` evaluates the fused operations at one row and column. An "element" here is the first result of
 * `compute`, of type R. */

/* A vector of four results. */
#define R4 PASTE(R, 4)
/* Makes an R4. For complex numbers that is a struct. */
#if IS_COMPLEX
#define MAKE_R4(a, b, c, d) ((R4){a, b, c, d})
#else
#define MAKE_R4(a, b, c, d) ((R4)(a, b, c, d))
#endif

/* Put before a loop along a row, to tune how a CPU vectorizes it. A GPU does not unroll the loop.
 *
 * A costly formula waits on the latency of each step, unless one iteration has many elements. With only one vector
 * in an iteration, a cheap formula's speed depends on where the loop lies in the code. `assume_safety` holds since
 * no column reads what another writes, which the compiler cannot prove when a formula indexes a table. */
#if defined(OPENCL_RUST_CPU) && IS_CPU_VARIANT && IS_COSTLY
#define VECTORIZE_ROW_LOOP _Pragma("clang loop vectorize(assume_safety) vectorize_width(16) interleave_count(1)")
#elif defined(OPENCL_RUST_CPU) && IS_CPU_VARIANT && RANK == 1
#define VECTORIZE_ROW_LOOP _Pragma("clang loop interleave_count(2)")
#elif IS_CPU_VARIANT
#define VECTORIZE_ROW_LOOP
#else
#define VECTORIZE_ROW_LOOP _Pragma("unroll 1")
#endif

/* The row and column of the element at a flat `index`. */
INLINE Position locate(const Inputs *in, ulong index) {
    ulong row = RANK == 1 ? 0 : fast_div(index, in->columns);
    Position position = {row, index - row * in->columns};
    return position;
}

/* Computes the element at a flat `index`. */
INLINE R element(const Inputs *in, ulong index) {
    Position at = locate(in, index);
    return compute(in, find_row(in, at.row), at.column).result0;
}

/* Computes four neighbours in a row. It requires `in->is_aligned`, and a `column` that is a multiple of 4. */
INLINE R4 four_in_row(const Inputs *in, Row row, long column) {
    FourResults four = compute_four(in, row, column);
    return MAKE_R4(four.x.result0, four.y.result0, four.z.result0, four.w.result0);
}

/* Computes the four elements from `index` on. It requires `in->is_aligned`, and an `index` that is a multiple of 4. */
INLINE R4 aligned_four(const Inputs *in, ulong index) {
    Position at = locate(in, index);
    return four_in_row(in, find_row(in, at.row), at.column);
}

/* Computes the four elements from any `index` on, with vector loads where alignment allows. */
INLINE R4 four_elements(const Inputs *in, ulong index) {
    if (in->is_aligned && index % 4 == 0) return aligned_four(in, index);
    return MAKE_R4(element(in, index), element(in, index + 1), element(in, index + 2), element(in, index + 3));
}

/* Computes `count` elements, from `index` on, into `values`. A CPU's compiler can vectorize the inner loop. */
INLINE void load_elements(const Inputs *in, ulong index, ulong count, R *values) {
    for (Position at = locate(in, index); count > 0; at.row++, at.column = 0) {
        ulong along = RANK == 1 ? count : min(count, in->columns - at.column);
        Row row = find_row(in, at.row);
        VECTORIZE_ROW_LOOP for (ulong k = 0; k < along; k++) values[k] = compute(in, row, at.column + k).result0;
        values += along, count -= along;
    }
}
