# frozen_string_literal: true

desc "Time calls, replay, transfers and loading beside C, PyOpenCL and opencl_ruby_ffi"
task(bench: :compile) { ruby "bench/run.rb" }

namespace :bench do
  desc "Time whole jobs beside CuPy, PyTorch, JAX and NumPy"
  task(jobs: :compile) { ruby "bench/run.rb", "jobs" }

  desc "Time array operations beside CuPy, PyOpenCL, NumPy and Numo"
  task(arrays: :compile) { ruby "bench/run.rb", "arrays" }

  desc "Time products, solvers, transforms and filters beside CuPy, CLBlast and NumPy"
  task(algebra: :compile) { ruby "bench/run.rb", "algebra" }
end
