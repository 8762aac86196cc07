/* Values that a user's operator makes a value of. It need not commute, so only scans take this reducer, since they keep
 * the order. */

typedef struct {
    R value;
} Partial;

INLINE Partial lift(R value, ulong index) { return (Partial){value}; }
INLINE Partial init(void) { return lift(opencl_rust_identity(), 0); }
INLINE Partial combine(Partial a, Partial b) { return lift(opencl_rust_join(a.value, b.value), 0); }
INLINE OUT finish(Partial all, ulong length) { return (OUT)all.value; }
