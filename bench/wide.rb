# frozen_string_literal: true

# Our side of the benchmark of single operations. wide.py is the peers', and makes the very same inputs.
require "json"
require_relative "serving"

# Makes inputs from a hash of each element's index.
class Inputs
  TYPES = { "d" => :double, "h" => :half, "i" => :int, "k" => :int, "l" => :long, "b" => :uchar, "w" => :int }.freeze
  RANGES = { "i" => 1000, "l" => 1000, "k" => 2**20, "b" => 256, "w" => 2**31 }.freeze

  def initialize(gpu)
    @gpu = gpu
    @salt = 0
  end

  def make(kind:, shape:, form:, **)
    array = values(kind, shape.reduce(:*)).reshape(*shape)
    array = array.astype(TYPES[kind]) if TYPES.key?(kind)
    form ? send(form, array) : array.compute
  end

  private

  def values(kind, count)
    case kind
    when *RANGES.keys then bits(count) % RANGES[kind]
    when "u" then uniform(count)
    when "m" then uniform(count) > 0.5
    when "c" then bell(count) + (bell(count) * 1i)
    else bell(count)
    end
  end

  def bits(count)
    hash = @gpu.arange(count, :long) + ((@salt += 1) * 0x12345679)
    3.times { hash = ((hash ^ (hash >> 15)) * 0x2c1b3c6d) & 0xffffffff }
    hash ^ (hash >> 16)
  end

  def uniform(count) = (bits(count) >> 10).astype(:float) / (2**22)
  def bell(count) = 2 * (uniform(count) + uniform(count) + uniform(count) - 1.5)

  def sorted(array) = array.sort.compute
  def listed(array) = array.to_a

  def definite(array)
    side = array.shape.last
    (array.dot(array.transpose(*0...(array.ndim - 2), -1, -2)) + (@gpu.eye(side) * side)).compute
  end

  def sparse(entries)
    side = entries.size / 16
    @gpu.sparse(*Array.new(2) { bits(entries.size) % side }, entries, shape: [side, side])
  end
end

# About a thousand elements, evenly spaced.
def sample(result)
  return [{ true => 1, false => 0 }.fetch(result, result)] unless result.respond_to?(:to_a)

  flat = (result.is_a?(Array) ? GPU.array(result) : result).flatten
  flat[(0..) % ((flat.size / 1009) | 1)].to_a.flat_map { _1.is_a?(Complex) ? _1.rect : sample(_1) }
end

# The code of a row, as a block that gives its results. It sees its inputs, `gpu` and `random`.
def job(inputs:, code:)
  maker = Inputs.new(gpu = GPU)
  place = binding
  place.local_variable_set(:random, gpu.random(seed: 1))
  inputs.each { place.local_variable_set(_1[:name], maker.make(**_1)) }
  work = place.eval("-> { #{code} }") # -> { a + b }
  -> { computed(work.call) }
end

# A DeviceArray that nothing reads would never be computed.
def computed(result)
  results = result.is_a?(Array) && result.first.is_a?(OpenCL::DeviceArray) ? result : [result]
  results.each { _1.compute if _1.is_a?(OpenCL::DeviceArray) }
end

GPU = Serving.compute
$stdout.sync = true
work = nil
$stdin.each_line do |line|
  next puts Serving.timed(GPU, Integer(line.split[1]), work).last unless line.start_with?("{")

  work = nil
  GC.start
  work = job(**JSON.parse(line, symbolize_names: true))
  results, seconds = Serving.timed(GPU, 1, work)
  puts JSON.generate({ seconds:, samples: results.map { sample(_1) } }, allow_nan: true)
end
