#if SERIAL

/* Moves each key to the index that its digit gives it. One work-item walks the chunk. */
KERNEL sort_scatter(KEYS, SORTED) {
    FIND_CHUNK;
    FIND_SORTED;
    PLACE next[DIGITS], lower = 0, total;
    for (uint digit = 0; digit < DIGITS; digit++) {
        next[digit] = lower + count_before(counts, chunks, part, digit, &total);
        lower += total;
    }
    for (ulong i = first; i < end; i++) {
        KEY bits = keys[i];
        PLACE index = next[DIGIT(bits)]++;
        sorted[index] = bits;
#ifdef INDEX
        sorted_indices[index] = INDEX_AT(i);
#endif
    }
}

#endif
