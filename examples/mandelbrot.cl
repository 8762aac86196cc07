// Points of the set are black. The others take a colour from how soon they escape.
kernel void mandelbrot(global uchar4 *pixels, float2 centre, float pixel_size, int limit) {
  int x = get_global_id(0), y = get_global_id(1);
  int width = get_global_size(0), height = get_global_size(1);
  float2 c = centre + pixel_size * (float2)(x - (width - 1) / 2.0f, (height - 1) / 2.0f - y), z = 0;
  int steps = 0;
  for (; steps < limit && dot(z, z) < 256; steps++) z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;

  float3 colour = 0;
  if (steps < limit) {
    // The fraction of the last step removes the bands between whole counts.
    float escape = fmax(steps + 3 - log2(log2(dot(z, z))), 0.0f);
    colour = 0.5f - 0.5f * cos(0.9f * sqrt(escape) + (float3)(-1.2f, -0.7f, -0.1f));
  }
  pixels[y * width + x] = convert_uchar4_sat_rte(255 * (float4)(colour, 1));
}
