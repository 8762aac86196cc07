/* Additions to global memory that other work-items may be adding to. */

#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif

static void opencl_rust_add_uint(global void *place, uint value) { atomic_add((global uint *)place, value); }

static void opencl_rust_add_ulong(global void *place, ulong value) {
#ifdef cl_khr_int64_base_atomics
    atom_add((global ulong *)place, value);
#else
#ifdef __ENDIAN_LITTLE__
    uint lower = 0;
#else
    uint lower = 1;
#endif
    /* Whoever wraps the lower word carries into the upper one. */
    uint low = value;
    uint before = atomic_add((global uint *)place + lower, low);
    atomic_add((global uint *)place + 1 - lower, (uint)(value >> 32) + (before + low < low));
#endif
}

#define OPENCL_RUST_ADD_BY_SWAPS(name, T, BITS, swap)                                         \
    static void name(global void *place, T value) {                                           \
        BITS expected, seen = 0;                                                              \
        do {                                                                                  \
            expected = seen;                                                                  \
            seen = swap((global BITS *)place, expected, as_##BITS(as_##T(expected) + value)); \
        } while (seen != expected);                                                           \
    }

#ifdef OPENCL_RUST_PTX

OPENCL_RUST_ADD_BY_SWAPS(opencl_rust_add_tiny_float, float, uint, atomic_cmpxchg)

/* The instruction flushes denormals to zero. From 2^-100 up, a value drowns any denormal that it meets, and no sum with
 * it is one. */
static void opencl_rust_add_float(global void *place, float value) {
    if (!(fabs(value) < 0x1p-100f)) asm volatile("red.global.add.f32 [%0], %1;" ::"l"((ulong)place), "f"(value));
    else if (value != 0) opencl_rust_add_tiny_float(place, value);
}

static void opencl_rust_add_double(global void *place, double value) {
    asm volatile("red.global.add.f64 [%0], %1;" ::"l"((ulong)place), "d"(value));
}

#else

OPENCL_RUST_ADD_BY_SWAPS(opencl_rust_add_float, float, uint, atomic_cmpxchg)
#if defined(cl_khr_fp64) && defined(cl_khr_int64_base_atomics)
OPENCL_RUST_ADD_BY_SWAPS(opencl_rust_add_double, double, ulong, atom_cmpxchg)
#endif

#endif
