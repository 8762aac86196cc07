/* The `erf` of a CPU's driver has branches, and takes longer than a matrix product before it. This quotient was fitted
 * by least squares up to 3.92, from where the nearest float is 1. It is within 8 roundings, and OpenCL allows 16. */
#ifdef OPENCL_RUST_CPU
static float opencl_rust_erf_float(float x) {
    float t = x * x, above = 2.050170224e-06f, below = 3.809263217e-05f;
    above = above * t + 2.848839213e-04f;
    above = above * t + 3.765486414e-03f;
    above = above * t + 5.274833739e-02f;
    above = above * t + 1.904028803e-01f;
    above = above * t + 1.128379107e+00f;
    below = below * t + 1.162511413e-03f;
    below = below * t + 1.496895310e-02f;
    below = below * t + 1.141077131e-01f;
    below = below * t + 5.020729303e-01f;
    below = below * t + 1.000000000e+00f;
    float value = x * (above / below);
    value = t > 15.3664f ? x : value;
    return value > 1 ? 1 : value < -1 ? -1 : value;
}
#else
#define opencl_rust_erf_float erf
#endif
#define opencl_rust_erf_double erf
