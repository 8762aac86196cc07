/* Complex numbers of type $W, whose parts are $P. Branch cuts are C's, after Kahan, 1987. */

typedef $P2 $W;
/* Four of them, with the names of a vector's components. */
typedef struct __attribute__((aligned(16))) {
    $W x, y, z, w;
} $W4;

static $W $W_multiply($W a, $W b) { return ($W)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
static $W $W_times_i($W a) { return ($W)(-a.y, a.x); }
static $W $W_over_i($W a) { return ($W)(a.y, -a.x); }

/* Smith's method, which squares nothing and so does not overflow early. */
static $W $W_divide($W a, $W b) {
    if (b.x == 0 && b.y == 0) return a / ($P)0;
    if (fabs(b.x) < fabs(b.y)) a = $W_over_i(a), b = $W_over_i(b);
    $P ratio = b.y / b.x;
    return ($W)(a.x + a.y * ratio, a.y - a.x * ratio) / (b.x + b.y * ratio);
}

static $W $W_sign($W a) { return a.x == 0 && a.y == 0 ? a : a / hypot(a.x, a.y); }

static $W $W_sqrt($W a) {
    if (isinf(a.y)) return ($W)(fabs(a.y), a.y);
    $P root = sqrt(fabs(a.x) / 2 + hypot(a.x / 2, a.y / 2));
    if (root == 0) return ($W)(root, a.y);
    $P other = fabs(a.y) / (2 * root);
    return a.x < 0 ? ($W)(other, copysign(root, a.y)) : ($W)(root, copysign(other, a.y));
}

static $W $W_exp($W a) { return a.y == 0 ? ($W)(exp(a.x), a.y) : exp(a.x) * ($W)(cos(a.y), sin(a.y)); }

static $W $W_expm1($W a) {
    $P sine = sin(a.y / 2);
    return ($W)(expm1(a.x) * cos(a.y) - 2 * sine * sine, a.y == 0 ? a.y : exp(a.x) * sin(a.y));
}

static $W $W_log($W a) { return ($W)(log(hypot(a.x, a.y)), atan2(a.y, a.x)); }
static $W $W_log2($W a) { return $W_log(a) / log(($P)2); }
static $W $W_log10($W a) { return $W_log(a) / log(($P)10); }

static $W $W_log1p($W a) {
    if (fabs(a.x) + fabs(a.y) > 0.5f) return $W_log(($W)(1 + a.x, a.y));
    return ($W)(log1p(a.x * (2 + a.x) + a.y * a.y) / 2, atan2(a.y, 1 + a.x));
}

/* Small whole powers are products, so that i ** 2 is exactly -1. */
static $W $W_power($W a, $W b) {
    $W one = ($W)(($P)1, ($P)0), result = one;
    if (b.y == 0 && b.x == trunc(b.x) && fabs(b.x) < 100) {
        for (uint bits = fabs(b.x); bits; bits >>= 1, a = $W_multiply(a, a))
            if (bits & 1) result = $W_multiply(result, a);
        return b.x < 0 ? $W_divide(one, result) : result;
    }
    if (a.x == 0 && a.y == 0) return ($W)(b.x > 0 ? ($P)0 : ($P)NAN);
    return $W_exp($W_multiply(b, $W_log(a)));
}

static $W $W_sinh($W a) { return ($W)(sinh(a.x) * cos(a.y), a.y == 0 ? a.y : cosh(a.x) * sin(a.y)); }
static $W $W_cosh($W a) { return ($W)(cosh(a.x) * cos(a.y), a.y == 0 ? a.y : sinh(a.x) * sin(a.y)); }

static $W $W_tanh($W a) {
    if (fabs(a.x) > 20) return ($W)(sign(a.x), 2 * sin(2 * a.y) * exp(-2 * fabs(a.x)));
    $P tangent = tan(a.y), scale = 1 + tangent * tangent, sine = sinh(a.x);
    return ($W)(scale * sqrt(1 + sine * sine) * sine, tangent) / (1 + scale * sine * sine);
}

static $W $W_asin($W a) {
    $W low = $W_sqrt(($W)(1 - a.x, -a.y)), high = $W_sqrt(($W)(1 + a.x, a.y));
    return ($W)(atan2(a.x, low.x * high.x - low.y * high.y), asinh(low.x * high.y - low.y * high.x));
}

static $W $W_acos($W a) {
    $W low = $W_sqrt(($W)(1 - a.x, -a.y)), high = $W_sqrt(($W)(1 + a.x, a.y));
    return ($W)(2 * atan2(low.x, high.x), asinh(high.x * low.y - high.y * low.x));
}

static $W $W_acosh($W a) {
    $W low = $W_sqrt(($W)(a.x - 1, a.y)), high = $W_sqrt(($W)(a.x + 1, a.y));
    return ($W)(asinh(low.x * high.x + low.y * high.y), 2 * atan2(low.y, high.x));
}

static $W $W_atanh($W a) { return ($W_log1p(a) - $W_log1p(-a)) / 2; }

static $W $W_sin($W a) { return $W_over_i($W_sinh($W_times_i(a))); }
static $W $W_cos($W a) { return $W_cosh($W_times_i(a)); }
static $W $W_tan($W a) { return $W_over_i($W_tanh($W_times_i(a))); }
static $W $W_asinh($W a) { return $W_over_i($W_asin($W_times_i(a))); }
static $W $W_atan($W a) { return $W_over_i($W_atanh($W_times_i(a))); }
