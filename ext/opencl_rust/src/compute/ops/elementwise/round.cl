/* Rounds `value` to a multiple of the power of ten `high + low` (a float-float pair), or with `is_fraction`, to a
 * multiple of its reciprocal. Ties go away from zero. The rounding error of the scaling is kept, since it decides on
 * which side of a tie the value lies. */
static float opencl_rust_round_digits(float value, float high, float low, int is_fraction) {
    float abs_value = fabs(value), scaled = is_fraction ? abs_value * high : opencl_rust_divide_float(abs_value, high);
    /* From 2^24 on, the multiples lie closer together than the floats, so there is nothing to round. */
    if (!(scaled < 0x1p24f)) return value;
    float scaling_error = is_fraction ? fma(abs_value, high, -scaled) + abs_value * low
                                      : (fma(-scaled, high, abs_value) - scaled * low) / high;
    float integer = floor(scaled), fraction = scaled - integer;
    integer += ((fraction - 0.5f) + scaling_error >= 0) - ((fraction + 0.5f) + scaling_error < 0);
    if (!is_fraction) return copysign(fma(integer, high, integer * low), value);
    float rough = integer / high;
    return copysign(opencl_rust_newton_step(rough, fma(-rough, high, integer) - rough * low, high), value);
}
