/* Returns `integer % divisor`, rounded once, for an integer that may have more digits than $W. */
static $W opencl_rust_remainder_$W(ulong integer, $W divisor) {
    const int digits = sizeof($W) == 8 ? 53 : 24;
    divisor = fabs(divisor);
    if (integer >> digits == 0 || !(divisor > 0)) return fmod(($W)integer, divisor);
    if (divisor >= 0x1p64f) return integer;
    if (divisor == trunc(divisor)) return integer % (ulong)divisor;

    /* The divisor is `mantissa / 2**shift`, so the remainder is `integer * 2**shift % mantissa / 2**shift`. The product
     * is reduced after every 11 bits of the shift, which is the room that a ulong has above a double's mantissa. */
    int shift = digits - 1 - ilogb(divisor);
    ulong mantissa = ldexp(divisor, shift), rest = integer % mantissa;
    for (int bits = shift; bits > 0; bits -= 11) rest = (rest << min(bits, 11)) % mantissa;
    return ldexp(($W)rest, -shift);
}
