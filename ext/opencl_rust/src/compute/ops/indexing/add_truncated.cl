/* Returns `integer + x`, truncated towards 0, for a float `x` that is given in parts: the magnitude of its integer
 * part, its sign, and the sign of its fraction. The sum wraps on overflow. */
static $W opencl_rust_add_truncated_$W($W integer, ulong abs_integer_part, bool is_negative, int fraction_sign) {
    $W sum = ($U)integer + ($U)(is_negative ? -abs_integer_part : abs_integer_part);
    return sum + (fraction_sign > 0 && sum < 0) - (fraction_sign < 0 && sum > 0);
}
