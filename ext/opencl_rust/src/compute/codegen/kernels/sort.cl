/* A stable radix sort, a byte at a time from the lowest, and a selection that goes from the highest.
 *
 * Elements are handled as their bits, of the unsigned type KEY. `order` maps those to numbers that sort as the
 * elements do. Each work-group owns one chunk of the input. PLACE can count every element. */

#define DIGITS 256
#define TOP ((KEY)1 << (8 * sizeof(KEY) - 1))
#define ONES ((KEY)~(KEY)0)

#if defined(INFINITY_BITS)
/* Every NaN is last, and the two zeros are equal. */
KEY order(KEY bits) {
    KEY size = bits & ~TOP;
    return size > INFINITY_BITS ? ONES : bits & TOP ? TOP - size : TOP + size;
}
KEY unorder(KEY key) { return key >= TOP ? key - TOP : (TOP - key) | TOP; }
#else
KEY order(KEY bits) { return SIGNED ? bits ^ TOP : bits; }
#define unorder order
#endif

#define DIGIT(bits) ((uint)(order(bits) >> shift) & (DIGITS - 1))

DEFINE_GROUP_SCAN(scan_places, PLACE)

/* What a selection knows so far: the high bytes of the last wanted key, how many of the keys that begin with
 * them are wanted, and how many better ones have been gathered. */
typedef struct {
    ulong prefix, wanted;
    uint gathered, unused;
} Search;

/* Counts each chunk's digits, into `counts[digit * groups + group]`. With `mask`, it counts only keys that begin
 * with the search's prefix. `flip` reverses the order. */
KERNEL sort_count(global const KEY *keys, ulong offset, ulong count, ulong chunk, uint shift, global PLACE *counts,
                  global const Search *search, ulong mask, ulong flip) {
    local uint tally[DIGITS];
    uint id = get_local_id(0);
    ulong first = get_group_id(0) * chunk;
    uint size = min(chunk, count - first);
    KEY prefix = mask ? search->prefix : 0;
    keys += offset + first;
    for (uint digit = id; digit < DIGITS; digit += GROUP) tally[digit] = 0;
    SYNC;
#pragma unroll 8
    for (uint i = id; i < size; i += GROUP) {
        KEY key = order(keys[i]) ^ (KEY)flip;
        if ((key & (KEY)mask) != prefix) continue;
        uint digit = (key >> shift) & (DIGITS - 1);
#if SERIAL
        tally[digit]++;
#else
        atomic_inc(&tally[digit]);
#endif
    }
    SYNC;
    for (uint digit = id; digit < DIGITS; digit += GROUP) counts[digit * get_num_groups(0) + get_group_id(0)] = tally[digit];
}

/* One work-group for each digit turns its counts into running sums, and leaves their total after all the counts. */
KERNEL sort_offsets(global PLACE *counts, uint groups) {
    local PLACE scratch[2 * GROUP];
    global PLACE *row = counts + get_group_id(0) * groups;
    PLACE carry = 0, total;
    for (uint start = 0; start < groups; start += GROUP) {
        uint group = start + get_local_id(0);
        PLACE before = scan_places(group < groups ? row[group] : 0, scratch, &total);
        if (group < groups) row[group] = carry + before;
        carry += total;
    }
    if (get_local_id(0) == 0) counts[DIGITS * groups + get_group_id(0)] = carry;
}

/* With INDEX, each key's original place moves with it. The first pass makes those up. */
#ifdef INDEX
#define INDICES , global const INDEX *indices, global INDEX *sorted_indices
#define MOVE_INDEX(from, to) sorted_indices[to] = shift ? indices[from] : (INDEX)(from)
#else
#define INDICES
#define MOVE_INDEX(from, to)
#endif

#if SERIAL

KERNEL sort_scatter(global const KEY *keys, ulong offset, ulong count, ulong chunk, uint shift,
                    global const PLACE *counts, global KEY *sorted INDICES) {
    PLACE next[DIGITS], before = 0;
    ulong groups = get_num_groups(0), first = get_group_id(0) * chunk, end = min(first + chunk, count);
    for (uint digit = 0; digit < DIGITS; digit++) {
        next[digit] = before + counts[digit * groups + get_group_id(0)];
        before += counts[DIGITS * groups + digit];
    }
    for (ulong i = first; i < end; i++) {
        KEY bits = keys[offset + i];
        PLACE place = next[DIGIT(bits)]++;
        sorted[place] = bits;
        MOVE_INDEX(i, place);
    }
}

#else

/* ITEMS is odd, so that work-items which each walk their own run of a tile meet no bank conflict. */
#define TILE (GROUP * ITEMS)
/* PoCL 7 compiles these loops wrongly when they are unrolled. */
#ifdef POCL_DEVICE_ADDRESS_BITS
#define EACH_ITEM(k) for (uint k = 0; k < ITEMS; k++)
#else
#define EACH_ITEM(k) _Pragma("unroll") for (uint k = 0; k < ITEMS; k++)
#endif

DEFINE_GROUP_SCAN(scan_ranks, uint)

/* Sorts a tile in local memory by four bits. Each work-item counts its own keys in sixteen counters of its own,
 * and one scan over all the counters then gives every key its rank. */
