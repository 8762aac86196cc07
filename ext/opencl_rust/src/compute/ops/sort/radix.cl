/* A stable least-significant-digit radix sort of rows, and a radix select that starts from the most significant
 * digit. A digit is one byte.
 *
 * A row of `length` keys is cut into `chunks`, one for each work-group. For each digit position, `sort_count` makes
 * a histogram of each chunk, `sort_offsets` scans the histograms, and `sort_scatter` moves the keys. One of the
 * `scatter_*.cl` files defines that last kernel.
 *
 * Each row has its own `counts`: one for each digit and chunk, and then a total for each digit. OFFSET is an
 * unsigned type that holds the length of a row. */

#define DIGITS 256
#define DIGIT(bits) ((uint)(to_key(bits) >> shift) & (DIGITS - 1))

/* The first parameters of every kernel that goes through the keys by chunks. */
#define KEY_PARAMETERS global const KEY *restrict keys, ulong offset, ulong length, uint chunks, ulong chunk_size, \
                       uint shift, global OFFSET *counts

/* Declares the work-group's `row`, the number `part` of its chunk, and the chunk's range from `first` to `end`. It
 * also advances `keys` and `counts` to that row. */
#define FIND_CHUNK                                                          \
    uint row = get_group_id(0) / chunks, part = get_group_id(0) % chunks;   \
    ulong first = part * chunk_size, end = min(first + chunk_size, length); \
    keys += offset + row * length;                                          \
    counts += (ulong)row * DIGITS * (chunks + 1)

/* With INDEX, each key's original index in its row moves with the key. The first pass takes the key's position for
 * that. FIND_OUTPUT advances the pointers to the work-group's row. */
#ifdef INDEX
#define OUTPUT_PARAMETERS global KEY *restrict sorted, global const INDEX *indices, global INDEX *sorted_indices
#define FIND_OUTPUT sorted += row * length, indices += row * length, sorted_indices += row * length
#define INDEX_AT(position) (shift ? indices[position] : (INDEX)(position))
#else
#define OUTPUT_PARAMETERS global KEY *restrict sorted
#define FIND_OUTPUT sorted += row * length
#endif

DEFINE_GROUP_EXCLUSIVE_SCAN(scan_offsets, OFFSET, PLUS, 0)

/* The state of a radix select, which looks for the last of the wanted keys. `prefix` has that key's high digits so
 * far, and `found` is the element that has them as its key. `wanted` is how many keys with the prefix are still
 * wanted. `gathered` counts the strictly better keys that have been written out. */
typedef struct {
    KEY found __attribute__((aligned(8)));
    ulong prefix, wanted;
    uint gathered, unused;
} SelectState;

/* Counts the digits of each chunk. With a `mask`, it counts only the keys that have the select's prefix in those
 * bits. A `flip` of all ones reverses the order. */
KERNEL sort_count(KEY_PARAMETERS, global const SelectState *state, ulong mask, ulong flip) {
    local uint histogram[DIGITS];
    FIND_CHUNK;
    uint id = get_local_id(0), size = end - first, i = id;
    KEY prefix = mask ? state->prefix : 0;
    keys += first;
    for (uint digit = id; digit < DIGITS; digit += GROUP_SIZE) histogram[digit] = 0;
    LOCAL_BARRIER;
#if IS_CPU_VARIANT
#define INCREMENT(counter) counter++
#else
#define INCREMENT(counter) atomic_inc(&counter)
#endif
#define COUNT(bits)                                                                           \
    {                                                                                         \
        KEY key = flipped(to_key(bits), flip);                                                \
        if ((key & (KEY)mask) == prefix) INCREMENT(histogram[(key >> shift) & (DIGITS - 1)]); \
    }
#ifdef OPENCL_RUST_PTX
    /* All the loads come first, so that they are in flight at once. */
    for (; i + 15 * GROUP_SIZE < size; i += 16 * GROUP_SIZE) {
        KEY loaded[16];
#pragma unroll
        for (uint k = 0; k < 16; k++) loaded[k] = keys[i + k * GROUP_SIZE];
#pragma unroll
        for (uint k = 0; k < 16; k++) COUNT(loaded[k]);
    }
#endif
#pragma unroll 8
    for (; i < size; i += GROUP_SIZE) COUNT(keys[i]);
    LOCAL_BARRIER;
    for (uint digit = id; digit < DIGITS; digit += GROUP_SIZE) counts[digit * chunks + part] = histogram[digit];
}

