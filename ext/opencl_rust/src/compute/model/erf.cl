/* The error function. A CPU driver's `erf` has branches, and takes longer than a matrix product before it, so floats
 * on a CPU use a rational approximation. That was fitted by least squares up to |x| = 3.92, beyond which the nearest
 * float is 1. The error is within 8 ulp, and OpenCL allows 16. */
#ifdef OPENCL_RUST_CPU
static float opencl_rust_erf_float(float x) {
    float t = x * x, numerator = 2.050170224e-06f, denominator = 3.809263217e-05f;
    numerator = numerator * t + 2.848839213e-04f;
    numerator = numerator * t + 3.765486414e-03f;
    numerator = numerator * t + 5.274833739e-02f;
    numerator = numerator * t + 1.904028803e-01f;
    numerator = numerator * t + 1.128379107e+00f;
    denominator = denominator * t + 1.162511413e-03f;
    denominator = denominator * t + 1.496895310e-02f;
    denominator = denominator * t + 1.141077131e-01f;
    denominator = denominator * t + 5.020729303e-01f;
    denominator = denominator * t + 1.000000000e+00f;
    float value = x * (numerator / denominator);
    value = t > 15.3664f ? x : value;
    return value > 1 ? 1 : value < -1 ? -1 : value;
}
#else
#define opencl_rust_erf_float erf
#endif
#define opencl_rust_erf_double erf
