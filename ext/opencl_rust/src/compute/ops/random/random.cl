/* Uniform and normal floats, and integers. */

#if defined(FLOATS)

/* Exact on every device: 24 bits, scaled by a power of two. */
float4 draw_uniform(uint4 bits) { return convert_float4(bits >> 8) * 0x1p-24f; }

/* Box and Muller's transform of each pair. The logarithm's argument is never 0. */
float4 draw_normal(uint4 bits) {
    float4 unit = draw_uniform(bits);
    float2 radius = sqrt(-2.0f * log(1.0f - unit.even)), turn = 2.0f * unit.odd;
    float4 pairs = (float4)(radius * cospi(turn), radius * sinpi(turn));
    return pairs.xzyw;
}

KERNEL NAME(ulong first, global float *out, ulong count, ulong seed) {
    EACH(block, (count + 3) / 4) {
        float4 values = DRAW(philox(first + block, 0, seed));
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

#elif defined(DOUBLES)

/* 53 bits from each pair of words, of which the first is the higher. */
double2 draw_uniform(uint4 bits) { return convert_double2(upsample(bits.even, bits.odd) >> 11) * 0x1p-53; }

double2 draw_normal(uint4 bits) {
    double2 unit = draw_uniform(bits);
    return sqrt(-2 * log(1 - unit.x)) * (double2)(cospi(2 * unit.y), sinpi(2 * unit.y));
}

KERNEL NAME(ulong first, global double *out, ulong count, ulong seed) {
    EACH(block, (count + 1) / 2) {
        double2 values = DRAW(philox(first + block, 0, seed));
        out[2 * block] = values.x;
        if (2 * block + 1 < count) out[2 * block + 1] = values.y;
    }
}

#else

/* A block is a fraction of 128 bits, which is scaled to one of `span` integers from `least` on. That leaves no bias
 * that could be seen, and needs no second draw. A span of 0 stands for 2 ** 64. */
KERNEL NAME(ulong first, global INTEGERS *out, ulong count, ulong seed, ulong least, ulong span) {
    EACH(block, count) {
        uint4 bits = philox(first + block, 0, seed);
        ulong high = upsample(bits.x, bits.y), carried = mul_hi(upsample(bits.z, bits.w), span);
        out[block] = least + (span ? mul_hi(high, span) + (high * span + carried < carried) : high);
    }
}

#endif
