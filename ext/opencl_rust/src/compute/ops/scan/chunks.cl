
/* What the kernels that scan contiguous rows share. They use reduce-then-scan. A long row is cut into chunks, one
 * for each work-group. The first pass totals each chunk. The second starts each chunk from the totals of the chunks
 * before it, so no work-group waits for another. A short row is a single chunk, and a work-group takes several rows,
 * with a sub-group of `subgroup_size` work-items for each. */

/* How many contiguous elements a work-item takes at a time. It equals ITEMS in `rows.rs`. */
#define ITEMS 8

typedef struct {
    ulong row, part;
    /* The chunk's first element and its length. A row past the last does not exist, but has a size all the same, so
     * that its work-items reach the same barriers as the others. */
    ulong first, size;
    bool exists;
} Chunk;

/* Returns the chunk of the work-item with the local `id`. */
INLINE Chunk find_chunk(const RowChunks *rows, uint id) {
    ulong band = fast_div(get_group_id(0), rows->chunks), part = get_group_id(0) - band * rows->chunks;
    uint bits = 31 - clz(rows->subgroup_size);
    ulong row = band * (GROUP_SIZE >> bits) + (id >> bits), skipped = part * rows->chunk_size;
    return (Chunk){row, part, row * rows->length + skipped, min(rows->chunk_size, rows->length - skipped),
                   row < rows->count};
}

/* Returns how many of the ITEMS elements from the position `done` on lie inside the chunk. */
INLINE uint items_left(const Chunk *chunk, ulong done) {
    return chunk->exists && done < chunk->size ? min(chunk->size - done, (ulong)ITEMS) : 0;
}

/* Loads ITEMS elements from `start` on as partials. The items after the first `count` are the identity. */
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
