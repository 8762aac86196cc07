/* Atomic maximum and minimum in global memory, by a compare-and-swap loop. A NaN replaces any number, and is never
 * replaced. */

#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif

/* The first read of the stored value. Most values do not beat it, and a plain read tells that far sooner than an
 * atomic read. The standard leaves such a racing read undefined, so only NVIDIA's GPUs and CPUs use it. */
#if defined(OPENCL_RUST_PTX) || defined(OPENCL_RUST_CPU)
#define OPENCL_RUST_PEEK(address, swap) (*(address))
#else
#define OPENCL_RUST_PEEK(address, swap) swap(address, 0, 0)
#endif

/* Defines `opencl_rust_extreme_T`, which stores `value` if it is larger than the stored value, or without
 * `is_largest`, smaller. */
#define OPENCL_RUST_DEFINE_EXTREME(T, BITS, swap)                                             \
    static void opencl_rust_extreme_##T(global void *address, T value, bool is_largest) {     \
        volatile global BITS *bits = (volatile global BITS *)address;                         \
        for (BITS expected, seen = OPENCL_RUST_PEEK(bits, swap);;) {                          \
            T stored = as_##T(seen);                                                          \
            if (stored != stored || (is_largest ? stored >= value : stored <= value)) return; \
            expected = seen;                                                                  \
            seen = swap(bits, expected, as_##BITS(value));                                    \
            if (seen == expected) return;                                                     \
        }                                                                                     \
    }

OPENCL_RUST_DEFINE_EXTREME(int, uint, atomic_cmpxchg)
OPENCL_RUST_DEFINE_EXTREME(uint, uint, atomic_cmpxchg)
OPENCL_RUST_DEFINE_EXTREME(float, uint, atomic_cmpxchg)
#ifdef cl_khr_int64_base_atomics
OPENCL_RUST_DEFINE_EXTREME(long, ulong, atom_cmpxchg)
OPENCL_RUST_DEFINE_EXTREME(ulong, ulong, atom_cmpxchg)
#ifdef cl_khr_fp64
OPENCL_RUST_DEFINE_EXTREME(double, ulong, atom_cmpxchg)
#endif
#endif
