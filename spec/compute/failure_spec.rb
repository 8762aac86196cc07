# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "arrays among commands that wait", :compute do
  let(:unordered) { OpenCL::Compute.new(new_queue(properties: OpenCL::QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)) }

  def hold_back(compute, gate) = samples.add(compute.queue, [1], compute.zeros(1, :int), 0, event_wait_list: gate)

  # Drivers differ in whether the commands behind a failed one fail too.
  def values_or_failure
    yield.to_a
  rescue OpenCL::Error::EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
    :failed
  end

  it_alone "never show the pool's old contents after a failure" do
    skip_on(/Oclgrind/, "runs nothing behind a failure, and reports success")
    compute = OpenCL::Compute.new(new_queue)
    x = compute.arange(4)
    Array.new(4) { compute.full(4, 42) }.each(&:release)
    hold_back(compute, gate = context.create_user_event)
    results = { x + 1 => [1, 2, 3, 4], x.dup => [0, 1, 2, 3], compute.array([5, 6, 7, 8]) => [5, 6, 7, 8] }
    gate.set_status(-1)
    results.each do |result, right|
      [-> { result }, -> { result[0..] }, -> { result + 0 }, -> { result.sort }, -> { result.dup }].each do |use|
        expect(values_or_failure(&use)).to eq(right).or eq(:failed)
      end
    end
    results.each_key(&:release)
    expect((x + 2).to_a).to eq([2, 3, 4, 5])
  end

  # NVIDIA passes a failure down the queue from another thread, which about one round in a thousand overtakes.
  it_alone "read an intact array straight after a failure", thorough: true do
    skip_on(/Oclgrind/, "runs nothing behind a failure, and reports success")
    compute = OpenCL::Compute.new(new_queue)
    x = compute.arange(4)
    counter = compute.zeros(1, :int)
    reads = Array.new(3000) do |round|
      samples.add(compute.queue, [1], counter, 0, event_wait_list: gate = context.create_user_event)
      x.dup
      gate.set_status(-5)
      compute.finish if round.even?
      (x + round).to_a.first - round
    end
    expect(reads.uniq).to eq([0])
  end

  it "keep pooled memory from a scope until earlier commands have read it", needs: :out_of_order do
    skip_on(/Oclgrind/, "blocks in a flush of gated work")
    source = unordered.full(1000, 1)
    other = unordered.full(1000, 100)
    result = gated do |gate|
      hold_back(unordered, gate)
      (source + 1).tap do
        source.release
        unordered.scope { other + 1 }
        unordered.queue.flush
        sleep 0.2
      end
    end
    expect(result.to_a.uniq).to eq([2])
  end

  it "stay in order through scopes and replays on an out-of-order queue", needs: :out_of_order do
    x = unordered.zeros(1000, :int)
    kernels = unordered.compile("kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }")
    step = unordered.queue.record { kernels.twice(x, global: 1000) }
    25.times do
      unordered.scope { unordered.map("x + 1", x:, into: x) }
      step.enqueue
    end
    expect(x.to_a.uniq).to eq([(2**26) - 2])
  end
end
