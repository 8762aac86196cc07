
/* Fills an array with random numbers, four at a time, from the function FOUR_DRAWS. The CPU variant uses this kernel
 * because a map would compute each Philox block again for each of the block's elements. */
KERNEL NAME(ulong2 stream, global REAL *out, ulong count) {
    FOR_EACH_INDEX(four, (count + 3) / 4) {
        ulong i = 4 * four;
        PASTE(REAL, 4) values = FOUR_DRAWS(stream, i);
        if (i + 4 <= count) {
            ((global PASTE(REAL, 4) *)out)[four] = values;
        } else {
            out[i] = values.x;
            if (i + 1 < count) out[i + 1] = values.y;
            if (i + 2 < count) out[i + 2] = values.z;
        }
    }
}
