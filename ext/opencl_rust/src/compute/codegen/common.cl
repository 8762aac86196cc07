/* Shared by every template. GROUP is the size of a work-group, a power of two. In the CPU shape that is one
 * work-item, which walks a contiguous share. In the GPU shape, neighbours take neighbouring elements. */

#define SERIAL (GROUP == 1)
/* The number of the work-group among those of all slices of a launch. */
#define GROUP_ID (get_group_id(0) + get_global_offset(0) / GROUP)

#if SERIAL
#define EACH(i, count)                                                                        \
    for (ulong share_ = ((count) + get_global_size(0) - 1) / get_global_size(0),              \
               i = get_global_id(0) * share_, end_ = min(i + share_, (ulong)(count));         \
         i < end_; i++)
#else
#define EACH(i, count) for (ulong i = get_global_id(0); i < (count); i += get_global_size(0))
#endif

/* Unless it is asked, LLVM uses only half of each of AVX-512's registers. NVIDIA's compiler disregards a limit of registers
 * for a kernel that states its work-group size. */
#if SERIAL && defined(OPENCL_RUST_CPU) && defined(__AVX512F__)
#define KERNEL kernel __attribute__((reqd_work_group_size(1, 1, 1), min_vector_width(512))) void
#elif defined(OPENCL_RUST_FEW_REGISTERS)
#define KERNEL kernel void
#else
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
#endif
#ifdef OPENCL_RUST_NO_INLINE
#define INLINE static
#else
#define INLINE static inline __attribute__((always_inline))
#endif
#define UNROLL _Pragma("unroll")
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
#define SYNC_GLOBAL barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
/* It stands before a loop of some tens of rounds. A CPU then takes it in masked vectors, and leaves no scalar rest. */
#if defined(OPENCL_RUST_CPU) && SERIAL && defined(__AVX512F__)
#define SHORT_LOOP _Pragma("clang loop vectorize_width(16) interleave_count(1) vectorize_predicate(enable)")
#else
#define SHORT_LOOP
#endif

#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_(a, b)

/* A struct that Rust has declared comes as one parameter for each of its members, since it may hold pointers. */
#define PARAMETERS(Type, name) Type##_PARAMETERS(name)
#define RECEIVE(Type, name) const Type name = {Type##_ARGUMENTS(name)}

/* An element among the rows and columns of a body. */
typedef struct {
    ulong row, column;
} Position;

/* A division of 32 bits is several times as quick, and nearly always enough. */
INLINE ulong quotient(ulong a, ulong b) { return (a | b) >> 32 ? a / b : (uint)a / (uint)b; }

INLINE ulong quotient_up(ulong a, ulong b) { return quotient(a + b - 1, b); }

#define PLUS(a, b) ((a) + (b))

/* Defines `T name(T value, local T *scratch, T *total)`: the values of the work-items before this one, joined by
 * `join`. All work-items of a group call it, with room for 2 * GROUP values. Intel's compiler for CPUs may load
 * ahead of a test, so each index stays inside that room. */
#define DEFINE_GROUP_SCAN(name, T, join, identity)                                            \
    INLINE T name(T value, local T *scratch, T *total) {                                      \
        uint id = get_local_id(0), side = 0;                                                  \
        SYNC;                                                                                 \
        scratch[id] = value;                                                                  \
        SYNC;                                                                                 \
        _Pragma("unroll") for (uint step = 1; step < GROUP; step *= 2) {                      \
            if (id >= step) value = join(scratch[side + (id - step) % GROUP], value);         \
            side ^= GROUP;                                                                    \
            scratch[side + id] = value;                                                       \
            SYNC;                                                                             \
        }                                                                                     \
        *total = scratch[side + GROUP - 1];                                                   \
        return id ? scratch[side + (id - 1) % GROUP] : (T)(identity);                         \
    }
