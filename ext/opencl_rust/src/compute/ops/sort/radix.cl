/* A stable radix sort of rows, a byte at a time from the lowest, and a selection that goes from the highest.
 *
 * A row of `length` is cut into `chunks`, one for each work-group. PLACE can count a row. Each row has counts of its
 * own: one for each digit and chunk, and then one for each digit. One of the `scatter` files follows this one. */

#define DIGITS 256
#define DIGIT(bits) ((uint)(order(bits) >> shift) & (DIGITS - 1))

/* The parameters that begin every kernel which reads the keys. */
#define KEYS global const KEY *restrict keys, ulong offset, ulong length, uint chunks, ulong chunk, uint shift, global PLACE *counts

/* Moves `keys` and `counts` to the work-group's row. */
#define FIND_CHUNK                                                      \
    uint row = get_group_id(0) / chunks, part = get_group_id(0) % chunks; \
    ulong first = part * chunk, end = min(first + chunk, length);       \
    keys += offset + row * length;                                      \
    counts += (ulong)row * DIGITS * (chunks + 1)

/* With INDEX, each key's first index in its row moves with it. The first pass makes those up. */
#ifdef INDEX
#define SORTED global KEY *restrict sorted, global const INDEX *indices, global INDEX *sorted_indices
#define FIND_SORTED sorted += row * length, indices += row * length, sorted_indices += row * length
#define INDEX_AT(place) (shift ? indices[place] : (INDEX)(place))
#else
#define SORTED global KEY *restrict sorted
#define FIND_SORTED sorted += row * length
#endif

DEFINE_GROUP_SCAN(scan_places, PLACE, PLUS, 0)

/* What a selection knows so far: the last wanted element, the high bytes of its key, how many of the keys that begin
 * with them are wanted, and how many better ones have been gathered. */
typedef struct {
    KEY found __attribute__((aligned(8)));
    ulong prefix, wanted;
    uint gathered, unused;
} Search;

/* Counts each chunk's digits. With `mask`, it counts only keys that begin with the search's prefix. `flip` reverses
 * the order. */
KERNEL sort_count(KEYS, global const Search *search, ulong mask, ulong flip) {
    local uint tally[DIGITS];
    FIND_CHUNK;
    uint id = get_local_id(0), size = end - first, i = id;
    KEY prefix = mask ? search->prefix : 0;
    keys += first;
    for (uint digit = id; digit < DIGITS; digit += GROUP) tally[digit] = 0;
    SYNC;
#if SERIAL
#define INCREMENT(counter) counter++
#else
#define INCREMENT(counter) atomic_inc(&counter)
#endif
#define COUNT(bits)                                                                    \
    {                                                                                  \
        KEY key = flipped(order(bits), flip);                                          \
        if ((key & (KEY)mask) == prefix) INCREMENT(tally[(key >> shift) & (DIGITS - 1)]); \
    }
#ifdef OPENCL_RUST_PTX
    /* All the loads come first, so that they are on their way at once. */
    for (; i + 15 * GROUP < size; i += 16 * GROUP) {
        KEY own[16];
#pragma unroll
        for (uint k = 0; k < 16; k++) own[k] = keys[i + k * GROUP];
#pragma unroll
        for (uint k = 0; k < 16; k++) COUNT(own[k]);
    }
#endif
#pragma unroll 8
    for (; i < size; i += GROUP) COUNT(keys[i]);
    SYNC;
    for (uint digit = id; digit < DIGITS; digit += GROUP) counts[digit * chunks + part] = tally[digit];
}

/* One work-group for each row and digit turns its counts into running sums, and writes their total. */
KERNEL sort_offsets(global PLACE *counts, uint chunks) {
    local PLACE scratch[2 * GROUP];
    uint digit = get_group_id(0) % DIGITS;
    counts += (ulong)(get_group_id(0) / DIGITS) * DIGITS * (chunks + 1);
    global PLACE *own = counts + digit * chunks;
    PLACE carry = 0, total;
    for (uint start = 0; start < chunks; start += GROUP) {
        uint part = start + get_local_id(0);
        PLACE before = scan_places(part < chunks ? own[part] : 0, scratch, &total);
        if (part < chunks) own[part] = carry + before;
        carry += total;
    }
    if (get_local_id(0) == 0) counts[DIGITS * chunks + digit] = carry;
}

/* The keys with this digit in the row's earlier chunks, and in `total`, those of the whole row. The counts of
 * FEW_CHUNKS or fewer are added up here, with no `sort_offsets`. */
INLINE PLACE count_before(global const PLACE *counts, uint chunks, uint part, uint digit, PLACE *total) {
    bool are_added_up = chunks > FEW_CHUNKS;
    PLACE before = are_added_up ? counts[digit * chunks + part] : 0;
    PLACE all = are_added_up ? counts[DIGITS * chunks + digit] : 0;
    /* PoCL 7 compiles a loop wrongly that is skipped by a branch inside another loop. */
#pragma unroll
    for (uint each = 0; each < FEW_CHUNKS; each++) {
        PLACE count = !are_added_up && each < chunks ? counts[digit * chunks + each] : 0;
        before += each < part ? count : 0;
        all += count;
    }
    *total = all;
    return before;
}

/* Adds to the search's prefix the digit that the last wanted key has. */
KERNEL sort_select_digit(global const PLACE *counts, uint chunks, uint shift, global Search *search, ulong wanted,
                    ulong flip) {
    if (get_global_id(0)) return;
    bool first = shift == 8 * (sizeof(KEY) - 1);
    ulong left = first ? wanted : search->wanted, digit = 0;
    for (global const PLACE *totals = counts + DIGITS * chunks; totals[digit] < left; digit++) left -= totals[digit];
    search->prefix = (first ? 0 : search->prefix) | digit << shift;
    search->found = unorder(flipped(search->prefix, flip));
    search->wanted = left;
    search->gathered = 0;
}

/* Writes the keys that beat the last wanted one, in no order, and then enough copies of that one. */
KERNEL sort_select_gather(global const KEY *keys, ulong offset, ulong count, global Search *search, ulong flip,
                     global KEY *out, ulong wanted) {
    KEY last = search->prefix;
    ulong ties = search->wanted;
    EACH(i, count) {
        KEY bits = keys[offset + i];
        if (flipped(order(bits), flip) < last) out[atomic_inc(&search->gathered)] = bits;
    }
    EACH(i, ties) out[wanted - 1 - i] = search->found;
}
