# frozen_string_literal: true

# The rates of one direction of transfer, at each size.
module TransferTable
  # Returns the series for the chart.
  def self.print(direction, sizes, c, ours)
    entrants = [[c, direction], [ours, "#{direction}_plain"], [ours, direction], [ours, "#{direction}_async"]]
    Table.start("#{direction.capitalize}, GB/s", "size", "C", "staging off", "ours", "non-blocking", "ours / C",
                "ours / off")
    rates = sizes.map do |bytes|
      times = Peer.race(entrants.select(&:first), count: ((1 << 26) / bytes).clamp(1, 500), bytes:, rounds: 7)
      (Array.new(4 - times.size) + times.map { bytes / _1 / 1e9 }).tap do |plain, off, staged, async|
        figures = [plain, off, staged, async].map { _1 && Table.figure(_1) }
        Table.row(Table.size(bytes), *figures, Table.ratio(staged, plain), Table.ratio(staged, off))
      end
    end.transpose
    colour = direction == "write" ? "#1764ab" : "#c2500f"
    [[["#{direction}, ours", colour, false], rates[2]],
     ([["#{direction}, plain C", colour, true], rates[0]] if c)].compact
  end
end
