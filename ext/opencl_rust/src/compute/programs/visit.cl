/* Evaluates each of `count` elements exactly once and discards the result, for fused operations that have side
 * effects, such as a scatter. `element` evaluates one element by its flat index, and `four_from` four. */

KERNEL NAME(ulong count, PARAMETERS(Inputs, in)) {
    RECEIVE(Inputs, in);
    EACH(i, count / 4) four_from(&in, 4 * i);
    EACH(i, count % 4) element(&in, count / 4 * 4 + i);
}
