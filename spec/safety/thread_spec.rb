# frozen_string_literal: true

require "support/sleep_scheduler"

RSpec.describe "threads" do
  let(:contents) { noise(4096) }
  let(:buffer) { buffer_of(contents) }
  let(:own) { new_queue }

  # Starts a thread, and returns once it has given up the GVL.
  def waiting(&block)
    thread = Thread.new do
      Thread.current.report_on_exception = false
      block.call
    end
    Thread.pass until thread.stop?
    thread
  end

  {
    "finish" => ->(_) { own.finish },
    "Event#wait" => :wait.to_proc,
    "wait_for_events" => ->(event) { OpenCL.wait_for_events([event]) },
    "a blocking read" => ->(_) { own.enqueue_read_buffer(buffer, zeros(4096), blocking: true) },
    "a blocking write" => ->(_) { own.enqueue_write_buffer(buffer, contents, blocking: true) },
    "a blocking rectangle" => ->(_) { own.enqueue_read_buffer_rect(buffer, zeros(4), [4], blocking: true) },
    "a blocking map" => ->(_) { own.enqueue_map_buffer(buffer, OpenCL::MAP_READ, blocking: true) }
  }.each do |wait, call|
    describe "in #{wait}" do
      define_method(:wait_behind) do |gate|
        instance_exec(own.enqueue_copy_buffer(buffer, context.create_buffer(4096), event_wait_list: gate), &call)
      end

      it "let another thread end the wait" do
        waiter = gated { |gate| waiting { wait_behind(gate) }.tap { expect(_1).to be_alive } }
        expect(waiter.join(60)).to be(waiter)
      end

      it "answer Timeout, and leave the queue working" do
        skip_on(/Oclgrind/, "runs commands inside clFlush")
        gated { |gate| expect { Timeout.timeout(0.02) { wait_behind(gate) } }.to raise_error(Timeout::Error) }
        churn
        expect(bytes_in(buffer, through: own)).to eq(contents)
      end

      it "answer Thread#kill" do
        skip_on(/Oclgrind/, "runs commands inside clFlush")
        gated do |gate|
          waiter = waiting { wait_behind(gate) }
          expect(waiter).to be_alive
          expect(waiter.kill.join(60)).to be(waiter)
        end
        expect(bytes_in(buffer, through: own)).to eq(contents)
      end

      it "let other fibers run under a scheduler" do
        skip_on(/Oclgrind/, "runs commands inside clFlush")
        order = []
        dropping do
          Fiber.set_scheduler(SleepScheduler.new)
          gate = context.create_user_event
          Fiber.schedule { wait_behind(gate).then { order << :waited } }
          Fiber.schedule do
            order << :opened
            gate.set_status(OpenCL::COMPLETE)
          end
        end
        expect(order).to eq(%i[opened waited])
      end
    end
  end

  it_alone "answer Ctrl-C in a wait" do
    skip_on(/Oclgrind/, "runs commands inside clFlush")
    main = Thread.current
    trap("INT", "DEFAULT")
    gated do |gate|
      held = own.enqueue_marker(gate)
      expect do
        Thread.new { Process.kill(:INT, Process.pid) if eventually { main.stop? } }
        held.wait
      end.to raise_error(Interrupt)
    end
    expect(bytes_in(buffer, through: own)).to eq(contents)
  end

  it "run during a build" do
    # Never cached, and slow on any compiler. NVIDIA's takes minutes over what costs a CPU's a second.
    steps = Array.new(device.type.include?(OpenCL::Device::Type::GPU) ? 100 : 2000) { "*x = sin(*x) + #{rand(9999)};" }
    program = context.create_program_with_source("kernel void k(global float *x) { #{steps.join("\n")} }")
    builder = waiting { program.build }
    expect(builder).to be_alive
    expect(builder.value.kernel_names).to eq(["k"])
  end

  it "run while a queue with gated work is released" do
    event = gated do |gate|
      held = nil
      dropping { held = new_queue.enqueue_fill_buffer(buffer, ints(0), event_wait_list: gate) }
      3.times { GC.start }
      held
    end
    event.wait
    expect(bytes_in(buffer)).to eq(zeros(4096))
  end

  {
    "by name" => ->(_, *arguments) { samples.add(*arguments) },
    "through one Kernel" => ->(kernel, *arguments) { kernel.enqueue_with_args(*arguments) }
  }.each do |way, launch|
    it "each get their own arguments when they launch #{way}" do
      skip_on(/Oclgrind/, "cannot run commands for two threads at once")
      kernel = samples.create_kernel("add")
      # Converting the size and the amount both switch threads.
      yielding = Struct.new(:number) { def to_int = Thread.pass || number }
      totals = (1..4).map do |amount|
        Thread.new(buffer_of(ints(0))) do |total|
          100.times { instance_exec(kernel, queue, [yielding.new(1)], total, yielding.new(amount), &launch) }
          ints_in(total).first
        end
      end
      expect(totals.map(&:value)).to eq([100, 200, 300, 400])
    end
  end

  it_alone "may all make the first call at once" do
    expect(Array.new(8) { Thread.new { OpenCL.create_context(device).devices } }.map(&:value)).to all(eq([device]))
  end

  it "may release a buffer that another is reading" do
    skip_on(/Oclgrind/, "runs commands inside clFlush")
    reader = gated do |gate|
      own.enqueue_marker(gate)
      waiting { bytes_in(buffer, through: own) }.tap do
        buffer.release
        churn
      end
    end
    expect(reader.value).to eq(contents)
  end

  it_alone "of another Ractor are refused" do
    buffer
    stderr_of do
      ractor = Ractor.new { (Thread.current.report_on_exception = false) || OpenCL.create_context([]) }
      expect { ractor.respond_to?(:value) ? ractor.value : ractor.take }
        .to raise_error(be_a(Ractor::RemoteError) & having_attributes(cause: be_a(Ractor::UnsafeError)))
    end
    expect(bytes_in(buffer)).to eq(contents)
  end
end
