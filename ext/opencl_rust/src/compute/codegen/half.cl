/* Rounding to half precision, for programs with a result of that type. Halves are held in floats.
 *
 * `opencl_rust_to_half` returns the nearest value that a half can hold. */
static float opencl_rust_to_half(float value) {
    ushort bits;
    opencl_rust_store_half(value, (private half *)&bits);
    return opencl_rust_load_half((private const half *)&bits);
}

#ifdef cl_khr_fp64
/* Rounds a double to a float by round-to-odd: an inexact result has its last bit set, and so is never a tie.
 * Rounding that float to a half then gives the half nearest to `value`, with no error from rounding twice. */
static float opencl_rust_to_odd(double value) {
    float near = value;
    return as_float((as_uint(near) - (fabs((double)near) > fabs(value))) | (near != value));
}
#endif
