# frozen_string_literal: true

require "tmpdir"
require_relative "peer"
require_relative "rounds"
require_relative "table"
require_relative "wide_row"

# The benchmark of single operations: the rows of wide.txt, each as a user of each library types it.
class WideTable
  # A peer's time under which a row on a CPU counts in no mean, since it measures only the cost of a launch.
  SHORTEST_ON_A_CPU = 1e-4
  # What divides the long axes on a device that shares the host's memory.
  SMALL = 8

  # The libraries that compute on the same kind of device. Ours comes last.
  def self.peers(small:)
    rivals = (small ? %w[NumPy] : %w[PyTorch CuPy]).map { Peer.python("wide.py", name: _1) }
    [*rivals, Peer.ours(ENV["COLD"] ? Peer.caches_in(Dir.mktmpdir) : {}, "wide.rb")]
  end

  def initialize(peers, small:)
    @peers = peers
    *@rivals, @ours = peers
    @scale = Integer(ENV.fetch("SCALE", small ? SMALL : 1))
    @shortest = small ? SHORTEST_ON_A_CPU : 0
    @wrong = []
  end

  def print
    rows = WideRow.read(ENV.fetch("TABLE", "#{__dir__}/wide.txt"), scale: @scale)
    Rounds.chosen(rows).values.group_by(&:section).each { |title, section| print_section(title, section) }
    abort "Wrong results: #{@wrong.join(", ")}" if @wrong.any?
  end

  private

  def print_section(title, rows)
    Table.start(title, "", *@peers.map(&:name), "ours / the quickest", "our first call", "result")
    @first_calls = 0
    ratios = rows.to_h { [_1.name, print_row(_1)] }.compact
    puts "", "First calls: #{Table.figure(@first_calls)} s."
    print_summary(ratios) if ratios.any?
  end

  def print_summary(ratios)
    mean = Math.exp(ratios.values.sum { Math.log(_1) } / ratios.size)
    worst = ratios.max_by(5, &:last).map { |name, ratio| "#{name} #{Table.ratio(ratio, 1)}" }
    puts "Geometric mean of #{ratios.size} rows: #{Table.ratio(mean, 1)}. Worst: #{worst.join(", ")}."
  end

  # Gives our time over the quickest rival's, if it counts.
  def print_row(row)
    calls = @peers.to_h { [_1, row.first_call(_1)] }.compact
    first_call = calls.fetch(@ours) { abort "We cannot run #{row.name}" }["seconds"]
    @first_calls += first_call
    times = Rounds.race(calls.keys.select { row.timed?(_1) }, row.name, 0)
    quickest = times.values_at(*@rivals).compact.min
    Table.row(row.name, *cells(times), Table.ratio(times[@ours], quickest), Table.time(first_call), judge(row, calls))
    times[@ours] / quickest if quickest && quickest >= @shortest
  end

  def cells(times) = @peers.map { times.key?(_1) ? Table.time(times[_1]) : "" }

  def judge(row, calls)
    theirs = calls.slice(*@rivals).values
    return "unchecked" if theirs.empty?
    return "right" if theirs.any? { row.agree?(calls[@ours]["samples"], _1["samples"]) }

    @wrong << row.name
    "WRONG"
  end
end
