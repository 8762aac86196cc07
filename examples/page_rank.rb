# frozen_string_literal: true

# Ranks the pages of a made-up web, with each step in a scope: ruby page_rank.rb [PAGES] [LINKS]
require "opencl_rust"

gpu = OpenCL.compute
pages = Integer(ARGV.fetch(0, 100_000))
count = Integer(ARGV.fetch(1, 1_000_000))
random = gpu.random(seed: 1)
sources = random.choice(pages, count)
targets = random.choice(pages, count, weights: 1.0 / gpu.arange(1, pages + 1)) # A few pages draw most links.

# A page shares its rank among its links. One that has none shares it among all pages.
degrees = sources.bincount(size: pages)
links = gpu.sparse(targets, sources, 1.0 / degrees[sources], shape: [pages, pages])
dead_ends = degrees.eq(0)

ranks = gpu.full(pages, 1.0 / pages)
100.times do
  ranks = gpu.scope { (0.15 / pages) + (0.85 * (links.dot(ranks) + (ranks * dead_ends).mean(keepdims: true))) }
end

ranks.argmax(5, axis: 0).each { |page| puts "page #{page}: #{ranks[page].round(6)}" }
