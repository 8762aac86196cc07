# frozen_string_literal: true

# Draws transfer rates against size, as SVG.
class Chart
  WIDTH = 720
  HEIGHT = 360
  LEFT = 50
  RIGHT = 600
  TOP = 40
  BOTTOM = 320

  # `series` maps `[label, colour, dashed]` to the GB/s at each of `sizes`.
  def initialize(title, sizes, series)
    @title = title
    @sizes = sizes
    @series = series
    @ceiling = series.values.flatten.max.ceil(-1)
  end

  def to_s
    <<~SVG
      <svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 #{WIDTH} #{HEIGHT}" font-family="sans-serif" font-size="12">
      <rect width="#{WIDTH}" height="#{HEIGHT}" fill="white"/>
      <text x="#{LEFT}" y="22" font-size="14">#{@title.encode(xml: :text)}</text>
      #{[*grid, *lines].join("\n")}
      </svg>
    SVG
  end

  private

  def x(bytes) = (LEFT + ((RIGHT - LEFT) * Math.log(bytes / @sizes.first, @sizes.last / @sizes.first))).round
  def y(rate) = (BOTTOM - ((BOTTOM - TOP) * rate / @ceiling)).round

  def grid
    rates = (0..@ceiling).step(@ceiling / 5).map do |rate|
      %(<path d="M#{LEFT} #{y(rate)}H#{RIGHT}" stroke="#ddd"/>) +
        %(<text x="#{LEFT - 8}" y="#{y(rate) + 4}" text-anchor="end">#{rate}</text>)
    end
    labelled = @sizes.select { |bytes| (bytes.bit_length % 4) == 1 }
    rates + labelled.map { %(<text x="#{x(_1)}" y="#{BOTTOM + 20}" text-anchor="middle">#{Table.size(_1)}</text>) }
  end

  def lines
    floor = 0
    @series.sort_by { |_, rates| -rates.last }.map do |(label, colour, dashed), rates|
      floor = [y(rates.last) + 4, floor + 14].max
      points = @sizes.zip(rates).map { |bytes, rate| "#{x(bytes)},#{y(rate)}" }.join(" ")
      %(<polyline points="#{points}" fill="none" stroke="#{colour}" stroke-width="2" ) +
        %(stroke-dasharray="#{dashed ? "5 4" : "none"}"/>) +
        %(<text x="#{RIGHT + 8}" y="#{floor}" fill="#{colour}">#{label}</text>)
    end
  end
end
