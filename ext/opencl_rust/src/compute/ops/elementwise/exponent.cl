/* The exponent of a $P, and a $P times a power of two. On CPUs, `ilogb` and `ldexp` take many times as long. */

static int opencl_rust_exponent_$P($P size, int missing) {
    bool is_float = sizeof($P) == 4, is_small = size < 1;
    union { $P number; uint narrow; ulong wide; } it = {is_small ? size * 0x1p64f : size};
    int exponent = is_float ? (int)(it.narrow >> 23) - 127 : (int)(it.wide >> 52) - 1023;
    return size > 0 && size < INFINITY ? exponent - 64 * is_small : missing;
}

/* Three factors reach from any number to any other. Only the last can round. */
static $P opencl_rust_scaled_$P($P value, long exponent) {
    bool is_float = sizeof($P) == 4;
    int most = is_float ? 126 : 1022, left = clamp(exponent, -3L * most, 3L * most);
    int last = clamp(left, -most, most), middle = clamp(left - last, -most, most);
    int steps[3] = {left - last - middle, middle, last};
#pragma unroll
    for (int k = 0; k < 3; k++) {
        union { $P number; uint narrow; ulong wide; } factor;
        if (is_float) factor.narrow = (uint)(steps[k] + 127) << 23;
        else factor.wide = (ulong)(steps[k] + 1023) << 52;
        value *= factor.number;
    }
    return value;
}
