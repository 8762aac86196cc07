# frozen_string_literal: true

RSpec.describe "a failed event" do
  let(:own) { new_queue }
  let(:buffer) { buffer_of(ints(1)) }
  let(:gate) { context.create_user_event }

  it "raises in a wait for it" do
    gate.set_status(-5)
    expect { gate.wait }.to raise_cl(:EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "-5")
  end

  it_alone "ends a wait for a command behind it" do
    held = own.enqueue_fill_buffer(buffer, ints(2), event_wait_list: gate)
    Thread.new do
      sleep(0.02)
      gate.set_status(-5)
    end
    expect { held.wait }.to raise_cl(:EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    expect(held.command_execution_status.to_i).to be_negative
  end

  it_alone "leaves the queue working, even when nobody holds the commands' events" do
    dropping { 3.times { samples.add(own, [1], buffer, 1, event_wait_list: gate) } }
    GC.start
    gate.set_status(-5)
    expect(ints_in(buffer, through: own.finish)).to eq([1])
  end

  it_alone "unlocks the String that a command behind it would have written" do
    own.enqueue_read_buffer(buffer, host = zeros(4), event_wait_list: gate)
    gate.set_status(-5)
    own.finish
    expect(host.clear).to be_empty
  end

  it_alone "calls back once, with a negative status, for itself and for a command behind it" do
    statuses = Queue.new
    held = own.enqueue_fill_buffer(buffer, ints(2), event_wait_list: gate)
    [gate, held].each { |event| event.set_callback(OpenCL::COMPLETE) { |_, status| statuses << status } }
    gate.set_status(-5).set_callback(OpenCL::COMPLETE) { |_, status| statuses << status }
    own.finish
    expect(Array.new(3) { statuses.pop }).to all(be_negative)
    sleep 0.1
    expect(statuses).to be_empty
  end
end
