/* Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). The key is the seed, and the counter numbers the blocks
 * of four values in its stream. */

uint4 philox(ulong block, ulong seed) {
    uint4 state = (uint4)((uint)block, (uint)(block >> 32), 0u, 0u);
    uint2 key = (uint2)((uint)seed, (uint)(seed >> 32));
#pragma unroll
    for (int round = 0; round < 10; round++) {
        ulong first = 0xD2511F53ul * state.x, second = 0xCD9E8D57ul * state.z;
        state = (uint4)((uint)(second >> 32) ^ state.y ^ key.x, (uint)second, (uint)(first >> 32) ^ state.w ^ key.y, (uint)first);
        key += (uint2)(0x9E3779B9u, 0xBB67AE85u);
    }
    return state;
}

/* Exact on every device: 24 bits, scaled by a power of two. */
float4 draw_uniform(uint4 bits) { return convert_float4(bits >> 8) * 0x1p-24f; }

/* Box and Muller's transform of each pair. The logarithm's argument is never 0. */
float4 draw_normal(uint4 bits) {
    float4 unit = draw_uniform(bits);
    float2 radius = sqrt(-2.0f * log(1.0f - unit.even)), turn = 2.0f * unit.odd;
    float4 pairs = (float4)(radius * cospi(turn), radius * sinpi(turn));
    return pairs.xzyw;
}

KERNEL NAME(global float *out, ulong count, ulong seed, ulong first) {
    EACH(block, (count + 3) / 4) {
        float4 values = PASTE(draw_, DISTRIBUTION)(philox(first + block, seed));
        ulong i = 4 * block;
        if (i + 4 <= count) {
            ((global float4 *)out)[block] = values;
        } else {
            out[i] = values.x;
            if (i + 1 < count) out[i + 1] = values.y;
            if (i + 2 < count) out[i + 2] = values.z;
        }
    }
}
