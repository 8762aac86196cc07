/* The nearest value that a half holds. Halves are only stored, which needs no extension. */
static float opencl_rust_to_half(float value) {
    ushort bits;
    vstore_half_rte(value, 0, (private half *)&bits);
    return vload_half(0, (private const half *)&bits);
}
