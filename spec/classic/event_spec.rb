# frozen_string_literal: true

RSpec.describe OpenCL::Event do
  let(:buffer) { context.create_buffer(1 << 16) }
  let(:fill) { queue.enqueue_fill_buffer(buffer, ints(1)) }

  it "is complete, and has its times, as soon as a blocking transfer returns" do
    timed = context.create_command_queue(device, properties: OpenCL::CommandQueue::PROFILING_ENABLE)
    200.times do
      event = timed.enqueue_write_buffer(buffer, ints(1), size: 4, blocking: true)
      expect(event.command_execution_status.to_i).to eq(OpenCL::COMPLETE)
      expect(event.profiling_command_end).to be >= event.profiling_command_start
    end
  end

  it "describes its command" do
    expect(fill.wait).to be(fill)
    expect(fill).to have_attributes(
      command_queue: queue, context:, platform:, reference_count: be_positive,
      command_type: OpenCL::CommandType.new(OpenCL::COMMAND_FILL_BUFFER),
      command_execution_status: OpenCL::CommandExecutionStatus.new(OpenCL::COMPLETE),
      inspect: "#<OpenCL::Event: FILL_BUFFER (COMPLETE)>"
    )
  end

  it "is waited for alone or in nested lists, across queues" do
    events = [fill, new_queue.enqueue_marker, queue.enqueue_marker]
    expect([OpenCL.wait_for_events([events[0], events[1..]]), OpenCL.wait_for_events(fill)]).to all(be_nil)
    expect(events.map(&:command_execution_status)).to all(eq(OpenCL::COMPLETE))
  end

  it "refuses a wait for nothing" do
    expect { OpenCL.wait_for_events([]) }.to raise_cl(:INVALID_VALUE)
  end

  describe "on a profiling queue" do
    let(:event) { new_queue(properties: OpenCL::QUEUE_PROFILING_ENABLE).enqueue_fill_buffer(buffer, ints(1)).wait }

    it "has counters in order, and a duration in seconds" do
      queued, submit, start, finish = %w[queued submit start end].map { event.public_send("profiling_command_#{_1}") }
      expect([queued, submit]).to all(be <= start)
      expect(finish).to be >= start
      expect(event.duration).to be_within(1e-12).of((finish - start) / 1e9)
    end

    it "has the time that its child commands ended", needs: 2.0 do
      expect(event.profiling_command_complete).to be >= event.profiling_command_end
    end
  end

  it "has no duration on another queue" do
    skip_on(/Oclgrind|rusticl/, "profiles every queue")
    expect { fill.wait.duration }.to raise_cl(:PROFILING_INFO_NOT_AVAILABLE)
  end

  in_both_forms do
    it "is made by the user, and holds commands back until it is set" do
      gate = via(context).create_user_event
      expect(gate).to have_attributes(command_queue: nil, context:, command_type: OpenCL::COMMAND_USER,
                                      command_execution_status: OpenCL::SUBMITTED)
      held = queue.enqueue_fill_buffer(buffer, ints(9), event_wait_list: gate)
      status = held.command_execution_status.to_i
      expect(via(gate).set_user_event_status(OpenCL::COMPLETE)).to be(gate)
      expect([status, ints_in(buffer).uniq]).to match([be_positive, [9]])
    end

    it "calls a block with itself, the status and the user data" do
      seen = Queue.new
      data = pointer_to("mine")
      expect(via(fill).set_event_callback(OpenCL::COMPLETE, user_data: data) { |*given| seen << given }).to be(fill)
      queue.finish
      expect(seen.pop).to match([fill, eql(0), have_attributes(address: data.address)])
    end
  end

  it "gives a block a null pointer for no user data" do
    seen = Queue.new
    fill.set_callback(OpenCL::COMPLETE) { |_, _, data| seen << data }.wait
    expect(seen.pop).to be_null
  end

  it "calls blocks for the earlier states too", needs: 2.0 do
    seen = Queue.new
    [OpenCL::SUBMITTED, OpenCL::RUNNING].each { |state| fill.set_callback(state) { |_, status| seen << status } }
    fill.wait
    expect([seen.pop, seen.pop]).to all(be_between(OpenCL::COMPLETE, OpenCL::SUBMITTED))
  end

  it "refuses a callback with no block, or for no state" do
    expect { fill.set_callback(OpenCL::COMPLETE) }.to raise_cl(:INVALID_VALUE, "block")
    expect { fill.set_callback(42) { nil } }.to raise_cl(:INVALID_VALUE)
  end

  it "reports a failure as its negative status" do
    failed = context.create_user_event.set_status(-4242)
    expect(failed.command_execution_status.to_i).to eq(-4242)
    expect(failed.inspect).to include("USER", "-4242")
  end

  it "can be set only once, and only when it is the user's" do
    expect { context.create_user_event.set_status(0).set_status(0) }.to raise_cl(:INVALID_OPERATION)
    expect { fill.set_status(0) }.to raise_cl(:INVALID_EVENT)
  end
end
