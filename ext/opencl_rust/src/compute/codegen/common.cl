/* The prelude of every kernel template. The generator defines two macros before it: NAME, the kernel's name, and
 * GROUP_SIZE, the work-group size, which is a power of two.
 *
 * Templates have two variants. In the CPU variant a work-group is one work-item, which walks a contiguous share of
 * the elements. In the GPU variant, neighbouring work-items take neighbouring elements, so that accesses coalesce. */

/* Whether this is the CPU variant. */
#define IS_CPU_VARIANT (GROUP_SIZE == 1)
/* The work-group's index in the whole range. `get_group_id` alone restarts at 0 in each slice, when a long launch is
 * cut into slices with global offsets. */
#define GROUP_ID (get_group_id(0) + get_global_offset(0) / GROUP_SIZE)

/* `FOR_EACH_INDEX(i, count) statement` runs the statement for each `ulong i` below `count`, spread over all work-items:
 * a contiguous share for each in the CPU variant, and a grid-stride loop in the GPU variant. */
#if IS_CPU_VARIANT
#define FOR_EACH_INDEX(i, count)                                                      \
    for (ulong share_ = ((count) + get_global_size(0) - 1) / get_global_size(0),      \
               i = get_global_id(0) * share_, end_ = min(i + share_, (ulong)(count)); \
         i < end_; i++)
#else
#define FOR_EACH_INDEX(i, count) for (ulong i = get_global_id(0); i < (count); i += get_global_size(0))
#endif

/* Begins a kernel's declaration: `kernel void`, with the required work-group size.
 *
 * LLVM uses only half of each AVX-512 register unless it is asked for more. NVIDIA's compiler ignores a limit on
 * registers for a kernel that states its work-group size, so a kernel with such a limit states none. */
#if IS_CPU_VARIANT && defined(OPENCL_RUST_CPU) && defined(__AVX512F__)
#define KERNEL kernel __attribute__((reqd_work_group_size(1, 1, 1), min_vector_width(512))) void
#elif defined(OPENCL_RUST_FEW_REGISTERS)
#define KERNEL kernel void
#else
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void
#endif
/* Begins the declaration of a helper function that is always inlined, except under Oclgrind, which cannot load some
 * inlined functions. */
#ifdef OPENCL_RUST_NO_INLINE
#define INLINE static
#else
#define INLINE static inline __attribute__((always_inline))
#endif
/* Put before a loop, to unroll it fully. */
#define UNROLL _Pragma("unroll")
/* A work-group barrier that orders accesses to local memory. */
#define LOCAL_BARRIER barrier(CLK_LOCAL_MEM_FENCE)
/* A work-group barrier that orders accesses to both local and global memory. */
#define GLOBAL_BARRIER barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
/* Put before a loop of some tens of iterations. A CPU with AVX-512 then runs it in masked vectors, with no scalar
 * remainder loop. */
#if defined(OPENCL_RUST_CPU) && IS_CPU_VARIANT && defined(__AVX512F__)
#define VECTORIZE_SHORT_LOOP _Pragma("clang loop vectorize_width(16) interleave_count(1) vectorize_predicate(enable)")
#else
#define VECTORIZE_SHORT_LOOP
#endif

/* Joins two tokens after expanding them: with T defined as float, PASTE(T, 4) is float4. */
#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_(a, b)

/* Passes a struct that the Rust side has declared. A struct argument cannot hold pointers, so each member is a
 * kernel parameter: `PARAMETERS(Type, name)` declares those in the kernel's parameter list, and
 * `UNPACK_PARAMETERS(Type, name)` in the kernel's body gathers them into a `const Type name`. */
#define PARAMETERS(Type, name) Type##_PARAMETERS(name)
#define UNPACK_PARAMETERS(Type, name) const Type name = {Type##_ARGUMENTS(name)}

/* The row and column of an element. Columns are the last axis, and rows are all other axes together. */
typedef struct {
    ulong row, column;
} Position;

/* `a / b`, in 32 bits if both fit. That division is several times as fast, and nearly always enough. */
INLINE ulong fast_div(ulong a, ulong b) { return (a | b) >> 32 ? a / b : (uint)a / (uint)b; }

/* `a / b`, rounded up. */
INLINE ulong ceil_div(ulong a, ulong b) { return fast_div(a + b - 1, b); }

/* Addition as a function-like macro, to pass as the `join` of a scan. */
#define PLUS(a, b) ((a) + (b))

/* Defines `T name(T value, local T *scratch, T *total)`, an exclusive scan over a work-group (Hillis-Steele,
 * double-buffered). It returns the values of all earlier work-items combined by `join`, or `identity` for the first,
 * and sets `*total` to the combination of all.
 *
 * Every work-item of the group must call it, with `scratch` of 2 * GROUP_SIZE values. Intel's CPU compiler may hoist a
 * load above its test, so `% GROUP_SIZE` keeps each index inside `scratch`. */
#define DEFINE_GROUP_EXCLUSIVE_SCAN(name, T, join, identity)                               \
    INLINE T name(T value, local T *scratch, T *total) {                                   \
        uint id = get_local_id(0), side = 0;                                               \
        LOCAL_BARRIER;                                                                     \
        scratch[id] = value;                                                               \
        LOCAL_BARRIER;                                                                     \
        _Pragma("unroll") for (uint step = 1; step < GROUP_SIZE; step *= 2) {              \
            if (id >= step) value = join(scratch[side + (id - step) % GROUP_SIZE], value); \
            side ^= GROUP_SIZE;                                                            \
            scratch[side + id] = value;                                                    \
            LOCAL_BARRIER;                                                                 \
        }                                                                                  \
        *total = scratch[side + GROUP_SIZE - 1];                                           \
        return id ? scratch[side + (id - 1) % GROUP_SIZE] : (T)(identity);                 \
    }
