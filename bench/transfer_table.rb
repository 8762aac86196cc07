# frozen_string_literal: true

# The rates of one direction of transfer, at each size.
module TransferTable
  # Our three rows of worker.rb: staging off, the default, and non-blocking. Each has a process of its own, so that
  # none finds its String in the CPU's cache from the turn before.
  ROW_SUFFIXES = ["_plain", "", "_async"].freeze

  # `ours` has a peer for each of ROW_SUFFIXES. Returns the series for the chart.
  def self.print(direction, sizes, c, ours)
    entrants = [[c, direction], *ours.zip(ROW_SUFFIXES.map { direction + _1 })]
    Table.start("#{direction.capitalize}, GB/s", "size", "C", "staging off", "ours", "non-blocking", "ours / C",
                "ours / off")
    rates = sizes.map do |bytes|
      times = Peer.race(entrants.select(&:first), count: ((1 << 26) / bytes).clamp(1, 500), bytes:, rounds: 7)
      (Array.new(4 - times.size) + times.map { bytes / _1 / 1e9 }).tap { print_row(bytes, _1) }
    end.transpose
    series(direction, rates[0], rates[2])
  end

  def self.print_row(bytes, rates)
    c_rate, staging_off, ours = rates
    figures = rates.map { _1 && Table.figure(_1) }
    Table.row(Table.size(bytes), *figures, Table.ratio(ours, c_rate), Table.ratio(ours, staging_off))
  end

  def self.series(direction, c_rates, our_rates)
    colour = direction == "write" ? "#1764ab" : "#c2500f"
    ours = [["#{direction}, ours", colour, false], our_rates]
    c_rates.any? ? [ours, [["#{direction}, plain C", colour, true], c_rates]] : [ours]
  end
  private_class_method :print_row, :series
end
