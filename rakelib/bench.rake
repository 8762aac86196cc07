# frozen_string_literal: true

desc "Time calls, replay, transfers and loading beside C, PyOpenCL and opencl_ruby_ffi"
task(bench: :compile) { ruby "bench/run.rb" }

namespace :bench do
  desc "Time whole jobs beside CuPy, PyTorch, JAX and NumPy"
  task(jobs: :compile) { ruby "bench/run.rb", "jobs" }

  desc "Time gradients, layers and your own C beside PyTorch, CuPy and PyOpenCL"
  task(learning: :compile) { ruby "bench/run.rb", "learning" }

  desc "Time single operations beside PyTorch and CuPy, or NumPy, and check each result"
  task(wide: :compile) { ruby "bench/run.rb", "wide" }
end
