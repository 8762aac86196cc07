/* Gamma, Poisson and binomial samples by rejection sampling, in the float type REAL. Each element has one block
 * number of the Philox stream, and either its own parameters or shared ones. A parameter that is out of range gives
 * an arbitrary value here, and `distributions.rs` raises for it.
 *
 * The samples are computed as REAL. The acceptance tests need only single precision, which is far quicker on most
 * GPUs. */

/* Each attempt succeeds more often than not, so this limit is in practice never reached. */
#define EACH_ATTEMPT for (uint attempt = 0; attempt < 128; attempt++)

/* Two uniform numbers in the open interval (0, 1). They come from 64 bits each, so numbers near 0 have full
 * precision. */
INLINE PASTE(REAL, 2) two_uniform(ulong block, uint attempt, ulong seed) {
    uint4 bits = philox(block, attempt, seed);
    PASTE(REAL, 2) scaled = PASTE(PASTE(convert_, REAL), 2)(upsample(bits.even, bits.odd) | 1) * 0x1p-64f;
    return fmin(scaled, 1 - (REAL)(sizeof(REAL) == 8 ? 0x1p-53f : 0x1p-24f));
}

/* `RECIPROCALS[k]` is `1 / (k + 1)`. A table, since a division takes as long as a dozen multiplications. */
#define FOUR_FROM(k) (REAL)1 / (k), (REAL)1 / (k + 1), (REAL)1 / (k + 2), (REAL)1 / (k + 3)
#define SIXTEEN_FROM(k) FOUR_FROM(k), FOUR_FROM(k + 4), FOUR_FROM(k + 8), FOUR_FROM(k + 12)
constant REAL RECIPROCALS[] = {SIXTEEN_FROM(1), SIXTEEN_FROM(17), SIXTEEN_FROM(33), SIXTEEN_FROM(49), FOUR_FROM(65)};

/* `log1p(x)` minus the first `terms` terms of its Taylor series, for at most 3 terms. For small `x` the remaining
 * terms are summed directly, which avoids the cancellation. */
INLINE float log1p_tail(float x, int terms) {
    float first = 0, power = 1, rest = 0;
    UNROLL for (int k = 0; k < 3; k++)
        if (k < terms) power *= -x, first -= power * (float)RECIPROCALS[k];
    if (!(fabs(x) < 0.125f)) return log1p(x) - first;
    UNROLL for (int k = 11; k >= 0; k--) rest = (float)RECIPROCALS[terms + k] - x * rest;
    return power * x * rest;
}

/* A gamma sample with the shape `k`, by Marsaglia and Tsang's method, 2000. For `k` below 1 it draws with `k + 1`,
 * and multiplies by `uniform ** (1 / k)`. */
INLINE REAL draw_gamma(REAL k, long unused, ulong block, ulong seed) {
    REAL d = (k < 1 ? k + 1 : k) - (REAL)1 / 3, c = rsqrt(d) / 3;
    EACH_ATTEMPT {
        PASTE(REAL, 2) pair = two_uniform(block, 2 * attempt, seed), more = two_uniform(block, 2 * attempt + 1, seed);
        REAL step = c * sqrt(-2 * log(pair.x)) * cospi(2 * pair.y);
        if (step > -1 && log((float)more.x) < d * (3 * log1p_tail(step, 3))) {
            REAL drawn = d + d * (step * (3 + step * (3 + step)));
            drawn = step < -0.5f ? d * pown(1 + step, 3) : drawn;
            return k >= 1 ? drawn : k > 0 ? drawn * exp(log(more.y) / k) : 0;
        }
    }
    return k;
}

constant long FACTORIALS[16] = {1, 1, 2, 6, 24, 120, 720, 5040, 40320, 362880, 3628800, 39916800, 479001600, 6227020800,
                                87178291200, 1307674368000};

/* The logarithm of the Poisson probability of `count`, where `excess` is `count - mean`. It uses Loader's
 * saddle-point form, 2000, in which no large terms cancel. */
INLINE float log_poisson(long count, float mean, float excess) {
    float k = count;
    if (count < 16) return k * log(mean) - mean - log((float)FACTORIALS[count & 15]);
    float inverse = 1 / k, squared = inverse * inverse;
    float stirling = (1 - squared * (1 - squared * (2.0f / 7)) * (1.0f / 30)) * inverse * (1.0f / 12);
    return k * log1p_tail(-excess * inverse, 1) - stirling - log(2 * M_PI_F * k) / 2;
}

/* The last count that inversion tries. With a mean below 10, a larger count has a probability below 1e-30. */
#define MAX_INVERSION_COUNT 64

