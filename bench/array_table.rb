# frozen_string_literal: true

require_relative "peer"
require_relative "rounds"
require_relative "table"

# The array benchmark: each row as a user of each library types it, with no result released by hand.
class ArrayTable
  ROWS = {
    "small" => "`a + a`, 1,024 elements",
    "add" => "`x + y`",
    "polynomial" => "`2 * x + y * y - 1`",
    "distance" => "`((x - y) * (x - y)).sum`",
    "stencil" => "five-point stencil",
    "softmax" => "softmax of rows",
    "total" => "`sum`",
    "long_rows" => "sum of each row",
    "short_rows" => "sum of rows of 16",
    "columns" => "sum of 16 columns",
    "transposed" => "`transpose`, copied",
    "argmax" => "`argmax`",
    "variance" => "`var`",
    "median" => "`median`",
    "running_sums" => "`cumsum`",
    "selected" => "`x[x > 0.5]`",
    "taken" => "`take`, random indices",
    "normal" => "`normal`",
    "bincount" => "`bincount`, 1,024 labels",
    "scatter_add" => "`scatter_add`, 1,024 indices",
    "uniq" => "`uniq`",
    "sorted" => "`sort`",
    "sort_index" => "`sort_index`",
    "sorted_rows" => "`sort(axis: 1)`",
    "top_ten" => "`max(10, axis: 1)`",
    "list_up" => "a 64th as many Floats, from a list",
    "list_down" => "the same, to a list"
  }.freeze
  AXIS_SUMS = %w[long_rows short_rows columns].freeze
  LIVE_OBJECTS = 3_000_000

  def self.peers
    [*%w[CuPy PyOpenCL NumPy].map { |name| Peer.python("arrays.py", name:) }, Peer.numo("arrays.rb"),
     Peer.ours({}, "arrays.rb")]
  end

  # `room` is the bytes that one array may take.
  def initialize(peers, room)
    @peers = peers
    *@rivals, @ours = peers
    @count = 1 << Integer(ENV.fetch("LOG2_COUNT", 26))
    # A tenth would fit a GPU's cache, so it serves only where ten times as much does not fit the device.
    @other_count = 40 * @count <= room ? 10 * @count : (@count / 10) & -4096
    @rows = Rounds.chosen(ROWS)
  end

  def print
    ratios = @rivals.map { "ours / #{_1.name}" }
    Table.start("#{@count} values of 32 bits", "", *@peers.map(&:name), *ratios, "ours, ten times the data")
    @rows.each { |row, title| print_row(row, title) }
    print_axis_sums
    print_crowded if @rows.key?("add")
  end

  private

  def print_row(row, title)
    times = race(@peers, row)
    ours = times[@ours]
    other = race([@ours], row, @other_count)[@ours]
    growth = @other_count > @count ? Table.ratio(other, ours) : Table.ratio(ours, other)
    cells = @peers.map { |peer| times.key?(peer) ? Table.time(times[peer]) : "" }
    Table.row(title, *cells, *@rivals.map { Table.ratio(ours, times[_1]) }, growth)
  end

  # A plain sum is the quickest way that we have to read every element.
  def print_axis_sums
    rows = AXIS_SUMS & @rows.keys
    return if rows.empty?

    count = Rounds.repeats(@ours, "total", 4 * @count)
    reading, *times = Peer.race([@ours].product(["total", *rows]), count:, bytes: 4 * @count, rounds: Rounds::COUNT)
    Table.start("Our time over that of `sum`, which reads the same input", *ROWS.values_at(*rows))
    Table.row(*times.map { Table.ratio(_1, reading) })
  end

  def print_crowded
    crowded = Peer.ours({ "BENCH_LIVE_OBJECTS" => LIVE_OBJECTS.to_s }, "arrays.rb", name: "ours, crowded")
    Table.start("Beside #{LIVE_OBJECTS} live Ruby objects", "", "empty process", "crowded", "crowded / empty")
    ROWS.slice("small", "add").each do |row, title|
      empty, full = race([@ours, crowded], row).values
      Table.row(title, Table.time(empty), Table.time(full), Table.ratio(full, empty))
    end
  ensure
    crowded&.close
  end

  def race(peers, row, count = @count) = Rounds.race(peers, row, 4 * count)
end
