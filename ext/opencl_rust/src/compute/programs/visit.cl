/* Evaluates each of `count` elements exactly once and discards the result, for fused operations that have side
 * effects, such as a scatter. `element` evaluates one element by its flat index, and `four_elements` four. */

KERNEL NAME(ulong count, PARAMETERS(Inputs, in)) {
    UNPACK_PARAMETERS(Inputs, in);
    FOR_EACH_INDEX(i, count / 4) four_elements(&in, 4 * i);
    FOR_EACH_INDEX(i, count % 4) element(&in, count / 4 * 4 + i);
}
