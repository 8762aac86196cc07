/* One pass of an FFT over global memory. The passes follow Stockham's autosort order, so no separate reordering is
 * needed.
 *
 * A lane is one sequence of LENGTH values that this pass transforms. A work-group transforms LANES lanes in local
 * memory, in place, by decimation in frequency, with a stage for each radix. STAGES lists the stages as STAGE(radix,
 * span, table): a stage splits runs of `span` values, and its twiddle factors begin at index `table` of `tables`. For a
 * LENGTH of 48:
 *
 *   STAGE(16, 48, 0)   3 butterflies of radix 16 leave 16 runs of 3 values
 *   STAGE(3, 3, 64)    16 butterflies of radix 3 give the results
 *
 * The array consists of slices of `columns * LENGTH` values, and a lane is one column of a slice. The earlier passes
 * have made DFTs of `prior_length` values, which lie `inner` apart. In memory, a slice of the input ends after
 * `in_size` values and is padded with zeros, and a slice of the output is cut off after `out_size`. With READS_ACROSS
 * or WRITES_ACROSS, neighbours in memory lie in neighbouring lanes. */

#if READS_REAL
#define INPUT PART
#define READ_INPUT(index) from_real(in[index])
#else
#define INPUT NUMBER
#define READ_INPUT(index) in[index]
#endif

/* The index of a value in local memory. One value of padding follows each run that the first stage leaves, so that
 * those runs begin in different banks. */
#define SLOT(lane, index) ((lane) * PITCH + (index) + (index) / (LENGTH / FIRST_RADIX))

/* Digit reversal: returns where the stages before the one of `wanted_span` have left the run whose frequencies end in
 * the digits `run`. */
INLINE uint start_of_run(uint run, uint wanted_span) {
    uint start = 0;
#define STAGE(radix, span, table)              \
    if (span > wanted_span) {                  \
        start += run % radix * (span / radix); \
        run /= radix;                          \
    }
    STAGES
#undef STAGE
    return start;
}

/* Returns the twiddle factor between passes, `exp(-i * steps * step)`. The table `coarse` holds the factor for every
 * `2 ** shift` steps, and has at least 512 entries unless `shift` is 0. A short Taylor series rotates the entry by the
 * remaining angle. */
INLINE NUMBER pass_twiddle(INDEX steps, global const NUMBER *coarse, uint shift, PART step) {
    NUMBER nearest = coarse[steps >> shift];
    PART angle = (PART)(steps & (((INDEX)1 << shift) - 1)) * step, square = angle * angle;
#if !IS_DOUBLE
    NUMBER change = (NUMBER)(square * -0.5f, angle * (square * (1.0f / 6) - 1));
#else
    NUMBER change = (NUMBER)(square * (square * (1.0 / 24 - square * (1.0 / 720)) - 0.5),
                             angle * (square * (1.0 / 6 - square * (1.0 / 120 - square * (1.0 / 5040))) - 1));
#endif
    return nearest + multiply(nearest, change);
}

/* An inverse FFT is computed as `conjugate(fft(conjugate(x)))`. `in_sign` and `out_sign` multiply the imaginary parts,
 * and are -1 to conjugate. */
#define PASS_PARAMETERS                                                                                       \
    global const INPUT *restrict in, ulong in_offset, global NUMBER *restrict out,                            \
        global const NUMBER *restrict tables, global const NUMBER *restrict coarse, uint shift, PART step,    \
        PART in_sign, PART out_sign, PART scale, ulong lanes, ulong columns, ulong inner, ulong prior_length, \
        ulong in_size, ulong out_size

#define EACH_VALUE(r) UNROLL for (uint r = 0; r < MAX_RADIX; r++) if (r < radix)

/* Runs one stage on all lanes of the work-group. The first stage reads global memory, and the last writes it. */
INLINE void stage(PASS_PARAMETERS, local NUMBER *tile, uint radix, uint span, uint table) {
    bool is_first = span == LENGTH, is_last = span == radix, is_across = is_last ? WRITES_ACROSS : READS_ACROSS;
    uint per_lane = LENGTH / radix, runs = LENGTH / span, gap = span / radix;
    SHARE(work, LANES * per_lane) {
        uint lane = is_across ? work % LANES : work / per_lane, nth = is_across ? work / LANES : work % per_lane;
        uint within = nth / runs, index = start_of_run(nth % runs, span) + within;
        /* In the first stage, each value of a butterfly lies in a different padded run. Later, all lie in the same
         * one. */
        local NUMBER *slots = tile + SLOT(lane, index);
        uint slot_gap = is_first ? gap + 1 : gap;
        INDEX number = (INDEX)get_group_id(0) * LANES + lane;
        if (number >= (INDEX)lanes) continue;
        INDEX slice = number / (INDEX)columns, column = number - slice * (INDEX)columns;
        INDEX stride = prior_length * inner, low = column % stride;

        NUMBER values[MAX_RADIX];
        if (is_first) {
            EACH_VALUE(r) {
                INDEX at = column + (nth + r * gap) * (INDEX)columns;
                values[r] = at < (INDEX)in_size ? READ_INPUT(in_offset + (slice * (INDEX)in_size + at)) : ZERO;
            }
            if (prior_length > 1) {
                INDEX frequency = low / (INDEX)inner;
                EACH_VALUE(r)
                    values[r] = multiply(values[r], pass_twiddle(frequency * (nth + r * gap), coarse, shift, step));
            } else {
                EACH_VALUE(r) values[r].y *= in_sign;
            }
        } else {
            EACH_VALUE(r) values[r] = slots[r * slot_gap];
        }

        butterfly(values, radix, tables + table);

        if (is_last) {
            EACH_VALUE(r) {
                INDEX at = (column - low) * LENGTH + low + (nth + r * runs) * stride;
                if (at < (INDEX)out_size)
                    out[slice * (INDEX)out_size + at] = values[r] * (NUMBER)(scale, scale * out_sign);
            }
        } else {
            global const NUMBER *twiddles = tables + table + radix + within;
            EACH_VALUE(r) slots[r * slot_gap] = r ? multiply(values[r], twiddles[r * gap]) : values[r];
        }
    }
}

KERNEL NAME(PASS_PARAMETERS) {
    local NUMBER tile[LANES * PITCH];
#define STAGE(radix, span, table)                                                                           \
    stage(in, in_offset, out, tables, coarse, shift, step, in_sign, out_sign, scale, lanes, columns, inner, \
          prior_length, in_size, out_size, tile, radix, span, table);                                       \
    if (span > radix) LOCAL_BARRIER;
    STAGES
}
