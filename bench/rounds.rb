# frozen_string_literal: true

require_relative "peer"

# Races of the jobs and of single operations, in which each peer repeats a row as often as fills a round.
module Rounds
  COUNT = Integer(ENV.fetch("ROUNDS", 5))
  SECONDS = Float(ENV.fetch("ROUND_SECONDS", 0.4))

  module_function

  # The rows that are to run.
  def chosen(rows) = ENV.key?("ROWS") ? rows.slice(*ENV.fetch("ROWS").split(",")) : rows

  # The seconds of each peer that has the operation.
  def race(peers, row, size)
    counts = peers.to_h { |peer| [peer, repeats(peer, row, size)] }.compact
    counts.keys.zip(Peer.race(counts.keys.product([row]), count: counts, bytes: size, rounds: COUNT)).to_h
  end

  # Enough to fill a round. The first call builds the kernels. The time of one small call is mostly the wait for it.
  def repeats(peer, row, size)
    (SECONDS / peer.run(row, 1, size)).ceil * (row.start_with?("small") ? 4 : 1) if peer.run(row, 1, size)
  end
end
