# frozen_string_literal: true

# Philox4x32-10 in plain Ruby.
module Philox
  WORD = 0xffffffff

  def self.block(counter, key)
    10.times.reduce(counter) do |(a, b, c, d), round|
      low = a * 0xd2511f53
      high = c * 0xcd9e8d57
      [(high >> 32) ^ b ^ (key[0] + (round * 0x9e3779b9)), high,
       (low >> 32) ^ d ^ (key[1] + (round * 0xbb67ae85)), low].map { |word| word & WORD }
    end
  end

  def self.uniform(seed, count, from_block: 0)
    blocks = (from_block...(from_block + ((count + 3) / 4)))
    words = blocks.flat_map { |number| block([number & WORD, number >> 32, 0, 0], [seed & WORD, seed >> 32]) }
    words.first(count).map { |word| (word >> 8) * (2.0**-24) }
  end
end
