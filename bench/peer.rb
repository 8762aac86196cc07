# frozen_string_literal: true

require "fileutils"
require "json"
require "rbconfig"

# One implementation under test, in a process of its own that lives for the whole run.
#
# It reads lines of `ROW COUNT BYTES`. For each it runs the row COUNT times, waits for the device, checks the result,
# and answers with the seconds taken, or -1 if the result is wrong, or `none` if it has no such operation.
class Peer
  ROOT = File.expand_path("..", __dir__)
  PYTHON = ENV.fetch("PYTHON", "python3")
  PYTHON_MODULES = {
    "PyOpenCL" => %w[pyopencl mako], "CuPy" => %w[cupy], "NumPy" => %w[numpy scipy], "PyTorch" => %w[torch],
    "JAX" => %w[jax]
  }.freeze

  class << self
    # The platform and device indices that every peer is given.
    attr_accessor :place

    def ours(env = {}, script = "worker.rb")
      new("ours", env, RbConfig.ruby, "-I", "#{ROOT}/lib", "#{__dir__}/#{script}")
    end

    def c(env = {}, library = nil, events: true)
      name = events ? "C" : "C, no events"
      program = "#{ROOT}/tmp/bench-worker#{"-alone" if library}#{"-no-events" unless events}"
      FileUtils.mkdir_p(File.dirname(program))
      built = system(ENV.fetch("CC", "cc"), "-O2", "-o", program, "#{__dir__}/worker.c", library || "-lOpenCL")
      return absent(name, "it needs a compiler and the OpenCL headers") unless built

      new(name, events ? env : { **env, "BENCH_NO_EVENTS" => "1" }, program)
    end

    def python(script = "worker.py", name: "PyOpenCL")
      return if unwanted?(name)

      modules = PYTHON_MODULES.fetch(name)
      is_installed = quietly(PYTHON, "-c", "import importlib.util as u; assert all(map(u.find_spec, #{modules}))")
      return absent(name, "pip install #{modules.join(" ")}") unless is_installed

      new(name, { "PYTHONWARNINGS" => "ignore", "BENCH_LIBRARY" => name }, PYTHON, "-B", "#{__dir__}/#{script}")
    end

    # The variables that have the drivers keep their built programs in `folder`.
    def caches_in(folder) = %w[XDG_CACHE_HOME POCL_CACHE_DIR CUDA_CACHE_PATH].to_h { [_1, folder] }

    def predecessor
      command = [RbConfig.ruby, *(["-I", ENV["PREDECESSOR_LIB"]] if ENV["PREDECESSOR_LIB"])]
      probe = "require 'opencl_ruby_ffi'; exit !OpenCL.respond_to?(:staging)"
      return new("opencl_ruby_ffi", {}, *command, "#{__dir__}/worker.rb") if quietly(*command, "-e", probe)

      absent("opencl_ruby_ffi", "install it, or set PREDECESSOR_LIB to its lib folder")
    end

    # The median seconds per repeat of each `[peer, row]`. The rounds are interleaved, and the first only warms up.
    # `count` is the repeats in a round, or a Hash of them by peer. Every round has the same order, since a peer that
    # ended one round and began the next would find its data still in the CPU's cache.
    def race(entrants, count:, bytes: 0, rounds: Integer(ENV.fetch("ROUNDS", 21)))
      times = Array.new(1 + rounds) do
        entrants.map do |peer, row|
          repeats = count.is_a?(Hash) ? count.fetch(peer) : count
          peer.run(row, repeats, bytes) / repeats
        end
      end
      times.drop(1).transpose.map { _1.sort[rounds / 2] }
    end

    private

    def quietly(*command) = system(*command, out: File::NULL, err: File::NULL)
    def unwanted?(name) = ENV.fetch("WITHOUT", "").split(",").include?(name)
    def absent(name, advice) = puts("#{name} is left out: #{advice}.")
  end

  attr_reader :name

  def initialize(name, env, *command)
    @name = name
    @pipe = IO.popen(env, [*command, *Peer.place.map(&:to_s)], "r+")
  end

  def run(row, count, bytes)
    @pipe.puts "#{row} #{count} #{bytes}"
    answer = @pipe.gets(chomp: true) || abort("#{name} died in #{row}")
    return if answer == "none"

    seconds = Float(answer)
    seconds.negative? ? abort("#{name} gave a wrong result in #{row}") : seconds
  end

  # The peers of wide.txt are told each row, in JSON, before they run it.
  def ask(request)
    @pipe.puts JSON.generate(request)
    JSON.parse(@pipe.gets || abort("#{name} died in #{request[:code]}"), allow_nan: true)
  end

  def close = @pipe.close
end
