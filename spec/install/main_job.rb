# frozen_string_literal: true

# What an installed gem must be able to do. It prints its results, and then the native library that it loaded.

require "opencl_rust"

gpu = OpenCL.compute
x = gpu.array([1.0, 2.0, 3.0])
gpu.compile("kernel void twice(global float *x) { x[get_global_id(0)] *= 2; }").twice(x, global: x.size)
p x.to_a, (-x).sort.to_a, x.sum
puts $LOADED_FEATURES.grep(%r{/opencl_rust\.#{RbConfig::CONFIG["DLEXT"]}\z})
