/* The reducer for a user's associative operator. The operator need not be commutative, so only the scan kernels take
 * this reducer, since they keep the values in order. They need no `lift_four`, `lift_block` or `padding`. */

typedef struct {
    R value;
} Partial;

INLINE Partial lift(R value, ulong index) { return (Partial){value}; }
INLINE Partial init(void) { return lift(opencl_rust_identity(), 0); }
INLINE Partial combine(Partial a, Partial b) { return lift(opencl_rust_join(a.value, b.value), 0); }
INLINE OUT finish(Partial all, ulong length) { return (OUT)all.value; }