/* Sampling by inversion, for a mean below 10: subtracts the probabilities of 0, 1, 2 and so on from a uniform number
 * until it is used up. The probability of `k + 1` is that of `k` times `(numerator - slope * k) / (k + 1)`. */
INLINE long by_inversion(REAL probability_of_zero, REAL numerator, REAL slope, int max_count, ulong block, ulong seed) {
    EACH_ATTEMPT {
        REAL rest = two_uniform(block, attempt, seed).x, probability = probability_of_zero;
        for (int k = 0; k <= max_count; k++) {
            if (rest <= probability) return k;
            rest -= probability, probability *= (numerator - slope * k) * RECIPROCALS[k];
        }
    }
    return 0;
}

/* A Poisson sample, by Hörmann's transformed rejection (PTRS), 1993. */
INLINE long draw_poisson(REAL mean, long unused, ulong block, ulong seed) {
    if (!(mean >= 10)) return by_inversion(exp(-mean), mean, 0, MAX_INVERSION_COUNT, block, seed);
    float b = 0.931f + 2.53f * sqrt((float)mean), a = 0.02483f * b - 0.059f;
    REAL mean_floor = floor(mean);
    EACH_ATTEMPT {
        PASTE(REAL, 2) pair = two_uniform(block, attempt, seed);
        REAL u = pair.x - 0.5f, edge = 0.5f - fabs(u);
        REAL shift = floor((2 * a / edge + b) * u + (mean - mean_floor) + 0.43f);
        if (!(shift >= -mean_floor && shift < 0x1p40f)) continue;
        long count = convert_long_sat(mean_floor) + (long)shift;
        if (edge >= 0.07f && pair.y <= 0.9277f - 3.6224f / (b - 2)) return count;
        float height = (float)pair.y * (1.1239f + 1.1328f / (b - 3.4f)) / (a / (float)(edge * edge) + b);
        if (log(height) <= log_poisson(count, mean, shift - (mean - mean_floor))) return count;
    }
    return 0;
}

/* A binomial sample for a `p` of at most 1/2, by Hörmann's transformed rejection (BTRS). The probability of `k`
 * successes is proportional to the product of the Poisson probabilities of `k` successes and of `n - k` failures. */
INLINE long draw_binomial(REAL p, long n, ulong block, ulong seed) {
    REAL mean = n * p, odds = p / (1 - p);
    if (!(mean >= 10))
        return by_inversion(exp(n * log1p(-p)), n * odds, odds, n < MAX_INVERSION_COUNT ? n : MAX_INVERSION_COUNT,
                            block, seed);
    float deviation = sqrt((float)(mean * (1 - p)));
    float b = 1.15f + 2.53f * deviation, a = 0.0248f * b + 0.01f * (float)p - 0.0873f;
    REAL mean_floor = floor(mean), mean_fraction = mean - mean_floor, mode_shift = floor(mean_fraction + p);
    long base = convert_long_sat(mean_floor);
#define LOG_PROBABILITY(shift)                                      \
    (log_poisson(base + (long)shift, mean, shift - mean_fraction) + \
     log_poisson(n - base - (long)shift, n - mean, mean_fraction - shift))
    EACH_ATTEMPT {
        PASTE(REAL, 2) pair = two_uniform(block, attempt, seed);
        REAL u = pair.x - 0.5f, edge = 0.5f - fabs(u), shift = floor((2 * a / edge + b) * u + mean_fraction + 0.5f);
        if (!(shift >= -mean_floor && shift < 0x1p40f) || base + (long)shift > n) continue;
        if (edge >= 0.07f && pair.y <= 0.92f - 4.2f / b) return base + (long)shift;
        float height = (float)pair.y * (2.83f + 5.1f / b) * deviation / (a / (float)(edge * edge) + b);
        if (log(height) <= LOG_PROBABILITY(shift) - LOG_PROBABILITY(mode_shift)) return base + (long)shift;
    }
    return 0;
}

/* A parameter of the distribution is an array with a step of 1, or of 0 if all elements share one value. */
#define PARAMETER(type, name) global const type *name, ulong name##_offset, ulong name##_step
#define PARAMETER_VALUE(name) name[name##_offset + i * name##_step]

KERNEL NAME(ulong first, global OUT *out, ulong count, ulong seed, PARAMETER(GIVEN, reals), PARAMETER(long, trials)) {
    FOR_EACH_INDEX(i, count) out[i] = DRAW(PARAMETER_VALUE(reals), HAS_TRIALS ? PARAMETER_VALUE(trials) : 0, first + i, seed);
}
