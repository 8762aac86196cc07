/* The reducer for the sum of squared deviations from the mean, in one pass: `sum(x * x) - sum(x)^2 / length`. The
 * values are floats that were widened to doubles, and shifted by one of the values of the same result. So no square
 * overflows, and cancellation loses at most a factor of `length`, which a double's 29 extra bits make up for. */

typedef struct {
    R sum, squares;
} Partial;

INLINE Partial lift(R value, ulong index) { return (Partial){value, value * value}; }
INLINE Partial init(void) { return lift(0, 0); }
INLINE R padding(R other) { return 0; }
INLINE Partial combine(Partial a, Partial b) { return (Partial){a.sum + b.sum, a.squares + b.squares}; }

INLINE Partial lift_four(R4 four, ulong index, ulong stride) {
    return combine(combine(lift(four.x, 0), lift(four.y, 0)), combine(lift(four.z, 0), lift(four.w, 0)));
}

INLINE Partial lift_block(const R *values, uint count, ulong index) {
    R4 sums = 0, squares = 0;
    for (uint k = 0; k < count / 4; k++) {
        R4 four = vload4(k, values);
        sums += four, squares += four * four;
    }
    Partial all = {(sums.x + sums.y) + (sums.z + sums.w), (squares.x + squares.y) + (squares.z + squares.w)};
    for (uint k = count / 4 * 4; k < count; k++) all = combine(all, lift(values[k], 0));
    return all;
}

INLINE OUT finish(Partial all, ulong length) {
    R spread = all.squares - all.sum * (all.sum / length);
    return spread < 0 ? 0 : spread;
}
