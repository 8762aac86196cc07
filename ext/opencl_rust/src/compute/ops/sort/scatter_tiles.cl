#if !IS_CPU_VARIANT && !defined(OPENCL_RUST_PTX)

/* The portable GPU variant of the radix sort's scatter, which moves each key to the next free position for its
 * digit. It synchronizes by barriers alone. A work-group has DIGITS work-items. */

/* ITEMS is odd, so that work-items which each read ITEMS contiguous keys of the tile cause no bank conflicts. */
#define TILE (GROUP_SIZE * ITEMS)
/* PoCL 7 miscompiles these loops when they are unrolled. */
#ifdef POCL_DEVICE_ADDRESS_BITS
#define EACH_ITEM(k) for (uint k = 0; k < ITEMS; k++)
#else
#define EACH_ITEM(k) _Pragma("unroll") for (uint k = 0; k < ITEMS; k++)
#endif

DEFINE_GROUP_EXCLUSIVE_SCAN(scan_ranks, uint, PLUS, 0)

/* Sorts a tile in local memory by the four bits from `shift` on. Each work-item counts its keys in 16 private
 * counters, and one scan over all the counters then gives every key its rank. `origins` are the keys' first
 * positions in the tile. */
void sort_tile(local KEY *tile, local ushort *origins, local ushort *counters, local uint *scratch, uint shift) {
    uint id = get_local_id(0), ranks[ITEMS], sources[ITEMS], total;
    KEY own_keys[ITEMS];
    local ushort8 *run = (local ushort8 *)counters + 2 * id;
    run[0] = run[1] = (ushort8)0;
    LOCAL_BARRIER;
    EACH_ITEM(k) {
        own_keys[k] = tile[id * ITEMS + k];
        uint counter = (DIGIT(own_keys[k]) & 15) * GROUP_SIZE + id;
        ranks[k] = counter << 8 | counters[counter]++;
#ifdef INDEX
        sources[k] = origins[id * ITEMS + k];
#endif
    }
    LOCAL_BARRIER;
    /* Two counters are packed into each word. No sum of counters exceeds 16 bits, so both halves can be added at
     * once. */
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
    LOCAL_BARRIER;
    EACH_ITEM(k) {
        uint rank = counters[ranks[k] >> 8] + (ranks[k] & 255);
        tile[rank] = own_keys[k];
#ifdef INDEX
        origins[rank] = sources[k];
#endif
    }
    LOCAL_BARRIER;
}

/* Each tile is first sorted by the digit, so that keys with the same digit are written to contiguous addresses. */
KERNEL sort_scatter(KEY_PARAMETERS, OUTPUT_PARAMETERS) {
    local KEY tile[TILE];
#ifdef INDEX
    local ushort origins[TILE];
#else
    local ushort origins[1];
#endif
    local ushort8 counters[2 * GROUP_SIZE];
    local OFFSET scratch[2 * GROUP_SIZE], bases[DIGITS];
    local uint ends[DIGITS];
    uint id = get_local_id(0);
    FIND_CHUNK;
    FIND_OUTPUT;
    OFFSET total, before = count_before(counts, chunks, part, id, &total);
    bases[id] = before + scan_offsets(total, scratch, &total);

    for (ulong start = first; start < end; start += TILE) {
        uint size = min((ulong)TILE, end - start);
        global const KEY *tile_keys = keys + start;
        ends[id] = 0;
        /* The padding of a last, partial tile sorts after every key, and is never written. */
        EACH_ITEM(k) {
            uint i = k * GROUP_SIZE + id;
            tile[i] = i < size ? tile_keys[i] : from_key(ONES);
#ifdef INDEX
            origins[i] = i;
#endif
        }
        sort_tile(tile, origins, (local ushort *)counters, (local uint *)scratch, shift);
        sort_tile(tile, origins, (local ushort *)counters, (local uint *)scratch, shift + 4);
        EACH_ITEM(k) {
            uint i = k * GROUP_SIZE + id, digit = DIGIT(tile[i]), previous = DIGIT(tile[max(i, 1u) - 1]);
            if (digit != previous) bases[digit] -= i, ends[previous] = i;
            if (i == TILE - 1) ends[digit] = TILE;
        }
        LOCAL_BARRIER;
        EACH_ITEM(k) {
            uint i = k * GROUP_SIZE + id;
            if (i < size) {
                KEY bits = tile[i];
                OFFSET index = bases[DIGIT(bits)] + i;
                sorted[index] = bits;
#ifdef INDEX
                sorted_indices[index] = INDEX_AT(start + origins[i]);
#endif
            }
        }
        LOCAL_BARRIER;
        bases[id] += ends[id];
    }
}

#endif
