/* Runs several maps and reductions (stages) in one launch, as for a softmax, where each row needs only its own
 * results of the earlier stages. A work-group takes `band` rows through all stages, and finds those results in its
 * cache.
 *
 * The host defines STAGES as STAGE(0) STAGE(1) and so on, and RESULTS_PER_ROW as the parameters `per_row0`,
 * `per_row1` and so on: how many results each stage has for one row. `stage_N`, `Inputs_N` and the STAGE_ macros for
 * arguments are generated for each stage. */

/* Runs one stage on its results for the rows from `first` up to `end`. */
#define STAGE(number)                                                       \
    const Inputs_##number in##number = STAGE_INPUTS_##number;               \
    stage_##number(first * per_row##number, end * per_row##number, scratch, \
        STAGE_ARGUMENTS_##number(&in##number));                             \
    AFTER_STAGE;

KERNEL NAME(ulong rows, ulong band RESULTS_PER_ROW STAGE_PARAMETERS) {
    /* Each work-item has room for the largest partial result of any reduction of real numbers. */
    local ulong scratch[3 * GROUP_SIZE];
#if IS_CPU_VARIANT
#define AFTER_STAGE
    FOR_EACH_INDEX(band_index, ceil_div(rows, band)) {
#else
#define AFTER_STAGE GLOBAL_BARRIER
    ulong band_index = GROUP_ID;
    {
#endif
        ulong first = band_index * band, end = min(first + band, rows);
        STAGES
    }
}
