/* Puts a value in global memory if it is larger, or else smaller, than what is there. NaN wins, and stays. */

#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif

/* Most offers lose, and a plain read tells that far sooner than an atomic one. The standard leaves its result open. */
#if defined(OPENCL_RUST_PTX) || defined(OPENCL_RUST_CPU)
#define OPENCL_RUST_LOOK(place, swap) (*(place))
#else
#define OPENCL_RUST_LOOK(place, swap) swap(place, 0, 0)
#endif

#define OPENCL_RUST_OFFER(T, BITS, swap)                                                                  \
    static void opencl_rust_offer_##T(global void *place, T value, bool is_largest) {                     \
        volatile global BITS *bits = (volatile global BITS *)place;                                       \
        for (BITS expected, seen = OPENCL_RUST_LOOK(bits, swap);;) {                                      \
            T held = as_##T(seen);                                                                        \
            if (held != held || (is_largest ? held >= value : held <= value)) return;                     \
            expected = seen;                                                                              \
            seen = swap(bits, expected, as_##BITS(value));                                                \
            if (seen == expected) return;                                                                 \
        }                                                                                                 \
    }

OPENCL_RUST_OFFER(int, uint, atomic_cmpxchg)
OPENCL_RUST_OFFER(uint, uint, atomic_cmpxchg)
OPENCL_RUST_OFFER(float, uint, atomic_cmpxchg)
#ifdef cl_khr_int64_base_atomics
OPENCL_RUST_OFFER(long, ulong, atom_cmpxchg)
OPENCL_RUST_OFFER(ulong, ulong, atom_cmpxchg)
#ifdef cl_khr_fp64
OPENCL_RUST_OFFER(double, ulong, atom_cmpxchg)
#endif
#endif
