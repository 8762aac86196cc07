# frozen_string_literal: true

require_relative "twin"
require_relative "random_interruptions"
require_relative "random_plans"
require_relative "random_writes"

# Makes, views, writes and drops arrays at random, and holds each to a plain Ruby model.
#
# It reads seldom, so that much is still pending when its inputs are written.
class RandomProgram
  include Fixtures
  include SharedObjects
  include RandomInterruptions
  include RandomPlans
  include RandomWrites

  FULL_SHAPE = [6, 8].freeze
  SHAPES = [FULL_SHAPE, [3, 4]].freeze
  MOST_ARRAYS = 12
  READS = %i[transpose gather_rows keep_a_view release read total collect make_a_user_event].freeze
  INTERRUPTIONS = RandomInterruptions.public_instance_methods.sort.freeze
  OTHERS = [RandomPlans, RandomWrites].flat_map { _1.public_instance_methods.sort }.freeze
  STEPS = [*[:operate] * 12, *READS, *INTERRUPTIONS, *OTHERS].freeze

  # How many arrays it has compared with their models.
  attr_reader :verified

  def initialize(gpu, seed)
    @gpu = gpu
    @other_queue = new_queue
    @random = Random.new(seed)
    @lasting = Array.new(2) { upload }
    @twins = []
    @routes = []
    @verified = 0
  end

  def run(count, steps = STEPS)
    taken = []
    count.times { send((taken << pick(steps)).last) }
    (@lasting + @twins).each { verify(_1) }
    self
  rescue RuntimeError => e
    raise "#{e.message}, after #{taken.size} steps that ended with #{taken.last(20)}"
  end

  private

  def pick(list) = list.sample(random: @random)
  def number = @random.rand(-99..99)
  def numbers(count) = Array.new(count) { number }
  def upload = numbers(FULL_SHAPE.reduce(:*)).then { Twin.of(@gpu.array(_1).reshape(*FULL_SHAPE), _1) }

  def verify(twin)
    twin.verify
    @verified += 1
  end

  def keep(twin)
    verify(@twins.shift) if @twins.size == MOST_ARRAYS
    @twins << twin
    twin
  end

  # An array of this shape: a recent one as it is, or a view of any that is large enough.
  def operand(shape = pick(SHAPES))
    whole = @twins.last(4).select { _1.shape == shape }
    return pick(whole) if whole.any? && @random.rand(3).positive?

    base = pick((@lasting + @twins).select { |twin| twin.shape.zip(shape).all? { |has, needs| has >= needs } })
    base.view(*base.shape.zip(shape).map { |length, count| run_of(count, length) })
  end

  # `count` evenly spaced places along an axis of `length`, in either direction.
  def run_of(count, length)
    step = pick([1, 1, 2].select { (count - 1) * _1 < length })
    first = @random.rand(length - ((count - 1) * step))
    last = first + ((count - 1) * step)
    @random.rand(4).zero? ? (last..first).step(-step) : (first..last).step(step)
  end

  def result_of(left, operator, right)
    rights = right.is_a?(Twin) ? right.stretched(left.shape) : [right] * left.size
    array = left.array.public_send(operator, right.is_a?(Twin) ? right.array : right)
    keep(Twin.of(array, left.values.zip(rights).map { |a, b| a.public_send(operator, b) }))
  end

  def operate
    left = operand
    result_of(left, pick(%i[+ *]), pick([number, operand(left.shape), operand([1, left.shape.last])]))
  end

  # A view, which is written through, or read across its rows.
  def transpose = keep(operand.transpose.then { pick([true, false]) ? _1 : _1.plus_zero }.transpose)
  def keep_a_view = keep(operand)
  def read = verify(operand)
  def collect = GC.start(full_mark: false)
  def make_a_user_event = gated { operate }

  def gather_rows
    source = operand
    rows = Array.new(source.shape.first) { @random.rand(source.shape.first) }
    keep(Twin.of(source.array[rows].dup, source.cells_of_rows(rows).map(&:value)))
  end

  def total = operand.then { raise "a sum is wrong" unless _1.array.sum == _1.values.sum }

  # Its views, and the results that are made from it, live on.
  def release
    source = operand
    doomed = Twin.of(source.array + 1, source.values.map { _1 + 1 })
    pick([true, false]) ? result_of(doomed, :*, 2) : keep(doomed.view(*doomed.shape.map { run_of(_1, _1) }))
    doomed.array.release
  end
end
