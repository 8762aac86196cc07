# frozen_string_literal: true

# Runs the benchmarks named on the command line, or all but those of arrays. docs/performance.md explains them.
require_relative "chart"
require_relative "job_table"
require_relative "peer"
require_relative "table"
require_relative "transfer_table"
require_relative "wide_table"
require_relative "../spec/support/c_library"

# Each public method is one benchmark.
class Benchmarks
  # Each row's title, and the repeats in a round.
  CALLS = {
    "set_arg" => ["`set_arg`", 100_000],
    "query" => ["query", 100_000],
    "create_buffer" => ["`create_buffer` and release", 20_000],
    "launch" => ["launch, 3 arguments", 5000],
    "launch_wrapped" => ["launch, with a `Float1`", 5000],
    "launch_by_name" => ["launch by name", 5000],
    "launch_finish" => ["launch and finish", 2000],
    "read_4k" => ["4 KiB blocking read", 2000]
  }.freeze
  SIZES = [12, 16, 18, 20, 22, 23, 24, 25, 26, 28, 30, 31].map { 1 << _1 }.freeze

  def initialize
    probe = "d = OpenCL.compute.device; p = d.platform; " \
            "puts OpenCL.platforms.index(p), p.devices.index(d), d.name, d.max_mem_alloc_size, d.host_unified_memory"
    *place, @device, room, unified = ruby("-ropencl_rust", "-e", probe).lines(chomp: true)
    Peer.place = place
    @is_unified = unified == "1"
    @room = @is_unified ? [Integer(room), 1 << 28].min : Integer(room)
    puts "Device: #{@device}. Ruby #{RUBY_VERSION}."
  end

  def calls
    rivals = ["C", "C, no events", "PyOpenCL"]
    with(Peer.c, Peer.c(events: false), Peer.python, Peer.predecessor, Peer.ours) do |peers|
      Table.start("Time per call", "", *peers.map(&:name), *rivals.map { "ours / #{_1}" })
      CALLS.each do |row, (title, count)|
        times = peers.map(&:name).zip(Peer.race(peers.product([row]), count:)).to_h
        ratios = times.values_at(*rivals).map { Table.ratio(times["ours"], _1) }
        Table.row(title, *times.values.map { Table.time(_1) }, *ratios)
      end
    end
  end

  def replay
    with(Peer.c(events: false), Peer.ours) do |peers|
      Table.start("100 launches and a finish: one by one from C, and as a recording", *peers.map(&:name), "ours / C")
      times = Peer.race(peers.product(["replay"]), count: 50)
      Table.row(*times.map { Table.time(_1) }, Table.ratio(times.last, times[-2]))
    end
  end

  # Against a library that does nothing, so that the driver's noise is gone.
  def share
    place = Peer.place
    Peer.place = [0, 0]
    env = { "LIBOPENCL_SO" => CLibrary.recording, "BENCH_NO_DEVICE" => "1" }
    with(Peer.c(env, CLibrary.recording, events: false), Peer.ours(env)) do |peers|
      Table.start("The binding's own share", "", *peers.map(&:name), "difference")
      CALLS.each do |row, (title, _)|
        times = Peer.race(peers.product([row]), count: 100_000)
        Table.row(title, *times.map { Table.time(_1) }, Table.time(times.last - (times[-2] || 0)))
      end
    end
  ensure
    Peer.place = place
  end

  def transfers
    c = Peer.c
    ours = TransferTable::ROW_SUFFIXES.map { Peer.ours }
    with(c, *ours) do
      sizes = SIZES.select { _1 <= @room }
      series = %w[write read].flat_map { |direction| TransferTable.print(direction, sizes, c, ours) }.to_h
      chart = Chart.new("Blocking transfers of a String, GB/s: #{@device}", sizes, series)
      File.write(ENV["CHART"], chart) if ENV["CHART"]
    end
  end

  def loading
    probe = "t = Time.now; require ARGV[0]; puts Time.now - t, File.read('/proc/self/status')[/VmRSS:\\s*(\\d+)/, 1]"
    runs = Array.new(15) { %w[ffi opencl_rust].flat_map { |name| ruby("-e", probe, name).split.map(&:to_f) } }
    ffi_time, ffi_memory, time, memory = runs.transpose.map { |all| all.sort[all.size / 2] }
    Table.start("`require`", "ffi alone", "added time", "added memory")
    Table.row(Table.time(ffi_time), Table.time(time - ffi_time), "#{Table.figure((memory - ffi_memory) / 1024)} MiB")
  end

  def wide = with(*WideTable.peers(small: @is_unified)) { |peers| WideTable.new(peers, small: @is_unified).print }
  def jobs = with(*JobTable.peers) { |peers| JobTable.new(peers, small: @is_unified).print }

  def learning
    with(*JobTable.learning_peers) { |peers| JobTable.new(peers, small: @is_unified).print_jobs(JobTable::LEARNING) }
  end

  private

  def ruby(*args) = IO.popen([RbConfig.ruby, "-I", "#{Peer::ROOT}/lib", *args], &:read)

  def with(*peers)
    yield peers.compact
  ensure
    peers.compact.each(&:close)
  end
end

$stdout.sync = true
known = Benchmarks.public_instance_methods(false).map(&:to_s)
abort "Unknown benchmark #{(ARGV - known).first}; choose from #{known.sort.join(", ")}." unless (ARGV - known).empty?
benchmarks = Benchmarks.new
(ARGV.empty? ? %w[calls share replay transfers loading] : ARGV).each { benchmarks.public_send(_1) }
