#ifndef HAS_INTEGER_DRAWS
#define HAS_INTEGER_DRAWS

/* A block is a fraction of 128 bits, which is scaled to one of `span` integers from 0 on. That leaves no bias that could
 * be seen, and needs no second draw. A span of 0 stands for 2 ** 64. */
ulong opencl_rust_integer(ulong block, ulong seed, ulong span) {
    uint4 bits = philox(block, 0, seed);
    ulong high = upsample(bits.x, bits.y), carried = mul_hi(upsample(bits.z, bits.w), span);
    return span ? mul_hi(high, span) + (high * span + carried < carried) : high;
}

#endif
