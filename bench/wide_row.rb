# frozen_string_literal: true

# One line of wide.txt, whose head explains the columns.
class WideRow
  # A length below this is a feature of the row, such as a matrix's side, and is never scaled. Nor is the range of `k`.
  SHORTEST_SCALED = 100_000
  RANGE_OF_K = 2**20
  # The error of a sample over its norm. Halves have three digits.
  TOLERANCE = 2e-3
  # Marks the code of a peer that serves only to check our result.
  UNTIMED = "~"

  # Whether two samples of one result agree.
  CHECKS = {
    "same" => ->(ours, theirs) { error(ours, theirs) <= TOLERANCE },
    "rough" => ->(ours, theirs) { error(ours, theirs) <= 10 * TOLERANCE },
    "signless" => ->(ours, theirs) { error(ours.map(&:abs), theirs.map(&:abs)) <= 10 * TOLERANCE },
    "ties" => ->(ours, theirs) { ours.zip(theirs).count { |a, b| a != b } <= ours.size / 50 },
    "drawn" => ->(ours, theirs) { ours.one? ? !ours.first.negative? : error(ours.sort, theirs.sort) <= 0.1 }
  }.freeze

  class << self
    # The rows by name.
    def read(path, scale:)
      section = File.basename(path)
      File.readlines(path, chomp: true).each_with_object({}) do |line, rows|
        section = line.delete_prefix("## ") if line.start_with?("## ")
        new(section, line, scale).then { rows[_1.name] = _1 } unless line.empty? || line.start_with?("#")
      end
    end

    def error(ours, theirs)
      squares = ours.zip(theirs).sum { |a, b| (a - b)**2 }
      squares.zero? ? 0 : Math.sqrt(squares.fdiv(theirs.sum { _1**2 }))
    end
  end

  attr_reader :section, :name

  def initialize(section, line, scale)
    @section = section
    @name, inputs, ruby, torch, numpy, check = line.split("|")
    @inputs = inputs.split.map { input(_1, scale) }
    @codes = { "ours" => ruby, "PyTorch" => torch, "CuPy" => numpy, "NumPy" => numpy }
    @check = CHECKS.fetch(check || "same")
  end

  # Has the peer make the inputs and run the row once. It gives the seconds and a sample of each result, or nil.
  def first_call(peer)
    code = @codes.fetch(peer.name)
    peer.ask(inputs: @inputs, code: code.delete_prefix(UNTIMED)) unless code == "None"
  end

  def timed?(peer) = !@codes.fetch(peer.name).start_with?(UNTIMED)

  # A peer may give more results than we do, such as the rank from `lstsq`.
  def agree?(ours, theirs) = ours.zip(theirs).all? { |a, b| a.size == b&.size && @check.call(a, b) }

  private

  def input(text, scale)
    name, kind, shape, form = text.split(":")
    lengths = shape.split("x").map { Integer(_1) }
    { name:, kind:, form:, shape: lengths.map { _1 < SHORTEST_SCALED || _1 == RANGE_OF_K ? _1 : _1 / scale } }
  end
end
