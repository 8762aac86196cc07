/* The counter-based generator Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). It returns the 128 random bits of
 * one block. The key is the seed, and the counter is the block's number and an `attempt`, which gives rejection
 * sampling fresh bits for the same element. */

#ifndef HAS_PHILOX
#define HAS_PHILOX

uint4 philox(ulong block, uint attempt, ulong seed) {
    uint4 state = (uint4)((uint)block, (uint)(block >> 32), attempt, 0u);
    uint2 key = (uint2)((uint)seed, (uint)(seed >> 32));
#pragma unroll
    for (int round = 0; round < 10; round++) {
        ulong first = 0xD2511F53ul * state.x, second = 0xCD9E8D57ul * state.z;
        state = (uint4)((uint)(second >> 32) ^ state.y ^ key.x, (uint)second,
                        (uint)(first >> 32) ^ state.w ^ key.y, (uint)first);
        key += (uint2)(0x9E3779B9u, 0xBB67AE85u);
    }
    return state;
}

#endif
