/* Maps and reductions, one after the other, where each row needs only its own results of the earlier ones. A
 * work-group takes a `band` of rows through all stages, and finds those results in its cache.
 *
 * STAGES lists the stages as STAGE(number), and SHARES declares how many results each has for a row. */

#define STAGE(number)                                                                                            \
    const Inputs_##number in##number = STAGE_INPUTS_##number;                                                    \
    stage_##number(first * share##number, end * share##number, scratch, STAGE_ARGUMENTS_##number(&in##number));  \
    AFTER_STAGE;

KERNEL NAME(ulong rows, ulong band SHARES STAGE_PARAMETERS) {
    /* Each work-item has room for the largest partial result of a reduction of real numbers. */
    local ulong scratch[3 * GROUP];
#if SERIAL
#define AFTER_STAGE
    EACH(number, quotient_up(rows, band)) {
#else
#define AFTER_STAGE SYNC_GLOBAL
    ulong number = GROUP_ID;
    {
#endif
        ulong first = number * band, end = min(first + band, rows);
        STAGES
    }
}
