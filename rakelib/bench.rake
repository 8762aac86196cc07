# frozen_string_literal: true

desc "Time calls, replay, transfers and loading beside C, PyOpenCL and opencl_ruby_ffi"
task(bench: :compile) { ruby "bench/run.rb" }

namespace :bench do
  desc "Time array operations beside CuPy, PyOpenCL, NumPy and Numo"
  task(arrays: :compile) { ruby "bench/run.rb", "arrays" }
end
