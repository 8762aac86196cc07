# frozen_string_literal: true

# Sums up a table of orders by day and shop: ruby orders.rb [ORDERS.csv]
require "csv"
require "opencl_rust"

table = CSV.read(ARGV.fetch(0, "#{__dir__}/orders.csv"), headers: true, encoding: "BOM|UTF-8", skip_blanks: true)
abort "The table needs the columns time, shop, cents and stars." if (%w[time shop cents stars] - table.headers).any?

gpu = OpenCL.compute
numbers = ->(name, type, blank) { gpu.array(table[name].map { _1.to_s.empty? ? blank : Rational(_1) }, type) }
shops = table["shop"].map(&:to_s).uniq.sort.each_with_index.to_h
days = numbers["time", :long, nil] / 86_400 # Unix times and cents stay exact as integers.
cents = numbers["cents", :long, 0]
stars = numbers["stars", :float, nil] # An empty cell is NaN.

keys, groups = gpu.stack([days, table["shop"].map { shops[_1.to_s] }], axis: 1).uniq(axis: 0, inverse: true)
totals = groups.bincount(weights: cents)
largest = gpu.full(totals.size, cents.min || 0, :long).scatter_max(groups, cents)
ratings = groups.bincount(weights: gpu.where(stars.isnan, 0, stars)) / groups.bincount(weights: ~stars.isnan)

names = shops.keys
keys.to_a.zip(totals.each, largest.each, ratings.each) do |(day, shop), total, most, rating|
  date = Time.at(day * 86_400).utc.strftime("%F")
  puts "#{date} #{names[shop]}: #{total} cents, #{most} at most, #{rating.round(2)} stars"
end
