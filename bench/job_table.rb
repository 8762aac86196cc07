# frozen_string_literal: true

require "tmpdir"
require_relative "peer"
require_relative "rounds"
require_relative "table"

# The benchmark of whole jobs, each as a user of each library types it.
class JobTable
  LOOPS = {
    "k_means" => "k-means, 10 steps", "gradients" => "Conjugate gradients, 100", "adam" => "Adam on two layers, 100",
    "paths" => "Price paths, 250", "heat" => "Heat, 200"
  }.freeze
  ROWS = {
    "bert_1x16" => "MiniLM, 1 by 16 tokens", "bert_32x64" => "MiniLM, 32 by 64", "bert_256x128" => "MiniLM, 256 by 128",
    "search" => "the 10 nearest of a million", "search64" => "the same for 64 queries", "layer_norm" => "layer norm",
    "attention" => "attention", "linear_gelu" => "a linear layer and GELU", "varying_lengths" => "sums of 200 lengths",
    "sum_middle" => "`sum`, middle axis", "argmax_first" => "`argmax`, first axis",
    "cumsum_first" => "`cumsum`, first axis", "sort_first" => "`sort`, first axis", "median_rows" => "`median` of rows",
    "permute" => "`transpose(2, 0, 1).dup`", "concatenate" => "`concatenate`", "roll" => "`roll`",
    "fft2" => "`fft`, two axes", "rfft" => "`rfft`", "take_rows" => "rows by index",
    "covariance" => "`x.transpose.dot(x)`", "grey" => "pixels to grey", "inv_batch" => "`inv` of 4 by 4s",
    "solve" => "`solve` at 256", "small_add" => "`a + a` of 1,024", "small_sum" => "`sum` of 1,024",
    "small_sort" => "`sort` of 1,024", "small_upload" => "three Floats to the device",
    "small_index" => "three elements by index", "element" => "one element to the host"
  }.freeze
  LEARNING = {
    "adam_scoped" => "Adam on two layers by hand, 100 steps", "adam_tracked" => "the same by `value_and_grad`",
    "resnet1" => "ResNet-18, one picture", "resnet32" => "ResNet-18, 32 pictures",
    "convnet" => "a step of training a convolutional network", "transformer" => "the same for a transformer block",
    "own_map" => "`gpu.map` with a loop", "own_reduce" => "`gpu.reduce`", "own_scan" => "`gpu.scan`"
  }.freeze
  # What divides the large sizes on a device that shares the host's memory.
  SMALL = 16

  def self.peers
    [*%w[CuPy PyTorch NumPy].map { Peer.python("jobs.py", name: _1) }, Peer.python("jobs_jax.py", name: "JAX"),
     Peer.ours({}, "jobs.rb")]
  end

  def self.learning_peers
    [*%w[PyTorch CuPy PyOpenCL].map { Peer.python("learning.py", name: _1) }, Peer.ours({}, "jobs.rb")]
  end

  def initialize(peers, small:)
    @peers = peers
    *@rivals, @ours = peers
    @scale = small ? SMALL : 1
  end

  def print
    print_loops
    print_jobs(ROWS)
    print_first_calls if Rounds.chosen({ "first_call" => true }).any?
  end

  def print_jobs(rows)
    peers = @peers.reject { _1.name == "JAX" }
    Table.start("Time for each job", "", *peers.map(&:name), "ours / the quickest")
    Rounds.chosen(rows).each do |row, title|
      times = Rounds.race(peers, row, @scale)
      Table.row(title, *cells(times, peers), ratio(times))
    end
  end

  private

  def print_loops
    Table.start("Time for each loop", "", *@peers.map(&:name), "in a scope", "ours / the quickest but JAX",
                "in a scope / JAX")
    Rounds.chosen(LOOPS).each do |row, title|
      # Our process holds one row at a time, so the scoped loop has rounds of its own.
      times = Rounds.race(@peers, row, @scale)
      scoped = Rounds.race([@ours], "#{row}_scoped", @scale).fetch(@ours)
      compiled = times.find { |peer, _| peer.name == "JAX" }&.last
      Table.row(title, *cells(times), Table.time(scoped), ratio(times), Table.ratio(scoped, compiled))
    end
  end

  # Each is a new process.
  def print_first_calls
    Table.start("MiniLM's first call", "with empty caches", "in a second process")
    Dir.mktmpdir do |folder|
      times = Array.new(2) do
        peer = Peer.ours(Peer.caches_in(folder), "jobs.rb")
        peer.run("bert_1x16", 1, 1).tap { peer.close }
      end
      Table.row(*times.map { Table.time(_1) })
    end
  end

  def cells(times, peers = @peers) = peers.map { times.key?(_1) ? Table.time(times[_1]) : "" }
  def ratio(times) = Table.ratio(times[@ours], times.values_at(*@rivals.reject { _1.name == "JAX" }).compact.min)
end
