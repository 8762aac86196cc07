// A box blur. Colours are weighted by alpha, so that what is transparent does not tint its neighbours.
kernel void blur(global const uchar4 *source, global uchar4 *target, int radius) {
  const int2 here = (int2)(get_global_id(0), get_global_id(1));
  const int2 size = (int2)(get_global_size(0), get_global_size(1));
  uint4 sum = 0;
  for (int dy = -radius; dy <= radius; dy++) {
    for (int dx = -radius; dx <= radius; dx++) {
      const int2 there = clamp(here + (int2)(dx, dy), (int2)(0), size - 1);
      const uint4 pixel = convert_uint4(source[there.y * size.x + there.x]);
      sum += (uint4)(pixel.xyz * pixel.w, pixel.w);
    }
  }
  const uint taps = (2 * radius + 1) * (2 * radius + 1);
  target[here.y * size.x + here.x] = convert_uchar4(sum / (uint4)((uint3)(max(sum.w, 1u)), taps));
}
