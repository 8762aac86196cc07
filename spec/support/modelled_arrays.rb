# frozen_string_literal: true

require "timeout"
require_relative "modelled_view"
require_relative "sleep_scheduler"

# A few DeviceArrays on one queue, each with a model of what it must hold. Every method works on random views of
# them, in one of the ways that a program can: directly, recorded, interrupted, or from other threads and fibers.
class ModelledArrays
  include Fixtures
  include SharedObjects

  SOURCE = File.read(File.expand_path("modelled_arrays.cl", __dir__))
  SIZE = 200

  # The kernels of the first share their views' memory. Those of the second, a binary, get copies.
  def self.programs
    @programs ||= SharedObjects.context.create_program_with_source(SOURCE).build.then do |built|
      [built, SharedObjects.context.create_program_with_binary(built.devices, built.binaries.map(&:last)).first.build]
    end
  end

  attr_reader :reads

  def initialize(random)
    @random = random
    @gpu = OpenCL::Compute.new(new_queue(properties: OpenCL::QUEUE_PROFILING_ENABLE))
    @models = Array.new(3) { ModelledArray.new(@gpu.zeros(SIZE, :uint), [0] * SIZE) }
    @reads = 0
  end

  def launch = bump(view, amount)

  def alias_arguments
    one = view
    other = view(one.model, one.size)
    pick(ModelledArrays.programs).feed(@gpu.queue, [1], one.array, other.array, uint(one.size))
    one.size.times { |index| other.add(index, one.add(index, 1)) }
  rescue OpenCL::Error::MEM_COPY_OVERLAP
    raise if (one.start - other.start).abs >= one.size
  end

  def assign
    from = view
    to = view(pick(@models), from.size)
    to.model.array[to.range] = from.array
    to.model.numbers[to.range] = from.numbers
  end

  def renew = pick(@models).then { |model| model.array = (model.array + 0).tap { model.array.release } }

  # A write that waits for the end of its scope, which an exception may bring.
  def write_in_a_scope
    part = view
    part.add_to_all(number = amount)
    @gpu.scope do
      part.array[true] = part.array + number
      raise IOError if pick([true, false])
    end
  rescue IOError
    nil
  end

  def replay
    steps = Array.new(@random.rand(1..3)) { [view, amount] }
    recording = @gpu.queue.record { steps.each { |part, number| enqueue_bump(part, number) } }
    @random.rand(0..3).times do
      recording.enqueue
      steps.each { |part, number| part.add_to_all(number) }
    end
  end

  # The launch behind the failed event does nothing. The result behind that is right, or raises.
  def fail_an_event
    part = view
    gate = @gpu.finish.context.create_user_event
    enqueue_bump(part, 1, ModelledArrays.programs.first, event_wait_list: gate)
    result = part.array + 0
    gate.set_status(-5)
    @gpu.finish
    compare(result.to_a, part.numbers)
  rescue OpenCL::Error::EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
    check(part)
  end

  # An interrupted launch happens whole, or not at all.
  def time_out
    part = view
    begin
      Timeout.timeout(@random.rand(1e-6..3e-4)) { enqueue_bump(part, 1).wait }
    rescue Timeout::Error
      nil
    end
    part.add_to_all(1) unless part.array.to_a == part.numbers
    check(part)
  end

  def race
    model = pick(@models)
    jobs = Array.new(3) { [view(model), amount, pick(ModelledArrays.programs)] }
    threads = jobs.map do |job|
      Thread.new do
        3.times do
          enqueue_bump(*job)
          Thread.pass
        end
      end
    end
    threads.each(&:join)
    jobs.each { |part, number| part.add_to_all(3 * number) }
  end

  def take_turns
    Thread.new do
      Fiber.set_scheduler(SleepScheduler.new)
      3.times { Fiber.schedule { bump(view, amount).wait } }
    end.join
  end

  # What a fiber records and never finishes does not run. What it profiles does.
  def drop_a_fiber
    Enumerator.new { |out| @gpu.queue.record { out << enqueue_bump(view, amount) } }.next
    Enumerator.new { |out| @gpu.scope { out << (view.array * 2) } }.next
    Enumerator.new { |out| @gpu.profile { out << launch } }.next
  end

  def check(part = view) = compare(part.array.to_a, part.numbers)
  def settle = @models.each { |model| check(ModelledView.new(model, 0, SIZE)) }

  private

  def pick(list) = list.sample(random: @random)
  def amount = @random.rand(1..1000)
  def uint(number) = OpenCL::UInt1.new(number)

  def view(model = pick(@models), size = @random.rand(1..SIZE))
    ModelledView.new(model, pick([0, @random.rand(0..(SIZE - size))]), size)
  end

  def bump(part, number) = enqueue_bump(part, number).tap { part.add_to_all(number) }

  def enqueue_bump(part, number, program = pick(ModelledArrays.programs), **options)
    program.bump(@gpu.queue, [1], part.array, uint(part.size), uint(number), options)
  end

  def compare(actual, expected)
    @reads += 1
    raise "an array holds #{actual}, expected #{expected}" unless actual == expected
  end
end
