# frozen_string_literal: true

require_relative "peer"
require_relative "rounds"
require_relative "table"

# The benchmark of products, solvers, transforms and filters, each as a user of each library types it.
class AlgebraTable
  # Each row's title, its sizes for a GPU, and those for a device that shares the host's memory.
  ROWS = {
    "product" => ["`:float` product at SIZE", [256, 1024, 2048, 4096, 4099], [256, 1024, 1027]],
    "transposed" => ["the same, left transposed, at SIZE", [4096], [1024]],
    "batch" => ["SIZE products of 64 by 64", [4096], [256]],
    "vector" => ["SIZE by SIZE times a vector", [8192], [4096]],
    "half" => ["`:half` product at SIZE", [4096], [1024]],
    "double" => ["`:double` product at SIZE", [4096], [1024]],
    "solve" => ["`solve` at SIZE", [4096], [1024]],
    "cholesky" => ["`cholesky` at SIZE", [4096], [1024]],
    "lstsq" => ["`lstsq`, SIZE by 16", [1 << 20], [1 << 16]],
    "svd" => ["`svd` at SIZE", [512, 2048], [512]],
    "tall_svd" => ["`svd`, SIZE by 100", [100_000], [100_000]],
    "eigh" => ["`eigh` at SIZE", [512, 2048], [512, 2048]],
    "tiny_eigh" => ["`eigh` of SIZE matrices of 3 by 3", [10_000], [10_000]],
    "qr" => ["`qr` at SIZE", [2048], [2048]],
    "sparse" => ["sparse product, SIZE entries, 16 to a row", [1 << 24], [1 << 24]],
    "skewed" => ["the same, with half of them in 0.4% of the rows", [1 << 24], [1 << 24]],
    "fft" => ["FFT of 2\\*\\*24 values, in lengths of SIZE", [1 << 10, 1 << 20, 1 << 24, 1_000_003], []],
    "small_fft" => ["FFT of 2\\*\\*20 values, in lengths of SIZE", [], [1 << 10, 1 << 20, 100_003]],
    "blur" => ["`convolve` of SIZE by SIZE with 5 by 5", [4096], [1024]],
    "filter" => ["`convolve` of SIZE values with 4,097", [1 << 24], [1 << 18]]
  }.freeze

  def self.peers
    [Peer.python("algebra.py", name: "CuPy"), Peer.clblast("algebra.rb"), Peer.python("algebra.py", name: "NumPy"),
     Peer.ours({}, "algebra.rb")]
  end

  def initialize(peers, small:)
    @peers = peers
    *@rivals, @ours = peers
    @small = small
  end

  def print
    shares = @rivals.map { "our speed / #{_1.name}'s" }
    Table.start("Time for each call", "", *@peers.map(&:name), *shares)
    Rounds.chosen(ROWS).each do |row, (title, large, small)|
      (@small ? small : large).each { |size| print_row(row, title.gsub("SIZE", size.to_s), size) }
    end
  end

  private

  def print_row(row, title, size)
    times = Rounds.race(@peers, row, size)
    cells = @peers.map { |peer| times.key?(peer) ? Table.time(times[peer]) : "" }
    shares = @rivals.map { |peer| times.key?(peer) ? Table.ratio(times[peer], times[@ours]) : "" }
    Table.row(title, *cells, *shares)
  end
end
