# frozen_string_literal: true

# The steps of a RandomProgram in which Timeouts and other threads get in the way.
module RandomInterruptions
  def time_out_a_read = operand.then { |twin| briefly { twin.array.to_a } }

  # An interrupted write happens whole, or not at all.
  def time_out_a_write
    target = operand
    by_kernel = pick([true, false])
    briefly { by_kernel ? enqueue_add(target, 1).wait : target.array[true] = target.array + 1 }
    target.add(1) unless target.right?
    verify(target)
  end

  # Two threads read one pending result, while two others write to its input.
  def race
    source = operand
    result = Twin.of(source.array * 3, source.values.map { _1 * 3 })
    readers = Array.new(2) { Thread.new { result.verify } }
    writers = Array.new(2) do
      Thread.new do
        2.times do
          enqueue_add(source, 1)
          Thread.pass
        end
      end
    end
    (readers + writers).each(&:join)
    source.add(4)
    keep(result)
  end

  # The scope's kernels are new, so the other thread runs while they are being built.
  def finish_beside_a_scope
    target = operand
    array = target.array
    operator = pick(%i[+ - * ^ | &])
    mixed = target.values.map { (_1 * 2).public_send(operator, _1 + 1) }
    bystander = nil
    result = @gpu.scope do
      doubled = array * 2
      array[true] = array + 1
      doubled.public_send(operator, array).tap do
        bystander = Thread.new do
          @gpu.finish
          array.to_a
        end
      end
    end
    target.add(1)
    raise "the other thread has read #{bystander.value}" unless bystander.value.flatten == target.values

    keep(Twin.of(result, mixed))
  end

  private

  def briefly(&)
    Timeout.timeout(@random.rand(1e-6..3e-4), &)
  rescue Timeout::Error
    nil
  end
end
