/* Atomic additions to global memory, for each element type. Where the device has no such instruction, floats use a
 * compare-and-swap loop, and 64-bit integers two 32-bit additions. */

#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif

static void opencl_rust_add_uint(global void *address, uint value) { atomic_add((global uint *)address, value); }

static void opencl_rust_add_ulong(global void *address, ulong value) {
#ifdef cl_khr_int64_base_atomics
    atom_add((global ulong *)address, value);
#else
#ifdef __ENDIAN_LITTLE__
    uint lower = 0;
#else
    uint lower = 1;
#endif
    /* The work-item whose addition wraps the lower word adds the carry to the upper word. */
    uint low = value;
    uint before = atomic_add((global uint *)address + lower, low);
    atomic_add((global uint *)address + 1 - lower, (uint)(value >> 32) + (before + low < low));
#endif
}

/* Defines `void name(address, T value)`, which adds by a compare-and-swap loop on the unsigned type BITS. */
#define OPENCL_RUST_DEFINE_CAS_ADD(name, T, BITS, compare_and_swap)                                         \
    static void name(global void *address, T value) {                                                       \
        BITS expected, seen = 0;                                                                            \
        do {                                                                                                \
            expected = seen;                                                                                \
            seen = compare_and_swap((global BITS *)address, expected, as_##BITS(as_##T(expected) + value)); \
        } while (seen != expected);                                                                         \
    }

#ifdef OPENCL_RUST_PTX

OPENCL_RUST_DEFINE_CAS_ADD(opencl_rust_add_tiny_float, float, uint, atomic_cmpxchg)

/* PTX's atomic float addition flushes denormals to zero, so tiny values take the compare-and-swap loop. From 2^-100
 * up, a value absorbs any denormal that it is added to, and the sum is never a denormal. */
static void opencl_rust_add_float(global void *address, float value) {
    if (!(fabs(value) < 0x1p-100f)) asm volatile("red.global.add.f32 [%0], %1;" ::"l"((ulong)address), "f"(value));
    else if (value != 0) opencl_rust_add_tiny_float(address, value);
}

static void opencl_rust_add_double(global void *address, double value) {
    asm volatile("red.global.add.f64 [%0], %1;" ::"l"((ulong)address), "d"(value));
}

#else

OPENCL_RUST_DEFINE_CAS_ADD(opencl_rust_add_float, float, uint, atomic_cmpxchg)
#if defined(cl_khr_fp64) && defined(cl_khr_int64_base_atomics)
OPENCL_RUST_DEFINE_CAS_ADD(opencl_rust_add_double, double, ulong, atom_cmpxchg)
#endif

#endif
