
/* What the kernels that go along rows share. A long row is cut into chunks, one for each work-group. The first pass
 * totals each chunk. The second starts from the totals before its own, so no work-group waits for another. Short rows
 * are one chunk each, and a work-group takes as many as have `lanes` work-items each. */

/* The neighbours that a work-item takes at a time, as in `rows.rs`. */
#define ITEMS 8

typedef struct {
    ulong row, part;
    /* Its first element and its length. A row past the last has no element, but takes as many turns as the others. */
    ulong first, size;
    bool exists;
} Chunk;

/* The chunk of work-item `id`. */
INLINE Chunk find_chunk(const Rows *rows, uint id) {
    ulong band = quotient(get_group_id(0), rows->chunks), part = get_group_id(0) - band * rows->chunks;
    uint bits = 31 - clz(rows->lanes);
    ulong row = band * (GROUP >> bits) + (id >> bits), skipped = part * rows->chunk_size;
    return (Chunk){row, part, row * rows->length + skipped, min(rows->chunk_size, rows->length - skipped), row < rows->count};
}

/* How many of the ITEMS elements from `done` on the chunk has. */
INLINE uint items_left(const Chunk *chunk, ulong done) {
    return chunk->exists && done < chunk->size ? min(chunk->size - done, (ulong)ITEMS) : 0;
}

/* Those after the first `count` change nothing. */
INLINE void load_items(const Inputs *in, ulong start, uint count, Partial *items) {
    if (count == ITEMS && in->is_aligned && start % 4 == 0) {
        UNROLL for (uint k = 0; k < ITEMS; k += 4) {
            R4 four = aligned_four(in, start + k);
            items[k] = lift(four.x, 0), items[k + 1] = lift(four.y, 0);
            items[k + 2] = lift(four.z, 0), items[k + 3] = lift(four.w, 0);
        }
    } else {
        UNROLL for (uint k = 0; k < ITEMS; k++) items[k] = k < count ? lift(element(in, start + k), 0) : init();
    }
}
