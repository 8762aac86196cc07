# frozen_string_literal: true

# Finds the principal components of a matrix with a row for each observation: ruby pca.rb [DATA.npy]
require "opencl_rust"

gpu = OpenCL.compute
random = gpu.random(seed: 1)
# The made-up data has three causes, seen through 40 noisy measurements.
made_up = -> { random.normal([50_000, 3]).dot(random.normal([3, 40])) + (0.5 * random.normal([50_000, 40])) }
data = ARGV.empty? ? made_up.call : gpu.load_array(ARGV.first, type: :float)

_, sizes, components = (data - data.mean(axis: 0)).svd
shares = (sizes**2) / (sizes**2).sum
shares.first(5).each.zip(components.each) do |share, component|
  puts "#{(100 * share).round(2)}% of the variance, mostly from column #{component.abs.argmax}"
end
