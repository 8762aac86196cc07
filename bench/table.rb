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

  def size(bytes)
    shift, unit = { 30 => "GiB", 20 => "MiB", 10 => "KiB" }.find { |bits, _| bytes >= 1 << bits }
    "#{bytes >> shift} #{unit}"
  end
end
