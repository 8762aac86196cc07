// Each particle is its position (x, y) and its velocity (z, w). A mass at the centre pulls on all of them.

float pull_at(float radius) { return 0.2f / (radius * radius + 0.02f); }

// Lays the particles along a bar, each with the speed of a circular orbit.
kernel void place(global float4 *particles, global const float2 *noise) {
  size_t i = get_global_id(0);
  float2 position = noise[i] * (float2)(0.32f, 0.035f);
  float radius = length(position);
  float2 velocity = normalize((float2)(-position.y, position.x)) * sqrt(pull_at(radius) * radius);
  particles[i] = (float4)(position, velocity);
}

kernel void move(global float4 *particles, float interval) {
  float4 particle = particles[get_global_id(0)];
  particle.zw -= normalize(particle.xy) * pull_at(length(particle.xy)) * interval;
  particle.xy += particle.zw * interval;
  particles[get_global_id(0)] = particle;
}
