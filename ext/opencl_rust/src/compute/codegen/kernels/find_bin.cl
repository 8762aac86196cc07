/* The last bin whose lower edge is at most `value`. The first bin's is. The guess is nearly always right. */
#define DEFINE_FIND_BIN(T)                                                           \
    int opencl_rust_bin_##T(T value, global const T *edges, int last, int guess) {   \
        int low = clamp(guess, 0, last), high = low;                                 \
        if (value < edges[low]) low = 0;                                             \
        else if (high < last && value >= edges[high + 1]) high = last;               \
        while (low < high) {                                                         \
            int middle = high - (high - low) / 2;                                    \
            if (value >= edges[middle]) low = middle;                                \
            else high = middle - 1;                                                  \
        }                                                                            \
        return low;                                                                  \
    }

DEFINE_FIND_BIN(char)
DEFINE_FIND_BIN(uchar)
DEFINE_FIND_BIN(short)
DEFINE_FIND_BIN(ushort)
DEFINE_FIND_BIN(int)
DEFINE_FIND_BIN(uint)
DEFINE_FIND_BIN(long)
DEFINE_FIND_BIN(ulong)
DEFINE_FIND_BIN(float)
#ifdef cl_khr_fp64
DEFINE_FIND_BIN(double)
#endif
