// A Gaussian blur. The sampler decides what lies past the edges.
kernel void blur(read_only image2d_t sharp, write_only image2d_t soft, sampler_t sampler, float sigma) {
  int2 here = (int2)(get_global_id(0), get_global_id(1));
  int radius = (int)ceil(3 * sigma);
  float4 total = 0;
  float weights = 0;
  for (int y = -radius; y <= radius; y++)
    for (int x = -radius; x <= radius; x++) {
      float weight = exp(-(x * x + y * y) / (2 * sigma * sigma));
      total += weight * read_imagef(sharp, sampler, here + (int2)(x, y));
      weights += weight;
    }
  write_imagef(soft, here, total / weights);
}
