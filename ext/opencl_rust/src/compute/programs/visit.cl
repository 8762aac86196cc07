/* Computes each value exactly once and drops it, for operations that write through a table. */

KERNEL NAME(ulong count INPUTS) {
    EACH(i, count / 4) four_from(4 * i PASS);
    EACH(i, count % 4) element(count / 4 * 4 + i PASS);
}
