#if IS_CPU_VARIANT

/* The CPU variant of the radix sort's scatter: one work-item walks the chunk, and moves each key to the next free
 * position for its digit. */
KERNEL sort_scatter(KEY_PARAMETERS, OUTPUT_PARAMETERS) {
    FIND_CHUNK;
    FIND_OUTPUT;
    OFFSET next[DIGITS], lower = 0, total;
    for (uint digit = 0; digit < DIGITS; digit++) {
        next[digit] = lower + count_before(counts, chunks, part, digit, &total);
        lower += total;
    }
    for (ulong i = first; i < end; i++) {
        KEY bits = keys[i];
        OFFSET index = next[DIGIT(bits)]++;
        sorted[index] = bits;
#ifdef INDEX
        sorted_indices[index] = INDEX_AT(i);
#endif
    }
}

#endif
