#ifndef HAS_INTEGER_DRAWS
#define HAS_INTEGER_DRAWS

/* Returns a uniform integer from 0 to `span - 1`, where a span of 0 stands for 2^64. The 128 bits of a Philox block
 * are read as a fraction and multiplied by the span. The bias is at most 2^-64, so no rejection is needed. */
ulong opencl_rust_integer(ulong block, ulong seed, ulong span) {
    uint4 bits = philox(block, 0, seed);
    ulong high = upsample(bits.x, bits.y), carried = mul_hi(upsample(bits.z, bits.w), span);
    return span ? mul_hi(high, span) + (high * span + carried < carried) : high;
}

#endif
