# frozen_string_literal: true

# Finds the five rows of a made-up embedding matrix that are most like each query: ruby nearest.rb [ROWS]
require "opencl_rust"

gpu = OpenCL.compute
random = gpu.random(seed: 1)
embeddings = random.normal([Integer(ARGV.fetch(0, 200_000)), 128])
embeddings /= embeddings.norm(axis: 1, keepdims: true)

# Noisy copies of the first three rows.
queries = embeddings[0...3] + (0.05 * random.normal([3, 128]))

rows = queries.dot(embeddings.transpose).argmax(5, axis: 1)
rows.to_a.each_with_index { |nearest, query| puts "query #{query}: #{nearest}" }