/* One work-group for each row and digit replaces the chunks' counts by their exclusive prefix sums, and writes the
 * total. */
KERNEL sort_offsets(global OFFSET *counts, uint chunks) {
    local OFFSET scratch[2 * GROUP_SIZE];
    uint digit = get_group_id(0) % DIGITS;
    counts += (ulong)(get_group_id(0) / DIGITS) * DIGITS * (chunks + 1);
    global OFFSET *digit_counts = counts + digit * chunks;
    OFFSET carry = 0, total;
    for (uint start = 0; start < chunks; start += GROUP_SIZE) {
        uint part = start + get_local_id(0);
        OFFSET before = scan_offsets(part < chunks ? digit_counts[part] : 0, scratch, &total);
        if (part < chunks) digit_counts[part] = carry + before;
        carry += total;
    }
    if (get_local_id(0) == 0) counts[DIGITS * chunks + digit] = carry;
}

/* Returns how many keys have this `digit` in the row's chunks before `part`, and sets `total` to their number in the
 * whole row. With at most FEW_CHUNKS chunks, `sort_offsets` has not run, and the counts are added up here. */
INLINE OFFSET count_before(global const OFFSET *counts, uint chunks, uint part, uint digit, OFFSET *total) {
    bool are_scanned = chunks > FEW_CHUNKS;
    OFFSET before = are_scanned ? counts[digit * chunks + part] : 0;
    OFFSET all = are_scanned ? counts[DIGITS * chunks + digit] : 0;
    /* PoCL 7 miscompiles a loop that is skipped by a branch inside another loop, so this loop always runs. */
#pragma unroll
    for (uint each = 0; each < FEW_CHUNKS; each++) {
        OFFSET count = !are_scanned && each < chunks ? counts[digit * chunks + each] : 0;
        before += each < part ? count : 0;
        all += count;
    }
    *total = all;
    return before;
}

/* One step of the radix select: finds the digit of the last wanted key from the totals, and appends it to the
 * prefix. */
KERNEL sort_select_digit(global const OFFSET *counts, uint chunks, uint shift, global SelectState *state, ulong wanted,
                         ulong flip) {
    if (get_global_id(0)) return;
    bool first = shift == 8 * (sizeof(KEY) - 1);
    ulong remaining = first ? wanted : state->wanted, digit = 0;
    for (global const OFFSET *totals = counts + DIGITS * chunks; totals[digit] < remaining; digit++)
        remaining -= totals[digit];
    state->prefix = (first ? 0 : state->prefix) | digit << shift;
    state->found = from_key(flipped(state->prefix, flip));
    state->wanted = remaining;
    state->gathered = 0;
}

/* Writes the elements that beat the last wanted key, in no order, and fills the rest of `out` with that key's
 * element. */
KERNEL sort_select_gather(global const KEY *keys, ulong offset, ulong count, global SelectState *state, ulong flip,
                          global KEY *out, ulong wanted) {
    KEY last = state->prefix;
    ulong ties = state->wanted;
    FOR_EACH_INDEX(i, count) {
        KEY bits = keys[offset + i];
        if (flipped(to_key(bits), flip) < last) out[atomic_inc(&state->gathered)] = bits;
    }
    FOR_EACH_INDEX(i, ties) out[wanted - 1 - i] = state->found;
}
