/* Uniform and normal numbers at any place of a stream, whose seed is `stream.x` and whose first block is `stream.y`. A
 * block gives four floats, or two doubles. The caller defines DRAWS_FLOATS or DRAWS_DOUBLES. */

#if defined(DRAWS_FLOATS) && !defined(HAS_FLOAT_DRAWS)
#define HAS_FLOAT_DRAWS

/* Exact on every device: 24 bits, scaled by a power of two. */
float4 opencl_rust_uniform_float4(ulong2 stream, long place) {
    return convert_float4(philox(stream.y + (place >> 2), 0, stream.x) >> 8) * 0x1p-24f;
}

/* Box and Muller's transform of each pair. The logarithm's argument is never 0. */
float4 opencl_rust_normal_float4(ulong2 stream, long place) {
    float4 unit = opencl_rust_uniform_float4(stream, place);
    float2 radius = sqrt(-2.0f * log(1.0f - unit.even)), turn = 2.0f * unit.odd;
    float4 pairs = (float4)(radius * cospi(turn), radius * sinpi(turn));
    return pairs.xzyw;
}

float opencl_rust_float_at(float4 four, long place) {
    float2 pair = place & 2 ? four.hi : four.lo;
    return place & 1 ? pair.y : pair.x;
}

float opencl_rust_uniform_float(ulong2 stream, long place) {
    return opencl_rust_float_at(opencl_rust_uniform_float4(stream, place), place);
}

float opencl_rust_normal_float(ulong2 stream, long place) {
    return opencl_rust_float_at(opencl_rust_normal_float4(stream, place), place);
}

#endif
#if defined(DRAWS_DOUBLES) && !defined(HAS_DOUBLE_DRAWS)
#define HAS_DOUBLE_DRAWS

/* 53 bits from each pair of words, of which the first is the higher. */
double2 opencl_rust_uniform_double2(ulong2 stream, long place) {
    uint4 bits = philox(stream.y + (place >> 1), 0, stream.x);
    return convert_double2(upsample(bits.even, bits.odd) >> 11) * 0x1p-53;
}

double2 opencl_rust_normal_double2(ulong2 stream, long place) {
    double2 unit = opencl_rust_uniform_double2(stream, place);
    return sqrt(-2 * log(1 - unit.x)) * (double2)(cospi(2 * unit.y), sinpi(2 * unit.y));
}

double4 opencl_rust_uniform_double4(ulong2 stream, long place) {
    return (double4)(opencl_rust_uniform_double2(stream, place), opencl_rust_uniform_double2(stream, place + 2));
}

double4 opencl_rust_normal_double4(ulong2 stream, long place) {
    return (double4)(opencl_rust_normal_double2(stream, place), opencl_rust_normal_double2(stream, place + 2));
}

double opencl_rust_uniform_double(ulong2 stream, long place) {
    double2 pair = opencl_rust_uniform_double2(stream, place);
    return place & 1 ? pair.y : pair.x;
}

double opencl_rust_normal_double(ulong2 stream, long place) {
    double2 pair = opencl_rust_normal_double2(stream, place);
    return place & 1 ? pair.y : pair.x;
}

#endif
