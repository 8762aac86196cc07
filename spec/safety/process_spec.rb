# frozen_string_literal: true

RSpec.describe "the process" do
  describe "exits cleanly, with its own status" do
    {
      "with kernels running" => "out = buffer_of(ints(0)); 200.times { samples.spin(queue, [1], out, 2**32 - 1) }",
      "just after a first launch" =>
        "build('kernel void k(global int *x) { *x = #{rand(1 << 30)}; }').k(queue, [1], buffer_of(ints(0)))",
      "with transfers pending" =>
        "20.times { queue.enqueue_read_buffer(context.create_buffer(1 << 22), zeros(1 << 22)) }",
      "with work behind an event that is never set" =>
        "queue.enqueue_read_buffer(buffer_of(ints(0)), zeros(4), event_wait_list: context.create_user_event)",
      "with callbacks pending" => <<~RUBY,
        context.create_user_event.set_callback(0) { puts :never }
        200.times { queue.enqueue_marker.set_callback(0) { sleep 0.001 } }
        $kept = context.create_buffer(4).set_destructor_callback { nil }
      RUBY
      "with a thread in a wait" => "gate = context.create_user_event; Thread.new { gate.wait }; sleep 0.05",
      "with a buffer mapped" => "queue.enqueue_map_buffer(buffer_of(ints(0)), OpenCL::MAP_WRITE, blocking: true)"
    }.each do |state, code|
      it state do
        child = in_child("#{code}\nputs :end; exit 3")
        expect(child).to have_attributes(lines: ["end"], err: "", status: having_attributes(exitstatus: 3))
      end
    end
  end

  it "can use OpenCL in an at_exit block that was registered before the gem was loaded" do
    expect(in_child("at_exit { p ints_in(buffer_of(ints(7))) }; #{ChildProcess::PRELUDE} queue", bare: true))
      .to print_only("[7]")
  end

  describe "after a fork" do
    it "works in each child, if the parent had only loaded the gem" do
      expect(in_child(<<~RUBY)).to print_only("[0]", "[1]", "[2]")
        2.times { |index| Process.wait(fork { p ints_in(buffer_of(ints(index))) }) }
        p ints_in(buffer_of(ints(2)))
      RUBY
    end

    it "refuses in the child of a parent that had used OpenCL, and goes on in the parent" do
      expect(in_child(<<~RUBY)).to print_only(*["true"] * 7, "0", "[7]", "called")
        buffer = buffer_of(ints(7))
        gate = context.create_user_event.set_callback(0) { $called = "called" }
        Process.wait(fork do
          [-> { ints_in(buffer) }, -> { context.create_buffer(4) }, -> { queue.finish }, -> { gate.wait },
           -> { OpenCL.create_context(device) }, -> { OpenCL.platforms.first.devices },
           -> { OpenCL.clFinish(queue) }].each do |call|
            call.call
          rescue OpenCL::Error::INVALID_OPERATION => e
            p e.message.include?("fork")
          end
          buffer = gate = nil
          GC.start
        end)
        p $?.exitstatus, ints_in(buffer)
        gate.set_status(0)
        puts eventually { $called }
      RUBY
    end

    it "can still run other programs" do
      expect(in_child("queue; puts `echo one`; system('echo two'); p ints_in(buffer_of(ints(3)))"))
        .to print_only("one", "two", "[3]")
    end
  end

  it "keeps Ruby's signal handlers through the driver's start, a build and a launch" do
    expect(in_child(<<~RUBY)).to print_only("HUP", "INT", "TERM", "USR1", "USR2")
      caught = Queue.new
      names = %w[HUP INT TERM USR1 USR2].each { |name| trap(name) { caught << name } }
      build("kernel void k(global int *x) { *x = #{rand(1 << 30)}; }").k(queue, [1], buffer_of(ints(0))).wait
      names.each do |name|
        Process.kill(name, Process.pid)
        puts caught.pop
      end
    RUBY
  end

  it_alone "can use OpenCL inside a signal handler" do
    results = Queue.new
    samples
    trap("USR1") do
      samples.add(queue, [1], buffer = buffer_of(ints(1)), 1).set_callback(0) { results << :called }
      results << ints_in(buffer)
    end
    Process.kill(:USR1, Process.pid)
    expect([results.pop, results.pop]).to contain_exactly([2], :called)
  end

  it_alone "still turns a stack overflow into an exception" do
    samples.store(queue, [1], buffer_of(ints(0)), 1).wait
    nested = 1_000_000.times.inject([]) { |inner, _| [inner] }
    expect { nested.hash }.to raise_error(SystemStackError)
  end

  it_alone "survives a kernel that divides by zero" do
    program = build("kernel void divide(global int *x) { x[0] = x[1] / x[2]; }")
    expect(program.divide(queue, [1], buffer_of(ints(0, 1, 0))).wait.command_execution_status).to eq(OpenCL::COMPLETE)
  end
end
