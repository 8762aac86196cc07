/* Complex arithmetic and elementary functions. The generator fills in the complex type ($W) and the type of its real
 * and imaginary parts ($P), which are `.x` and `.y`. Branch cuts are those of C99, after Kahan, "Branch Cuts for
 * Complex Elementary Functions", 1987. */

typedef $P2 $W;
/* Four complex numbers, with the component names of a vector, so that templates can treat the struct as a vector of
 * four. */
typedef struct __attribute__((aligned(16))) {
    $W x, y, z, w;
} $W4;

static $W $W_multiply($W a, $W b) { return ($W)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
static $W $W_times_i($W a) { return ($W)(-a.y, a.x); }
static $W $W_over_i($W a) { return ($W)(a.y, -a.x); }

static $P $W_larger_part($W a) { return fmax(fabs(a.x), fabs(a.y)); }

/* A power of four that scales `a` away from overflow and underflow. Its square root is exact. */
static $P $W_safe_scale($W a) {
    $P size = $W_larger_part(a);
    return size > 0x1p100f ? 0x1p-4f : size < 0x1p-100f ? 0x1p60f : 1;
}

/* Division by Smith's method, which squares nothing and so does not overflow early. */
static $W $W_divide($W a, $W b) {
    if (b.x == 0 && b.y == 0) return a / ($P)0;
    if (isinf(4 * fmax($W_larger_part(a), $W_larger_part(b)))) a /= 4, b /= 4;
    if (fabs(b.x) < fabs(b.y)) a = $W_over_i(a), b = $W_over_i(b);
    $P ratio = opencl_rust_divide_$P(b.y, b.x), size = b.x + b.y * ratio;
    return ($W)(opencl_rust_divide_$P(a.x + a.y * ratio, size), opencl_rust_divide_$P(a.y - a.x * ratio, size));
}

/* `a / |a|`, and 0 for 0. */
static $W $W_sign($W a) {
    a *= $W_safe_scale(a);
    return a.x == 0 && a.y == 0 ? a : a / hypot(a.x, a.y);
}

static $W $W_sqrt($W a) {
    if (isinf(a.y)) return ($W)(fabs(a.y), a.y);
    $P scale = $W_safe_scale(a);
    $P root = sqrt((fabs(a.x * scale) + hypot(a.x * scale, a.y * scale)) / 2) / sqrt(scale);
    if (root == 0) return ($W)(root, a.y);
    $P other = fabs(a.y) / (2 * root);
    return a.x < 0 ? ($W)(other, copysign(root, a.y)) : ($W)(root, copysign(other, a.y));
}

/* `exp(power) * factor`, also where `exp(power)` alone would overflow. */
static $W $W_exp_times($P power, $W factor) {
    if (!(power > 80)) return exp(power) * factor;
    $P root = exp(power / 4);
    return factor * root * root * root * root;
}

static $W $W_exp($W a) { return a.y == 0 ? ($W)(exp(a.x), a.y) : $W_exp_times(a.x, ($W)(cos(a.y), sin(a.y))); }

static $W $W_expm1($W a) {
    if (a.x > 80) return $W_exp(a);
    $P sine = sin(a.y / 2);
    return ($W)(expm1(a.x) * cos(a.y) - 2 * sine * sine, a.y == 0 ? a.y : exp(a.x) * sin(a.y));
}

static $W $W_log($W a) {
    $P scale = $W_safe_scale(a);
    return ($W)(log(hypot(a.x * scale, a.y * scale)) - log(scale), opencl_rust_atan2_$P(a.y, a.x));
}

static $W $W_log2($W a) { return $W_log(a) / log(($P)2); }
static $W $W_log10($W a) { return $W_log(a) / log(($P)10); }

static $W $W_log1p($W a) {
    if (fabs(a.x) + fabs(a.y) > 0.5f) return $W_log(($W)(1 + a.x, a.y));
    return ($W)(log1p(a.x * (2 + a.x) + a.y * a.y) / 2, opencl_rust_atan2_$P(a.y, 1 + a.x));
}

/* `a ** b`. Small whole powers use repeated squaring, so that i ** 2 is exactly -1. */
static $W $W_power($W a, $W b) {
    $W one = ($W)(($P)1, ($P)0), result = one;
    if (b.y == 0 && b.x == trunc(b.x) && fabs(b.x) < 100) {
        $W square = a;
        for (uint bits = fabs(b.x); bits; bits >>= 1, square = $W_multiply(square, square))
            if (bits & 1) result = $W_multiply(result, square);
        if (b.x >= 0) return result;
        if (isnormal($W_larger_part(result)) || (a.x == 0 && a.y == 0)) return $W_divide(one, result);
    }
    if (a.x == 0 && a.y == 0) return ($W)(b.x > 0 ? ($P)0 : ($P)NAN);
    return $W_exp($W_multiply(b, $W_log(a)));
}

static $W $W_sinh($W a) {
    if (fabs(a.x) > 80 && a.y != 0) return $W_exp_times(fabs(a.x), ($W)(sign(a.x) * cos(a.y), sin(a.y)) / 2);
    return ($W)(sinh(a.x) * cos(a.y), a.y == 0 ? a.y : cosh(a.x) * sin(a.y));
}

static $W $W_cosh($W a) {
    if (fabs(a.x) > 80 && a.y != 0) return $W_exp_times(fabs(a.x), ($W)(cos(a.y), sign(a.x) * sin(a.y)) / 2);
    return ($W)(cosh(a.x) * cos(a.y), a.y == 0 ? a.y : sinh(a.x) * sin(a.y));
}

static $W $W_tanh($W a) {
    if (fabs(a.x) > 20) return ($W)(sign(a.x), 2 * sin(2 * a.y) * exp(-2 * fabs(a.x)));
    $P tangent = tan(a.y), scale = 1 + tangent * tangent, sine = sinh(a.x);
    return ($W)(scale * sqrt(1 + sine * sine) * sine, tangent) / (1 + scale * sine * sine);
}

/* Whether 1 is negligible beside `a`. The inverse functions then reduce to the logarithm of `2 * a`. */
static bool $W_is_huge($W a) { return $W_larger_part(a) > 0x1p40f; }
/* `log(|2 * a|)`, without overflow. */
static $P $W_log_of_twice($W a) { return $W_log(a).x + log(($P)2); }

static $W $W_asin($W a) {
    if ($W_is_huge(a)) return ($W)(opencl_rust_atan2_$P(a.x, fabs(a.y)), copysign($W_log_of_twice(a), a.y));
    $W low = $W_sqrt(($W)(1 - a.x, -a.y)), high = $W_sqrt(($W)(1 + a.x, a.y));
    return ($W)(opencl_rust_atan2_$P(a.x, low.x * high.x - low.y * high.y), asinh(low.x * high.y - low.y * high.x));
}

static $W $W_acos($W a) {
    if ($W_is_huge(a)) return ($W)(opencl_rust_atan2_$P(fabs(a.y), a.x), copysign($W_log_of_twice(a), -a.y));
    $W low = $W_sqrt(($W)(1 - a.x, -a.y)), high = $W_sqrt(($W)(1 + a.x, a.y));
    return ($W)(2 * opencl_rust_atan2_$P(low.x, high.x), asinh(high.x * low.y - high.y * low.x));
}

static $W $W_acosh($W a) {
    if ($W_is_huge(a)) return ($W)($W_log_of_twice(a), opencl_rust_atan2_$P(a.y, a.x));
    $W low = $W_sqrt(($W)(a.x - 1, a.y)), high = $W_sqrt(($W)(a.x + 1, a.y));
    return ($W)(asinh(low.x * high.x + low.y * high.y), 2 * opencl_rust_atan2_$P(low.y, high.x));
}

static $W $W_atanh($W a) {
    $P x = fabs(a.x), y = fabs(a.y), distance = hypot(1 - x, y), real, angle;
    if ($W_is_huge(a)) {
        $P half_size = hypot(x / 2, y / 2);
        real = isinf(half_size) ? 0 : x / 4 / half_size / half_size;
        angle = 2 * acos(($P)0);
    } else {
        real = distance < 0x1p-40f ? (log(($P)2) - log(distance)) / 2 : log1p(4 * x / distance / distance) / 4;
        angle = opencl_rust_atan2_$P(2 * y, (1 - x) * (1 + x) - y * y);
    }
    return ($W)(copysign(real, a.x), copysign(angle / 2, a.y));
}

/* The remaining functions follow from those above by a rotation, such as sin(a) = sinh(i a) / i. */
static $W $W_sin($W a) { return $W_over_i($W_sinh($W_times_i(a))); }
static $W $W_cos($W a) { return $W_cosh($W_times_i(a)); }
static $W $W_tan($W a) { return $W_over_i($W_tanh($W_times_i(a))); }
static $W $W_asinh($W a) { return $W_over_i($W_asin($W_times_i(a))); }
static $W $W_atan($W a) { return $W_over_i($W_atanh($W_times_i(a))); }
