# frozen_string_literal: true

# Prints results as Markdown, a row at a time.
module Table
  module_function

  def start(title, *columns)
    puts "", title, ""
    row(*columns)
    row(*columns.map { "---" })
  end

  def row(*cells) = puts("| #{cells.join(" | ")} |")
  def ratio(ours, theirs) = theirs ? format("%.2f", ours / theirs) : ""

  def time(seconds)
    scale, unit = [[1e9, "ns"], [1e6, "µs"]].find { |factor, _| seconds * factor < 999.5 } || [1e3, "ms"]
    "#{figure(seconds * scale)} #{unit}"
  end

  def figure(number) = number >= 100 ? number.round.to_s : format("%#.3g", number)
  def size(bytes) = bytes >= 1 << 30 ? "#{bytes >> 30} GiB" : (bytes >= 1 << 20 && "#{bytes >> 20} MiB") || "#{bytes >> 10} KiB"
end
