/* What expressions may call. It comes before them, and so before any macro of ours. */

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

/* OpenCL allows a quotient or a root of floats to be off by three roundings, so that 41 / 41 may be 0.99999994. On a
 * device that promises no better, one step of Newton's method makes it exact wherever a float holds it. */
static float opencl_rust_refined(float rough, float rest, float slope) {
    float step = rest / slope;
    return isfinite(step) && step != 0 ? rough + step : rough;
}

static float opencl_rust_over_float(float a, float b) {
    float rough = a / b;
#ifdef OPENCL_RUST_REFINES
    return opencl_rust_refined(rough, fma(-rough, b, a), b);
#else
    return rough;
#endif
}

static float opencl_rust_root_float(float a) {
    float rough = sqrt(a);
#ifdef OPENCL_RUST_REFINES
    return opencl_rust_refined(rough, fma(-rough, rough, a), 2 * rough);
#else
    return rough;
#endif
}

/* Without denormals, the reciprocal of a huge float is 0, and so is the angle that is found with it. */
static float opencl_rust_angle_float(float y, float x) {
    float scale = fmax(fabs(x), fabs(y)) > 0x1p120f && fmin(fabs(x), fabs(y)) > 1 ? 0x1p-16f : 1;
    return atan2(y * scale, x * scale);
}

#define opencl_rust_angle_double atan2
#define opencl_rust_over_double(a, b) ((a) / (b))
#define opencl_rust_root_double sqrt

/* Wraps, as the other integer operations do. */
ulong opencl_rust_power(ulong base, ulong exponent) {
    ulong result = 1;
    for (; exponent; exponent >>= 1, base *= base)
        if (exponent & 1) result *= base;
    return result;
}

/* Exactly floor(index * bins / width), for an index that is at most the width. */
ulong opencl_rust_scale(ulong index, ulong bins, ulong width) {
    ulong high = mul_hi(index, bins), low = index * bins, found = 0;
    if (!high) return low / width;
    for (ulong bit = 1ul << 30; bit; bit >>= 1) {
        ulong above = mul_hi(found | bit, width);
        if (above < high || (above == high && (found | bit) * width <= low)) found |= bit;
    }
    return found;
}
