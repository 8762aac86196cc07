/* A segmented sum of `rows`, each of `width` elements. Segment s covers the indices from `starts[s]` to below
 * `starts[s + 1]`. With HAS_ENTRIES this is a CSR product: an index is an entry, which stands for its value times the
 * row that its column names. SUM_ITEMS work-items share each sum. */

#define SUM_ITEMS MIN_OF(GROUP_SIZE, MAX_SUM_ITEMS)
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

KERNEL NAME(global STORED *restrict out, ulong segments, ulong width, LIST(STORED, rows), LIST(long, starts) ENTRIES) {
    rows += rows_offset, starts += starts_offset;
#if IS_CPU_VARIANT && !IS_VECTOR
    FOR_EACH_INDEX(segment, segments) {
        for (ulong k = 0; k < width; k++) out[segment * width + k] = 0;
        for (long entry = starts[segment]; entry < starts[segment + 1]; entry++)
            for (ulong k = 0; k < width; k++) out[segment * width + k] = ADD(entry, k, READ(out, segment * width + k));
    }
#elif SUM_ITEMS == 1
    FOR_EACH_INDEX(item, segments * WIDTH) {
        ulong segment = fast_div(item, WIDTH), k = item - segment * WIDTH;
        NUMBER sum = ZERO;
        for (long entry = starts[segment], end = starts[segment + 1]; entry < end; entry++) sum = ADD(entry, k, sum);
        out[item] = sum;
    }
#else
    local NUMBER partials[GROUP_SIZE];
    uint id = get_local_id(0);
    for (ulong first = get_group_id(0) * (GROUP_SIZE / SUM_ITEMS); first < segments * WIDTH;
         first += get_global_size(0) / SUM_ITEMS) {
        ulong item = first + id / SUM_ITEMS, segment = fast_div(item, WIDTH), k = item - segment * WIDTH;
        NUMBER sum = ZERO;
        if (segment < segments) {
            long entry = starts[segment] + id % SUM_ITEMS, end = starts[segment + 1];
            /* Two entries per iteration, so that their loads overlap. */
            for (long next; next = entry + SUM_ITEMS, next < end; entry += 2 * SUM_ITEMS)
                sum = ADD(next, k, ADD(entry, k, sum));
            if (entry < end) sum = ADD(entry, k, sum);
        }
        partials[id] = sum;
        LOCAL_BARRIER;
        if (id % SUM_ITEMS == 0 && segment < segments) {
            UNROLL for (uint member = 1; member < SUM_ITEMS; member++) sum += partials[id + member];
            out[item] = sum;
        }
        LOCAL_BARRIER;
    }
#endif
}
