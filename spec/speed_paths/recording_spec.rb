# frozen_string_literal: true

RSpec.describe OpenCL::Recording do
  let(:own) { new_queue }
  let(:values) { buffer_of(ints(1..4)) }
  let(:copy) { buffer_of(zeros(16)) }
  let(:increment) { own.record { samples.add(own, [4], values, 1) } }

  def replayed(recording, buffer = values)
    recording.enqueue.wait
    ints_in(buffer)
  end

  # Each step needs the one before it. It leaves `copy` at 7 + 2 * rounds, and adds 1 to `values`.
  def chain(on, rounds = 10)
    scratch = context.create_buffer(16)
    on.record do
      on.enqueue_fill_buffer(copy, ints(7))
      rounds.times do
        on.enqueue_copy_buffer(copy, scratch)
        samples.add(on, [4], scratch, 2)
        on.enqueue_copy_buffer(scratch, copy)
      end
      samples.add(on, [4], values, 1)
    end
  end

  describe "while it is made" do
    it "yields the queue, gives nil for each command, and runs none" do
      results = nil
      recording = own.record do |yielded|
        results = [yielded, samples.add(own, [4], values, 1), own.enqueue_copy_buffer(values, copy),
                   own.enqueue_fill_buffer(values, ints(0)), own.enqueue_copy_buffer_rect(values, copy, [4])]
      end
      expect(results).to eq([own, nil, nil, nil, nil])
      expect(recording).to have_attributes(size: 4, inspect: "#<OpenCL::Recording: 4 commands>")
      expect(ints_in(values, through: own)).to eq([1, 2, 3, 4])
    end

    {
      "a read" => -> { own.enqueue_read_buffer(values, zeros(16)) },
      "a write" => -> { own.enqueue_write_buffer(values, zeros(16)) },
      "a rectangle's write" => -> { own.enqueue_write_buffer_rect(values, zeros(16), [4]) },
      "a map" => -> { own.enqueue_map_buffer(values, OpenCL::MAP_READ) },
      "a migration" => -> { own.enqueue_migrate_mem_objects(values) },
      "a marker" => -> { own.enqueue_marker },
      "a barrier" => -> { own.enqueue_barrier },
      "a replay" => -> { increment.enqueue },
      "another recording" => -> { own.record { nil } }
    }.each do |command, call|
      it "refuses #{command}, and goes on" do
        increment
        recording = own.record do
          expect { instance_exec(&call) }.to raise_cl(:INVALID_OPERATION, "cannot be recorded")
          samples.add(own, [4], values, 10)
        end
        expect(replayed(recording)).to eq([11, 12, 13, 14])
      end
    end

    it "lets a command wait for a recorded one, and not for an event" do
      event = own.enqueue_marker
      recording = own.record do
        expect { samples.add(own, [4], values, 1, event_wait_list: event) }.to raise_cl(:INVALID_EVENT_WAIT_LIST)
        own.enqueue_copy_buffer(values, copy, event_wait_list: [samples.add(own, [4], values, 1)])
      end
      expect(replayed(recording, copy)).to eq([2, 3, 4, 5])
    end

    it "checks each command as if it ran" do
      recording = own.record do
        expect { samples.add(own, [4], values) }.to raise_cl(:INVALID_KERNEL_ARGS)
        expect { own.enqueue_ndrange_kernel(samples.create_kernel("add"), [4]) }.to raise_cl(:INVALID_KERNEL_ARGS)
        expect { own.enqueue_copy_buffer(values, copy, size: 17) }.to raise_cl(:INVALID_VALUE)
      end
      expect(recording.size).to eq(0)
    end

    it "ends when its block raises or throws" do
      record_and = lambda do |&leave|
        own.record do
          samples.add(own, [4], values, 10)
          leave.call
        end
      end
      expect { record_and.call { raise KeyError } }.to raise_error(KeyError)
      catch(:out) { record_and.call { throw :out } }
      samples.add(own, [4], values, 1).wait
      expect(replayed(increment)).to eq([3, 4, 5, 6])
    end

    it "needs a block" do
      expect { own.record }.to raise_error(ArgumentError, /block/)
    end

    it "leaves other threads and other queues alone" do
      recording = own.record do
        Thread.new { samples.add(own, [4], values, 10).wait }.join
        samples.add(queue, [4], values, 100).wait
      end
      expect([recording.size, ints_in(values)]).to eq([0, [111, 112, 113, 114]])
    end

    it "is apart from one that another thread makes on the same queue" do
      values
      makers = [3, 5].map do |count|
        Thread.new { own.record { count.times { samples.add(own, [4], values, count) || Thread.pass } } }
      end
      expect(makers.map { |maker| replayed(maker.value).first }).to eq([10, 35])
    end
  end

  it "runs its commands in order, each time" do
    recording = chain(own)
    expect(Array.new(3) { replayed(recording).first }).to eq([2, 3, 4])
    expect(ints_in(copy)).to eq([27] * 4)
  end

  it "keeps that order on an out-of-order queue", needs: :out_of_order do
    recording = chain(new_queue(properties: OpenCL::QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE), 50)
    expect(Array.new(5) { replayed(recording, copy) }).to all(eq([107] * 4))
  end

  it "gives an Event when it is empty" do
    expect(own.record { nil }.enqueue.wait.command_execution_status).to eq(OpenCL::COMPLETE)
  end

  it "captures arguments, sizes and patterns as they were" do
    kernel = samples.create_kernel("store").put_arg(values)
    global = [1]
    pattern = ints(5)
    recording = own.record do
      own.enqueue_fill_buffer(values, pattern)
      [0, 2].each do |at|
        kernel.set_arg(1, at + 10)
        own.enqueue_ndrange_kernel(kernel, global, global_work_offset: [at])
      end
    end
    [copy, 99].each_with_index { |value, index| kernel.set_arg(index, value) }
    global[0] = 2
    pattern.replace(ints(6))
    expect(replayed(recording)).to eq([10, 5, 12, 5])
  end

  it "captures local memory and work-group sizes" do
    kernel = samples.create_kernel("reverse_groups")
    kernel.set_arg(0, values)
    kernel.set_arg(1, nil, 8)
    expect(replayed(own.record { own.enqueue_ndrange_kernel(kernel, [4], local_work_size: [2]) })).to eq([2, 1, 4, 3])
  end

  it "takes fills and copies of images", needs: :images do
    image = context.create_image_2d(rgba, 2, 2)
    recording = own.record do
      own.enqueue_fill_image(image, ints(1..4))
      own.enqueue_copy_image_to_buffer(image, copy)
    end
    expect(replayed(recording, copy)).to eq([0x04030201] * 4)
  end

  it "keeps its place among other commands, while earlier replays are pending" do
    recording = chain(own, 2)
    seen = Array.new(200) do
      recording.enqueue
      samples.add(own, [4], values, 10)
      zeros(4).tap { |host| own.enqueue_read_buffer(values, host, size: 4) }
    end
    own.finish
    expect(seen.join.unpack("l*")).to eq((1..200).map { |round| 1 + (11 * round) })
  end

  it "is replayed by several threads at once" do
    skip_on(/Oclgrind/, "aborts when two threads run commands at once")
    increment
    Array.new(4) { Thread.new { 50.times { |round| increment.enqueue.then { _1.wait if round.even? } } } }.each(&:join)
    expect(ints_in(values, through: own)).to eq([201, 202, 203, 204])
  end

  it "waits for its wait list" do
    skip_on(/Oclgrind/, "runs commands inside clFlush")
    recording = chain(own)
    events = gated do |gate|
      Array.new(3) { recording.enqueue(event_wait_list: gate) }.tap do
        own.flush
        sleep 0.05
        expect([ints_in(values), ints_in(copy)]).to eq([[1, 2, 3, 4], [0] * 4])
      end
    end
    events.last.wait
    expect(ints_in(values)).to eq([4, 5, 6, 7])
  end

  it "waits for a command of another queue" do
    increment
    state = buffer_of(ints(1))
    samples.spin(queue, [1], state, 100_000)
    stored = samples.store(queue, [4], values, 50)
    queue.flush
    increment.enqueue(event_wait_list: stored).wait
    expect(ints_in(values)).to eq([51] * 4)
  end

  it_alone "leaves the queue working when its wait list fails" do
    recording = chain(own)
    gate = context.create_user_event
    dropping { recording.enqueue(event_wait_list: gate) }
    GC.start
    gate.set_status(-5)
    before = ints_in(values, through: own.finish).first
    expect { recording.enqueue(event_wait_list: gate) }.to raise_cl(:EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    expect(replayed(recording).first).to eq(before + 1)
  end

  it "has a profiling span that covers every command" do
    timed = new_queue(properties: OpenCL::QUEUE_PROFILING_ENABLE)
    rounds = device.name.include?("Oclgrind") ? 20_000 : 20_000_000
    recording = timed.record { [rounds, 1].each { |count| samples.spin(timed, [1], values, count) } }
    recording.enqueue.wait
    before = samples.spin(timed, [1], values, 1)
    event = recording.enqueue
    after = samples.spin(timed, [1], values, 1).wait
    expect(event.duration * 1e9).to be > (after.profiling_command_start - before.profiling_command_end) / 4
  end

  { "dropped" => :itself, "released" => :release }.each do |fate, ending|
    it "keeps a buffer, a program and a queue that were #{fate}" do
      recording = nil
      dropping do
        source = buffer_of(ints(5..8))
        program = build("kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }")
        recording = new_queue.record do |on|
          program.twice(on, [4], source)
          on.enqueue_copy_buffer(source, copy)
        end
        source.public_send(ending)
      end
      churn
      expect(Array.new(2) { replayed(recording, copy) }).to eq([[10, 12, 14, 16], [20, 24, 28, 32]])
    end
  end

  it "finishes a replay after it is dropped" do
    rounds = device.name.include?("Oclgrind") ? 1 : 50_000_000
    dropping do
      samples.spin(own, [1], buffer_of(ints(1)), rounds)
      chain(own).enqueue
    end
    churn
    expect(ints_in(copy, through: own)).to eq([27] * 4)
  end

  it "refuses to run on shared memory that has been freed", needs: :svm do
    shared = context.svm_alloc(16)
    recording = own.record { samples.store(own, [4], shared, 3) }
    recording.enqueue.wait
    shared.free
    expect { recording.enqueue }.to raise_error(OpenCL::Error, /freed/)
  end

  it "is a command buffer at a known revision of the extension, and only there" do
    listed = supports?("cl_khr_command_buffer") && supports?(3.0) ? device.extensions_with_version : []
    revision = listed.find { |extension| extension.name.to_s == "cl_khr_command_buffer" }&.version
    expect(increment.command_buffer?).to be(%w[0.9.6 1.0.0].include?(revision.to_s))
  end

  it_recorded "gives its objects back when it is dropped" do
    samples.saxpy(own, [4], 1.0, values, values).wait
    before = Recorder.live
    dropping do
      20.times { own.record { samples.saxpy(own, [4], 1.0, values, context.create_buffer(16)) }.enqueue.wait }
    end
    expect(eventually { Recorder.live <= before + 2 }).to be(true)
  end

  it "lets the process exit while replays are pending" do
    expect(in_child(<<~RUBY)).to print_only("end")
      recording = queue.record { 20.times { samples.spin(queue, [1], buffer_of(ints(1)), 1000) } }
      50.times { recording.enqueue }
      puts :end
    RUBY
  end
end
