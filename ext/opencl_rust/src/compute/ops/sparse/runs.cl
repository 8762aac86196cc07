/* For each of the `runs`, the sum of its rows of `width`. With HAS_ENTRIES, a run is of entries, each of which names a
 * row and a factor. LANES work-items share a sum. */

#define LANES LEAST(GROUP, MOST_LANES)
#define WIDTH (IS_VECTOR ? 1 : width)
#define LIST(type, name) global const type *restrict name, ulong name##_offset

#if HAS_ENTRIES
#define ENTRIES , LIST(int, columns), LIST(STORED, values)
#define ADD(entry, k, sum) \
    multiply_add(READ(values, values_offset + entry), READ(rows, columns[columns_offset + entry] * WIDTH + k), sum)
#else
#define ENTRIES
#define ADD(entry, k, sum) (sum + READ(rows, entry * WIDTH + k))
#endif

KERNEL NAME(global STORED *restrict out, ulong runs, ulong width, LIST(STORED, rows), LIST(long, starts) ENTRIES) {
    rows += rows_offset, starts += starts_offset;
#if SERIAL && !IS_VECTOR
    EACH(run, runs) {
        for (ulong k = 0; k < width; k++) out[run * width + k] = 0;
        for (long entry = starts[run]; entry < starts[run + 1]; entry++)
            for (ulong k = 0; k < width; k++) out[run * width + k] = ADD(entry, k, READ(out, run * width + k));
    }
#elif LANES == 1
    EACH(item, runs * WIDTH) {
        ulong run = quotient(item, WIDTH), k = item - run * WIDTH;
        NUMBER sum = ZERO;
        for (long entry = starts[run], end = starts[run + 1]; entry < end; entry++) sum = ADD(entry, k, sum);
        out[item] = sum;
    }
#else
    local NUMBER partials[GROUP];
    uint id = get_local_id(0);
    for (ulong first = get_group_id(0) * (GROUP / LANES); first < runs * WIDTH; first += get_global_size(0) / LANES) {
        ulong item = first + id / LANES, run = quotient(item, WIDTH), k = item - run * WIDTH;
        NUMBER sum = ZERO;
        if (run < runs) {
            long entry = starts[run] + id % LANES, end = starts[run + 1];
            /* Two entries are on their way at once. */
            for (long next; next = entry + LANES, next < end; entry += 2 * LANES) sum = ADD(next, k, ADD(entry, k, sum));
            if (entry < end) sum = ADD(entry, k, sum);
        }
        partials[id] = sum;
        SYNC;
        if (id % LANES == 0 && run < runs) {
            UNROLL for (uint lane = 1; lane < LANES; lane++) sum += partials[id + lane];
            out[item] = sum;
        }
        SYNC;
    }
#endif
}
