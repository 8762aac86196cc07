/* Uniform and normal numbers at any position of a Philox stream, whose seed is `stream.x` and whose first block is
 * `stream.y`. A block gives four floats, or two doubles. The functions that return a vector take a position that is
 * a multiple of its width. The includer defines DRAWS_FLOATS or DRAWS_DOUBLES. */

#if defined(DRAWS_FLOATS) && !defined(HAS_FLOAT_DRAWS)
#define HAS_FLOAT_DRAWS

/* Four floats in [0, 1). Each is 24 random bits times a power of two, which is exact on every device. */
float4 opencl_rust_uniform_float4(ulong2 stream, long position) {
    return convert_float4(philox(stream.y + (position >> 2), 0, stream.x) >> 8) * 0x1p-24f;
}

/* The Box-Muller transform of each pair of uniform numbers. The logarithm's argument is never 0. */
float4 opencl_rust_normal_float4(ulong2 stream, long position) {
    float4 unit = opencl_rust_uniform_float4(stream, position);
    float2 radius = sqrt(-2.0f * log(1.0f - unit.even)), turn = 2.0f * unit.odd;
    float4 pairs = (float4)(radius * cospi(turn), radius * sinpi(turn));
    return pairs.xzyw;
}

/* The component of `four` that belongs to `position`. */
float opencl_rust_float_at(float4 four, long position) {
    float2 pair = position & 2 ? four.hi : four.lo;
    return position & 1 ? pair.y : pair.x;
}

float opencl_rust_uniform_float(ulong2 stream, long position) {
    return opencl_rust_float_at(opencl_rust_uniform_float4(stream, position), position);
}

float opencl_rust_normal_float(ulong2 stream, long position) {
    return opencl_rust_float_at(opencl_rust_normal_float4(stream, position), position);
}

#endif
#if defined(DRAWS_DOUBLES) && !defined(HAS_DOUBLE_DRAWS)
#define HAS_DOUBLE_DRAWS

/* Two doubles in [0, 1), each of 53 bits from a pair of words. The first word of a pair has the higher bits. */
double2 opencl_rust_uniform_double2(ulong2 stream, long position) {
    uint4 bits = philox(stream.y + (position >> 1), 0, stream.x);
    return convert_double2(upsample(bits.even, bits.odd) >> 11) * 0x1p-53;
}

double2 opencl_rust_normal_double2(ulong2 stream, long position) {
    double2 unit = opencl_rust_uniform_double2(stream, position);
    return sqrt(-2 * log(1 - unit.x)) * (double2)(cospi(2 * unit.y), sinpi(2 * unit.y));
}

double4 opencl_rust_uniform_double4(ulong2 stream, long position) {
    return (double4)(opencl_rust_uniform_double2(stream, position), opencl_rust_uniform_double2(stream, position + 2));
}

double4 opencl_rust_normal_double4(ulong2 stream, long position) {
    return (double4)(opencl_rust_normal_double2(stream, position), opencl_rust_normal_double2(stream, position + 2));
}

double opencl_rust_uniform_double(ulong2 stream, long position) {
    double2 pair = opencl_rust_uniform_double2(stream, position);
    return position & 1 ? pair.y : pair.x;
}

double opencl_rust_normal_double(ulong2 stream, long position) {
    double2 pair = opencl_rust_normal_double2(stream, position);
    return position & 1 ? pair.y : pair.x;
}

#endif
