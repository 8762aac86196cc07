#ifdef PASSES_NAN_ON
/* NaN is larger than any number, so that it stays in a running extreme. */
INLINE R opencl_rust_larger(R a, R b) { return a > b || a != a ? a : b; }
#endif

