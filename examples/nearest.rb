# frozen_string_literal: true

# Finds the lines of a text that are nearest in meaning to a query: ruby nearest.rb MODEL_FOLDER TEXT QUERY
# The folder is that of sentence-transformers/all-MiniLM-L6-v2, with its model.safetensors and vocab.txt.
require "opencl_rust"
require_relative "support/mini_lm"
require_relative "support/word_piece"

abort "usage: ruby nearest.rb MODEL_FOLDER TEXT QUERY" if ARGV.size != 3
folder, text, query = ARGV
lines = File.read(text, encoding: "BOM|UTF-8")
abort "#{text} is not UTF-8." unless lines.valid_encoding?
lines = lines.lines.map(&:strip).reject(&:empty?)
abort "#{text} has no lines." if lines.empty?

gpu = OpenCL.compute
model = MiniLM.new(gpu, gpu.load_arrays(File.join(folder, "model.safetensors"), type: :float))
words = WordPiece.new(File.join(folder, "vocab.txt"))
embed = ->(texts) { gpu.scope { model.embed(words.encode(texts)) } }

scores = gpu.concatenate(lines.each_slice(64).map(&embed)).dot(embed[[query]].first)
scores.argmax(5, axis: 0).each { |line| puts "#{scores[line].round(4)} #{lines[line]}" }
