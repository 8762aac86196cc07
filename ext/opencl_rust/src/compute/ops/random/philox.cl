/* Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). The key is the seed, and the counter numbers the blocks
 * of four values in its stream. A launch begins at block `first`. A draw that is rejected makes another `attempt`. */

#ifndef HAS_PHILOX
#define HAS_PHILOX

uint4 philox(ulong block, uint attempt, ulong seed) {
    uint4 state = (uint4)((uint)block, (uint)(block >> 32), attempt, 0u);
    uint2 key = (uint2)((uint)seed, (uint)(seed >> 32));
#pragma unroll
    for (int round = 0; round < 10; round++) {
        ulong first = 0xD2511F53ul * state.x, second = 0xCD9E8D57ul * state.z;
        state = (uint4)((uint)(second >> 32) ^ state.y ^ key.x, (uint)second, (uint)(first >> 32) ^ state.w ^ key.y, (uint)first);
        key += (uint2)(0x9E3779B9u, 0xBB67AE85u);
    }
    return state;
}

#endif
