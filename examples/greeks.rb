# frozen_string_literal: true

# The price of a call option by Black and Scholes, with its delta and gamma as gradients: ruby greeks.rb [SPOT...]
require "opencl_rust"

STRIKE = 100
YEARS = 0.5
RATE = 0.03
VOLATILITY = 0.2

def normal_share(score) = (-score / Math.sqrt(2)).erfc / 2

def price(spots)
  spread = VOLATILITY * Math.sqrt(YEARS)
  upper = (((spots / STRIKE).log + (RATE * YEARS)) / spread) + (spread / 2)
  (spots * normal_share(upper)) - (STRIKE * Math.exp(-RATE * YEARS) * normal_share(upper - spread))
end

gpu = OpenCL.compute
spots = gpu.array(ARGV.empty? ? [90, 100, 110] : ARGV.map { Float(_1) }, :float)
# Each price depends on its own spot alone, so the gradient of their sum has the slope of each.
delta = ->(some) { gpu.value_and_grad(some) { price(_1).sum }.last }
_, gammas = gpu.value_and_grad(spots) { delta[_1].sum }

gpu.stack([spots, price(spots), delta[spots], gammas], axis: 1).to_a.each do |row|
  puts format("spot %<spot>g: price %<price>.4f, delta %<delta>.5f, gamma %<gamma>.6f",
              %i[spot price delta gamma].zip(row).to_h)
end