void sort_tile(local KEY *tile, local ushort *origins, local ushort *counters, local uint *scratch, uint shift) {
    uint id = get_local_id(0), ranks[ITEMS], sources[ITEMS], total;
    KEY own[ITEMS];
    local ushort8 *run = (local ushort8 *)counters + 2 * id;
    run[0] = run[1] = (ushort8)0;
    SYNC;
    EACH_ITEM(k) {
        own[k] = tile[id * ITEMS + k];
        uint counter = (DIGIT(own[k]) & 15) * GROUP + id;
        ranks[k] = counter << 8 | counters[counter]++;
#ifdef INDEX
        sources[k] = origins[id * ITEMS + k];
#endif
    }
    SYNC;
    /* Two counters share a word, and no sum of them passes 16 bits. */
    uint4 low = as_uint4(run[0]), high = as_uint4(run[1]);
    uint words[8] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w}, sum = 0;
#pragma unroll
    for (uint k = 0; k < 8; k++) {
        ushort2 pair = as_ushort2(words[k]);
        words[k] = as_uint((ushort2)((ushort)sum, (ushort)(sum + pair.x)));
        sum += pair.x + pair.y;
    }
    uint before = scan_ranks(sum, scratch, &total) * 0x10001;
    run[0] = as_ushort8((uint4)(words[0], words[1], words[2], words[3]) + before);
    run[1] = as_ushort8((uint4)(words[4], words[5], words[6], words[7]) + before);
    SYNC;
    EACH_ITEM(k) {
        uint rank = counters[ranks[k] >> 8] + (ranks[k] & 255);
        tile[rank] = own[k];
#ifdef INDEX
        origins[rank] = sources[k];
#endif
    }
    SYNC;
}

/* Each tile is sorted by the digit first, so that keys with one digit are written side by side. */
KERNEL sort_scatter(global const KEY *keys, ulong offset, ulong count, ulong chunk, uint shift,
                    global const PLACE *counts, global KEY *sorted INDICES) {
    local KEY tile[TILE];
#ifdef INDEX
    local ushort origins[TILE];
#else
    local ushort origins[1];
#endif
    local ushort8 counters[2 * GROUP];
    local PLACE scratch[2 * GROUP], bases[DIGITS];
    local uint ends[DIGITS];
    uint id = get_local_id(0);
    ulong groups = get_num_groups(0), first = get_group_id(0) * chunk, end = min(first + chunk, count);
    PLACE total;
    bases[id] = scan_places(counts[DIGITS * groups + id], scratch, &total) + counts[id * groups + get_group_id(0)];

    for (ulong start = first; start < end; start += TILE) {
        uint size = min((ulong)TILE, end - start);
        global const KEY *own = keys + offset + start;
        ends[id] = 0;
        /* What fills a last tile sorts after every key, and is never written. */
        EACH_ITEM(k) {
            uint i = k * GROUP + id;
            tile[i] = i < size ? own[i] : unorder(ONES);
#ifdef INDEX
            origins[i] = i;
#endif
        }
        sort_tile(tile, origins, (local ushort *)counters, (local uint *)scratch, shift);
        sort_tile(tile, origins, (local ushort *)counters, (local uint *)scratch, shift + 4);
        EACH_ITEM(k) {
            uint i = k * GROUP + id, digit = DIGIT(tile[i]), previous = DIGIT(tile[max(i, 1u) - 1]);
            if (digit != previous) bases[digit] -= i, ends[previous] = i;
            if (i == TILE - 1) ends[digit] = TILE;
        }
        SYNC;
        EACH_ITEM(k) {
            uint i = k * GROUP + id;
            if (i < size) {
                KEY bits = tile[i];
                PLACE place = bases[DIGIT(bits)] + i;
                sorted[place] = bits;
                MOVE_INDEX(start + origins[i], place);
            }
        }
        SYNC;
        bases[id] += ends[id];
    }
}

#endif

/* Adds to the search's prefix the digit that the last wanted key has. */
KERNEL select_digit(global const PLACE *counts, uint groups, uint shift, global Search *search, ulong wanted) {
    if (get_global_id(0)) return;
    bool first = shift == 8 * (sizeof(KEY) - 1);
    ulong left = first ? wanted : search->wanted, digit = 0;
    for (global const PLACE *totals = counts + DIGITS * groups; totals[digit] < left; digit++) left -= totals[digit];
    search->prefix = (first ? 0 : search->prefix) | digit << shift;
    search->wanted = left;
    search->gathered = 0;
}

/* Writes the keys that beat the last wanted one, in no order, and then enough copies of that one. */
KERNEL select_gather(global const KEY *keys, ulong offset, ulong count, global Search *search, ulong flip,
                     global KEY *out, ulong wanted) {
    KEY last = search->prefix;
    ulong ties = search->wanted;
    EACH(i, count) {
        KEY bits = keys[offset + i];
        if ((KEY)(order(bits) ^ (KEY)flip) < last) out[atomic_inc(&search->gathered)] = bits;
    }
    EACH(i, ties) out[wanted - 1 - i] = unorder(last ^ (KEY)flip);
}
