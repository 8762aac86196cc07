// Kernels that many specs share, so that they are compiled once.

kernel void saxpy(float a, global const float *x, global float *y) {
  size_t i = get_global_id(0);
  y[i] += a * x[i];
}

kernel void store(global int *out, int value) { out[get_global_id(0)] = value; }

kernel void add(global int *values, int amount) { values[get_global_id(0)] += amount; }

kernel void is_null(global int *out, global const int *pointer) { *out = pointer == 0; }

kernel void reverse_groups(global int *values, local int *scratch) {
  size_t i = get_local_id(0);
  scratch[i] = values[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  values[get_global_id(0)] = scratch[get_local_size(0) - 1 - i];
}

// The number of dimensions, then the global size, local size and offset of each axis.
kernel void describe_range(global int *out) {
  for (uint axis = 0; axis < 3; axis++)
    if (get_global_id(axis) != get_global_offset(axis)) return;
  out[0] = get_work_dim();
  for (uint axis = 0; axis < 3; axis++) {
    out[1 + axis] = get_global_size(axis);
    out[4 + axis] = get_local_size(axis);
    out[7 + axis] = get_global_offset(axis);
  }
}

kernel void spin(global uint *state, uint rounds) {
  uint value = *state;
  for (uint round = 0; round < rounds; round++) value = (value ^ (value >> 7)) * 1664525u + round;
  *state = value;
}
