/* The nearest value that a half holds. */
static float opencl_rust_to_half(float value) {
    ushort bits;
    opencl_rust_store_half(value, (private half *)&bits);
    return opencl_rust_load_half((private const half *)&bits);
}

#ifdef cl_khr_fp64
/* A float with the same nearest half as `value`. Unless it is exact, its last bit is set, so it is no tie. */
static float opencl_rust_to_odd(double value) {
    float near = value;
    return as_float((as_uint(near) - (fabs((double)near) > fabs(value))) | (near != value));
}
#endif
