# frozen_string_literal: true

require_relative "modelled_arrays"
require_relative "modelled_buffers"
require_relative "valid_calls"

# One thread of the random test. Between correct calls on modelled buffers and arrays it makes calls with one value
# spoilt, on other objects, and collects and compacts.
class RandomCaller
  include Fixtures
  include SharedObjects

  def self.weighted(steps) = steps.flat_map { |step, weight| [step] * weight }.freeze

  # Each step is one call or more.
  STEPS = weighted(use_buffers: 560, use_arrays: 200, spoil: 380, call_back: 20, gate: 10, settle: 20, collect: 8,
                   compact: 1, renew: 1)
  BUFFER_STEPS = weighted(create: 4, write: 10, read: 10, read_rectangle: 3, copy: 5, fill: 5, fill_part: 2,
                          launch: 10, map: 3, duplicate: 2, release: 2)
  ARRAY_STEPS = weighted(launch: 10, alias_arguments: 10, assign: 5, renew: 2, replay: 5, check: 10, drop_a_fiber: 1)

  # Oclgrind cannot be interrupted, nor run commands for two threads, and does not report what a failure has stopped.
  CONCURRENT_STEPS = weighted(fail_an_event: 2, time_out: 2, race: 1, take_turns: 1)

  def initialize(seed, kernel)
    @random = Random.new(seed)
    @buffers = ModelledBuffers.new(@random, kernel)
    @arrays = ModelledArrays.new(@random)
    @array_steps = platform.name == "Oclgrind" ? ARRAY_STEPS : ARRAY_STEPS + CONCURRENT_STEPS
    @callbacks = Queue.new
    @awaited = 0
    renew
  end

  # Returns the number of reads that were checked.
  def run(steps)
    steps.times { send(pick(STEPS)) }
    settle
    @buffers.reads + @arrays.reads
  end

  private

  def pick(list) = list.sample(random: @random)
  def use_buffers = @buffers.public_send(pick(BUFFER_STEPS))
  def use_arrays = @arrays.public_send(pick(@array_steps))

  def gate
    gated do |event|
      @buffers.write(event_wait_list: event)
      Thread.pass
    end
  end

  def call_back
    @awaited += 1
    @buffers.write.set_callback(OpenCL::COMPLETE) do |event, status|
      @callbacks << [event.command_execution_status.to_i, status]
    end
  end

  def settle
    [@buffers, @arrays].each(&:settle)
    statuses = Array.new(@awaited) { @callbacks.pop }.flatten
    raise "callbacks got #{statuses}, and #{@callbacks.size} more" unless statuses.all?(0) && @callbacks.empty?

    @awaited = 0
  end

  def spoil
    call = pick(@valid.all)
    place = pick(call.places)
    value = pick(@valid.odd_values)
    result = call.with(place, value).run unless ValidCalls.endless?(call, place, value)
    result.free if result.is_a?(OpenCL::SVMPointer)
  rescue StandardError
    nil
  end

  def renew
    @valid&.close
    @valid = ValidCalls.new
  end

  def collect = GC.start(full_mark: false)
  def compact = (GC.compact if GC.respond_to?(:compact))
end
