/* One pass of a Fourier transform, in Stockham's order. A work-group transforms LANES lanes of LENGTH values in local
 * memory, in place, with a stage for each radix. STAGES lists them as STAGE(radix, span, table): the stage splits runs
 * of `span` values, and its roots of unity begin at that index of `tables`.
 *
 * The array has slices of `columns * LENGTH` values, and a lane is one column of a slice. The earlier passes have
 * made transforms of `done` values, which are `inner` apart. In memory, a slice of the input ends after `given` values,
 * and zeros follow; one of the output ends after `kept`. With READS_ACROSS or WRITES_ACROSS, neighbours in memory lie
 * in neighbouring lanes. */

#if READS_REAL
#define INPUT PART
#define READ_INPUT(index) from_real(in[index])
#else
#define INPUT NUMBER
#define READ_INPUT(index) in[index]
#endif

/* An index of padding follows each run that the first stage leaves, so that those begin in different banks. */
#define SLOT(lane, index) ((lane) * PITCH + (index) + (index) / (LENGTH / FIRST_RADIX))

/* Where the stages before the one of `wanted_span` have left the run whose frequencies end in the digits `run`. */
INLINE uint start_of_run(uint run, uint wanted_span) {
    uint start = 0;
#define STAGE(radix, span, table)                \
    if (span > wanted_span) {                    \
        start += run % radix * (span / radix);   \
        run /= radix;                            \
    }
    STAGES
#undef STAGE
    return start;
}

/* The root of unity of so many steps: the nearest earlier one of a table of at least 512, turned on by a short series.
 * The table has every `2 ** shift`th root, and `step` is the angle of one. */
INLINE NUMBER root(PLACE steps, global const NUMBER *coarse, uint shift, PART step) {
    NUMBER near = coarse[steps >> shift];
    PART angle = (PART)(steps & (((PLACE)1 << shift) - 1)) * step, square = angle * angle;
#if !IS_DOUBLE
    NUMBER change = (NUMBER)(square * -0.5f, angle * (square * (1.0f / 6) - 1));
#else
    NUMBER change = (NUMBER)(square * (square * (1.0 / 24 - square * (1.0 / 720)) - 0.5),
                             angle * (square * (1.0 / 6 - square * (1.0 / 120 - square * (1.0 / 5040))) - 1));
#endif
    return near + times(near, change);
}

/* The inverse is the conjugate of the transform of the conjugate, so `in_sign` and `out_sign` are then -1. */
#define PASS_PARAMETERS                                                                                              \
    global const INPUT *restrict in, ulong in_offset, global NUMBER *restrict out,                              \
        global const NUMBER *restrict tables, global const NUMBER *restrict coarse, uint shift, PART step,      \
        PART in_sign, PART out_sign, PART scale, ulong lanes, ulong columns, ulong inner, ulong done, ulong given, \
        ulong kept

#define EACH_VALUE(r) UNROLL for (uint r = 0; r < MOST_RADIX; r++) if (r < radix)

INLINE void stage(PASS_PARAMETERS, local NUMBER *tile, uint radix, uint span, uint table) {
    bool is_first = span == LENGTH, is_last = span == radix, is_across = is_last ? WRITES_ACROSS : READS_ACROSS;
    uint per_lane = LENGTH / radix, runs = LENGTH / span, gap = span / radix;
    SHARE(work, LANES * per_lane) {
        uint lane = is_across ? work % LANES : work / per_lane, own = is_across ? work / LANES : work % per_lane;
        uint within = own / runs, index = start_of_run(own % runs, span) + within;
        /* The values of a butterfly lie in one run of the first stage, or in one each. */
        local NUMBER *slots = tile + SLOT(lane, index);
        uint slot_gap = is_first ? gap + 1 : gap;
        PLACE number = (PLACE)get_group_id(0) * LANES + lane;
        if (number >= (PLACE)lanes) continue;
        PLACE slice = number / (PLACE)columns, column = number - slice * (PLACE)columns;
        PLACE stride = done * inner, low = column % stride;

        NUMBER values[MOST_RADIX];
        if (is_first) {
            EACH_VALUE(r) {
                PLACE at = column + (own + r * gap) * (PLACE)columns;
                values[r] = at < (PLACE)given ? READ_INPUT(in_offset + (slice * (PLACE)given + at)) : ZERO;
            }
            if (done > 1) {
                PLACE frequency = low / (PLACE)inner;
                EACH_VALUE(r) values[r] = times(values[r], root(frequency * (own + r * gap), coarse, shift, step));
            } else {
                EACH_VALUE(r) values[r].y *= in_sign;
            }
        } else {
            EACH_VALUE(r) values[r] = slots[r * slot_gap];
        }

        butterfly(values, radix, tables + table);

        if (is_last) {
            EACH_VALUE(r) {
                PLACE at = (column - low) * LENGTH + low + (own + r * runs) * stride;
                if (at < (PLACE)kept) out[slice * (PLACE)kept + at] = values[r] * (NUMBER)(scale, scale * out_sign);
            }
        } else {
            global const NUMBER *twiddles = tables + table + radix + within;
            EACH_VALUE(r) slots[r * slot_gap] = r ? times(values[r], twiddles[r * gap]) : values[r];
        }
    }
}

KERNEL NAME(PASS_PARAMETERS) {
    local NUMBER tile[LANES * PITCH];
#define STAGE(radix, span, table)                                                                                 \
    stage(in, in_offset, out, tables, coarse, shift, step, in_sign, out_sign, scale, lanes, columns, inner, done, \
          given, kept, tile, radix, span, table);                                                                 \
    if (span > radix) SYNC;
    STAGES
}
