/* Distributions that are drawn by rejection, in floats of the type REAL. Each element has a block of the stream, and
 * parameters of its own or the same as the others. A parameter that is out of range gives some value, and raises.
 *
 * The values are computed as REAL. The tests that accept them need only floats, which most GPUs do far sooner. */

/* Each attempt succeeds more often than not. */
#define EACH_ATTEMPT for (uint attempt = 0; attempt < 128; attempt++)

/* Two numbers between 0 and 1 that are neither. Those near 0 have all their digits. */
INLINE PASTE(REAL, 2) two_uniform(ulong block, uint attempt, ulong seed) {
    uint4 bits = philox(block, attempt, seed);
    PASTE(REAL, 2) scaled = PASTE(PASTE(convert_, REAL), 2)(upsample(bits.even, bits.odd) | 1) * 0x1p-64f;
    return fmin(scaled, 1 - (REAL)(sizeof(REAL) == 8 ? 0x1p-53f : 0x1p-24f));
}

/* A division takes as long as a dozen multiplications, so these are `1 / (k + 1)`. */
#define FOUR_FROM(k) (REAL)1 / (k), (REAL)1 / (k + 1), (REAL)1 / (k + 2), (REAL)1 / (k + 3)
#define SIXTEEN_FROM(k) FOUR_FROM(k), FOUR_FROM(k + 4), FOUR_FROM(k + 8), FOUR_FROM(k + 12)
constant REAL RECIPROCALS[] = {SIXTEEN_FROM(1), SIXTEEN_FROM(17), SIXTEEN_FROM(33), SIXTEEN_FROM(49), FOUR_FROM(65)};

/* `log1p(x)` less its first `terms` terms, at most 3, with no digits lost to their cancelling. */
INLINE float log_beyond(float x, int terms) {
    float first = 0, power = 1, rest = 0;
    UNROLL for (int k = 0; k < 3; k++)
        if (k < terms) power *= -x, first -= power * (float)RECIPROCALS[k];
    if (!(fabs(x) < 0.125f)) return log1p(x) - first;
    UNROLL for (int k = 11; k >= 0; k--) rest = (float)RECIPROCALS[terms + k] - x * rest;
    return power * x * rest;
}

/* Marsaglia and Tsang, 2000. */
INLINE REAL draw_gamma(REAL k, long unused, ulong block, ulong seed) {
    REAL d = (k < 1 ? k + 1 : k) - (REAL)1 / 3, c = rsqrt(d) / 3;
    EACH_ATTEMPT {
        PASTE(REAL, 2) pair = two_uniform(block, 2 * attempt, seed), more = two_uniform(block, 2 * attempt + 1, seed);
        REAL step = c * sqrt(-2 * log(pair.x)) * cospi(2 * pair.y);
        if (step > -1 && log((float)more.x) < d * (3 * log_beyond(step, 3))) {
            REAL drawn = d + d * (step * (3 + step * (3 + step)));
            drawn = step < -0.5f ? d * pown(1 + step, 3) : drawn;
            return k >= 1 ? drawn : k > 0 ? drawn * exp(log(more.y) / k) : 0;
        }
    }
    return k;
}

constant long FACTORIALS[16] = {1, 1, 2, 6, 24, 120, 720, 5040, 40320, 362880, 3628800, 39916800, 479001600, 6227020800,
                                87178291200, 1307674368000};

/* The logarithm of the chance of `count` in Poisson's distribution, where `excess` is the count less the mean. This is
 * Loader's form, 2000, in which no large terms cancel. */
INLINE float log_poisson(long count, float mean, float excess) {
    float k = count;
    if (count < 16) return k * log(mean) - mean - log((float)FACTORIALS[count & 15]);
    float inverse = 1 / k, squared = inverse * inverse;
    float stirling = (1 - squared * (1 - squared * (2.0f / 7)) * (1.0f / 30)) * inverse * (1.0f / 12);
    return k * log_beyond(-excess * inverse, 1) - stirling - log(2 * M_PI_F * k) / 2;
}

