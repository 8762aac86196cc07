/* What expressions may call. It comes before them, and so before any macro of ours. */

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

/* Wraps, as the other integer operations do. */
ulong opencl_rust_power(ulong base, ulong exponent) {
    ulong result = 1;
    for (; exponent; exponent >>= 1, base *= base)
        if (exponent & 1) result *= base;
    return result;
}

/* Exactly floor(place * bins / width), for a place that is at most the width. */
ulong opencl_rust_scale(ulong place, ulong bins, ulong width) {
    ulong high = mul_hi(place, bins), low = place * bins, found = 0;
    if (!high) return low / width;
    for (ulong bit = 1ul << 30; bit; bit >>= 1) {
        ulong above = mul_hi(found | bit, width);
        if (above < high || (above == high && (found | bit) * width <= low)) found |= bit;
    }
    return found;
}
