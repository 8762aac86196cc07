/* Rounds to a multiple of a power of ten that is `high + low`, or with `is_fraction`, of its reciprocal. What the scaling
 * loses is kept, since it decides the side of a half. */
static float opencl_rust_round_digits(float value, float high, float low, int is_fraction) {
    float size = fabs(value), scaled = is_fraction ? size * high : opencl_rust_over_float(size, high);
    /* From there on the multiples lie closer together than the floats. */
    if (!(scaled < 0x1p24f)) return value;
    float lost = is_fraction ? fma(size, high, -scaled) + size * low : (fma(-scaled, high, size) - scaled * low) / high;
    float whole = floor(scaled), rest = scaled - whole;
    whole += ((rest - 0.5f) + lost >= 0) - ((rest + 0.5f) + lost < 0);
    if (!is_fraction) return copysign(fma(whole, high, whole * low), value);
    float rough = whole / high;
    return copysign(opencl_rust_refined(rough, fma(-rough, high, whole) - rough * low, high), value);
}
