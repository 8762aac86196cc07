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

  # Enough to fill a round. The first call builds the kernels, and any one call may meet a collection of garbage.
  def repeats(peer, row, size)
    return unless peer.run(row, 1, size)

    count = 1
    until (seconds = peer.run(row, count, size)) >= SECONDS / 4 && (count > 1 || seconds >= SECONDS)
      count *= 4
    end
    (count * SECONDS / seconds).ceil
  end
end
