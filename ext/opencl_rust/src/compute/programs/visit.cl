/* Computes each value exactly once and drops it, for operations that write through a table. */

KERNEL NAME(ulong count, PARAMETERS(Inputs, in)) {
    RECEIVE(Inputs, in);
    EACH(i, count / 4) four_from(&in, 4 * i);
    EACH(i, count % 4) element(&in, count / 4 * 4 + i);
}
