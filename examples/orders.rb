# frozen_string_literal: true

# Sums up a made-up table of orders, with an array for each column: ruby orders.rb [ROWS]
require "opencl_rust"

gpu = OpenCL.compute
rows = Integer(ARGV.fetch(0, 10_000_000))
random = gpu.random(seed: 7)
shop = random.integers(0...4, rows)
quantity = random.integers(1..20, rows)
price = 20 * (random.normal(rows) / 2).exp

total = quantity * gpu.where(quantity >= 10, 0.9 * price, price)
means = shop.bincount(weights: total) / shop.bincount
puts "mean order of each shop: #{means.to_a.map { _1.round(2) }}"
puts "50th, 90th and 99th percentile: #{total.percentile([50, 90, 99]).to_a.map { _1.round(2) }}"
