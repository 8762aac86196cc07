# frozen_string_literal: true

RSpec.describe "callbacks" do
  let(:seen) { Queue.new }
  let(:buffer) { buffer_of(ints(1)) }

  def on_completion(event = queue.enqueue_marker, &) = event.set_callback(OpenCL::COMPLETE, &).tap { queue.flush }

  it "run exactly once each, on a Ruby thread, though their blocks and events were dropped" do
    gated do |gate|
      dropping do
        200.times do |index|
          queue.enqueue_marker(gate).set_callback(OpenCL::COMPLETE) { seen << [index, Thread.current] }
        end
      end
      churn
    end
    queue.finish
    indexes, threads = Array.new(200) { seen.pop }.transpose
    sleep 0.1
    expect([indexes.sort, seen]).to match([[*0...200], be_empty])
    expect(threads.map(&:name).uniq).to eq(["opencl-callbacks"])
  end

  it "run when they are added after completion" do
    on_completion(queue.enqueue_marker.wait) { |_, status| seen << status }
    expect(seen.pop).to eq(OpenCL::COMPLETE)
  end

  it "run with nobody waiting" do
    on_completion(queue.enqueue_fill_buffer(buffer, ints(2))) { seen << :ran }
    expect(eventually { !seen.empty? }).to be(true)
  end

  it "see what their command read, in a String that is theirs to change" do
    host = zeros(4)
    on_completion(queue.enqueue_read_buffer(buffer, host)) { seen << (host << "!") }
    expect(seen.pop).to eq("#{ints(1)}!")
  end

  it "may enqueue, wait and add callbacks" do
    on_completion do
      samples.add(queue, [1], buffer, 1)
      on_completion(queue.finish.enqueue_marker) { seen << ints_in(buffer) }
    end
    expect(seen.pop).to eq([2])
  end

  it "may wait for what a later callback does" do
    gate = context.create_user_event
    on_completion { seen << gate.wait.command_execution_status }
    on_completion { gate.set_status(OpenCL::COMPLETE) }
    expect(seen.pop).to eq(OpenCL::COMPLETE)
  end

  it "may end the wait of the thread that added them" do
    gate = context.create_user_event
    on_completion { gate.set_status(OpenCL::COMPLETE) }
    expect(queue.enqueue_marker(gate).wait.command_execution_status).to eq(OpenCL::COMPLETE)
  end

  {
    "raises" => [proc { raise "from the block" }, /from the block/],
    "raises what is no StandardError" => [proc { raise NotImplementedError, "from the block" }, /from the block/],
    "throws" => [proc { throw :nowhere }, /nowhere/],
    "overflows the stack" => [proc { (deeper = -> { deeper.call }).call }, /stack level/],
    "ends its thread" => [proc { Thread.exit }, /\A\z/]
  }.each do |mishap, (block, report)|
    it_alone "go on after one #{mishap}" do
      reported = stderr_of do
        done = queue.enqueue_marker.wait
        on_completion(done, &block)
        on_completion(done) { seen << :later }
        expect(seen.pop).to eq(:later)
      end
      expect(reported).to match(report)
    end
  end

  it_alone "let the queue go on after a native kernel raises" do
    needs :native_kernels
    reported = stderr_of do
      queue.enqueue_native_kernel { raise "from the block" }
      queue.finish
    end
    expect([reported, ints_in(buffer)]).to match([/from the block/, [1]])
  end

  it "keep a native kernel's block until it has run", needs: :native_kernels do
    gated do |gate|
      dropping { queue.enqueue_native_kernel(event_wait_list: gate) { seen << :ran } }
      churn
    end
    queue.finish
    expect(seen.size).to eq(1)
  end

  it "call a failed build's block too" do
    program = context.create_program_with_source("nonsense")
    expect { program.build { seen << :ran } }.to raise_cl(:BUILD_PROGRAM_FAILURE)
    expect(seen.size).to eq(1)
  end
end
