// Keeps the pull between two close stars finite.
#define SOFTENING 0.01f

// Adds to each star's velocity the pull of all the stars, which together have a mass of 1. Each work-group reads
// them into local memory, TILE at a time.
kernel void accelerate(global const float *position, global float *velocity, int stars, float interval) {
  local float3 tile[TILE];
  int star = get_global_id(0), lane = get_local_id(0);
  float3 here = vload3(min(star, stars - 1), position), pull = 0;
  for (int first = 0; first < stars; first += TILE) {
    tile[lane] = vload3(min(first + lane, stars - 1), position);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int other = 0; other < min(TILE, stars - first); other++) {
      float3 gap = tile[other] - here;
      float nearness = rsqrt(dot(gap, gap) + SOFTENING);
      pull += gap * (nearness * nearness * nearness);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (star < stars) vstore3(vload3(star, velocity) + pull * (interval / stars), star, velocity);
}