/* With a mean below 10, a larger count has a chance below 1e-30. */
#define MOST_COUNTED 64

/* For a mean below 10: counts up from the chance of 0, by the ratio `(top - fall * k) / (k + 1)` to the next chance. */
INLINE long by_inversion(REAL chance_of_zero, REAL top, REAL fall, int most, ulong block, ulong seed) {
    EACH_ATTEMPT {
        REAL rest = two_uniform(block, attempt, seed).x, chance = chance_of_zero;
        for (int k = 0; k <= most; k++) {
            if (rest <= chance) return k;
            rest -= chance, chance *= (top - fall * k) * RECIPROCALS[k];
        }
    }
    return 0;
}

/* Hörmann's transformed rejection, 1993. */
INLINE long draw_poisson(REAL mean, long unused, ulong block, ulong seed) {
    if (!(mean >= 10)) return by_inversion(exp(-mean), mean, 0, MOST_COUNTED, block, seed);
    float b = 0.931f + 2.53f * sqrt((float)mean), a = 0.02483f * b - 0.059f;
    REAL whole = floor(mean);
    EACH_ATTEMPT {
        PASTE(REAL, 2) pair = two_uniform(block, attempt, seed);
        REAL u = pair.x - 0.5f, edge = 0.5f - fabs(u), shift = floor((2 * a / edge + b) * u + (mean - whole) + 0.43f);
        if (!(shift >= -whole && shift < 0x1p40f)) continue;
        long count = convert_long_sat(whole) + (long)shift;
        if (edge >= 0.07f && pair.y <= 0.9277f - 3.6224f / (b - 2)) return count;
        float height = (float)pair.y * (1.1239f + 1.1328f / (b - 3.4f)) / (a / (float)(edge * edge) + b);
        if (log(height) <= log_poisson(count, mean, shift - (mean - whole))) return count;
    }
    return 0;
}

/* The same method, for a `p` of at most a half. A binomial chance is in proportion to those of two Poisson counts. */
INLINE long draw_binomial(REAL p, long n, ulong block, ulong seed) {
    REAL mean = n * p, odds = p / (1 - p);
    if (!(mean >= 10)) return by_inversion(exp(n * log1p(-p)), n * odds, odds, n < MOST_COUNTED ? n : MOST_COUNTED, block, seed);
    float spread = sqrt((float)(mean * (1 - p))), b = 1.15f + 2.53f * spread, a = 0.0248f * b + 0.01f * (float)p - 0.0873f;
    REAL whole = floor(mean), part = mean - whole, peak = floor(part + p);
    long base = convert_long_sat(whole);
#define LOG_CHANCE(shift)                                         \
    (log_poisson(base + (long)shift, mean, shift - part) +        \
     log_poisson(n - base - (long)shift, n - mean, part - shift))
    EACH_ATTEMPT {
        PASTE(REAL, 2) pair = two_uniform(block, attempt, seed);
        REAL u = pair.x - 0.5f, edge = 0.5f - fabs(u), shift = floor((2 * a / edge + b) * u + part + 0.5f);
        if (!(shift >= -whole && shift < 0x1p40f) || base + (long)shift > n) continue;
        if (edge >= 0.07f && pair.y <= 0.92f - 4.2f / b) return base + (long)shift;
        float height = (float)pair.y * (2.83f + 5.1f / b) * spread / (a / (float)(edge * edge) + b);
        if (log(height) <= LOG_CHANCE(shift) - LOG_CHANCE(peak)) return base + (long)shift;
    }
    return 0;
}

#define PARAMETER(type, name) global const type *name, ulong name##_offset, ulong name##_step
#define OWN(name) name[name##_offset + i * name##_step]

KERNEL NAME(ulong first, global OUT *out, ulong count, ulong seed, PARAMETER(GIVEN, reals), PARAMETER(long, wholes)) {
    EACH(i, count) out[i] = DRAW(OWN(reals), HAS_TRIALS ? OWN(wholes) : 0, first + i, seed);
}
