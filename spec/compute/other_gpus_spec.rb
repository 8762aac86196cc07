# frozen_string_literal: true

require "stringio"
require_relative "support/setup"

RSpec.describe "a GPU of another maker", :compute do
  def posing(settings, &) = ComputeSpecs.with_env(settings.transform_keys { "POSE_#{_1.upcase}" }, &)
  def raise_failure(*details) = raise_cl(:EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "OUT_OF_RESOURCES", *details)
  def launches(&) = gpu.profile(&).rows.reject { _1[:bytes] }.sum { _1[:calls] }

  let(:counter) { context.create_buffer(4, flags: OpenCL::MEM_COPY_HOST_PTR, host_ptr: zeros(4)) }
  let(:gpu) { OpenCL.compute }
  let(:x) { gpu.array([1.0, 2.0, 3.0]) }

  describe "that is reset, and notices that only for a callback" do
    def reset = x.to_a.then { posing(resetting: "multiply") { (x * 2).compute } }

    it_posing "ends a wait with an error", hang_limit: 20 do
      expect { reset.to_a }.to raise_failure
    end

    it_posing "ends a fiber's wait too", hang_limit: 20 do
      require_relative "../support/sleep_scheduler"
      result = reset
      waiting = Thread.new do
        Thread.current.report_on_exception = false
        Fiber.set_scheduler(SleepScheduler.new)
        Fiber.schedule { result.to_a }
      end
      expect { waiting.join }.to raise_failure
    end
  end

  describe "that accepts a launch and then fails it" do
    it_posing "never shows the pool's old contents, in the result or in what follows from it" do
      (x * 100).tap(&:to_a).release
      failed = posing(failing: "multiply") { (x * 2).compute }
      later = failed.dup
      [failed, later, failed].each { |array| expect { array.to_a }.to raise_failure("array_multiply") }
      expect { failed.sum }.to raise_failure
      expect((x * 2).to_a).to eq([2, 4, 6])
    end

    it_posing "raises for an array that was to be written in place, and for no other" do
      other = x.dup
      posing(failing: "array") { x[0..1] = 9 }
      expect(other.to_a).to eq([1, 2, 3])
      2.times { expect { x.to_a }.to raise_failure }
    end

    it_posing "raises once at a finish" do
      posing(failing: "array") { x[0..1] = 9 }
      expect { gpu.finish }.to raise_failure
      expect(gpu.finish).to be(gpu)
    end

    it_posing "raises for what a scope was to write" do
      x.then { posing(failing: "array") { gpu.scope { 2.times { x[true] = x + 1 } } } }
      expect { x.to_a }.to raise_failure
    end

    it_posing "raises for what a replay was to write" do
      counts = gpu.zeros(3, :int)
      program = gpu.context.create_program_with_source(samples.source).build
      step = gpu.queue.record { 2.times { program.add(gpu.queue, [3], counts, 1) } }
      posing(failing: "add") { step.enqueue }
      expect { counts.to_a }.to raise_failure
    end

    it_posing "raises at the wait for a classic launch, and its Event has failed" do
      event = posing(failing: "add") { samples.add(queue, [1], counter, 1) }
      expect { event.wait }.to raise_failure
      expect(event.command_execution_status.to_i).to eq(-5)
    end

    it_posing "raises at a classic read behind it, after which the buffer serves again" do
      buffer = counter
      posing(failing: "add") { samples.add(queue, [1], buffer, 1) }
      expect { queue.enqueue_read_buffer(buffer, "\0".b * 4, blocking: true) }.to raise_failure("add")
      samples.add(queue, [1], buffer, 7)
      queue.enqueue_read_buffer(buffer, bytes = "\0".b * 4, blocking: true)
      expect(bytes.unpack("l")).to eq([7])
    end
  end

  describe "that will not take a kernel" do
    def expect_right_answers
      values = Array.new(700) { (_1 * 37) % 101 }
      array = gpu.array(values)
      expect([(array + 1).to_a, array.sum, array.sort.to_a]).to eq([values.map(&:succ), values.sum, values.sort])
      expect(gpu.ones([40, 50]).dot(gpu.ones([50, 60])).to_a.flatten.uniq).to eq([50])
    end

    it_posing("gets smaller work-groups after a refusal", pose: { "POSE_REFUSING" => "64" }) { expect_right_answers }

    it_posing "gets smaller work-groups after a failed build", thorough: true do
      posing(old: "#define GROUP_SIZE 256", new: "#error too large") { expect_right_answers }
    end

    it_posing "raises the driver's error when no form is left", pose: { "POSE_REFUSING" => "0" }, thorough: true do
      expect { (x + 1).to_a }.to raise_cl(:OUT_OF_RESOURCES)
    end

    it_posing "gets no more than 1,024 bytes of arguments" do
      views = Array.new(10) { gpu.ones([3] * 6, :long)[*[(0..).step(2)] * 6] }
      sum = (1..22).reduce(views.reduce(:+)) { |total, bound| total.clamp(-100 - bound, 100 + bound) }
      expect(sum.to_a.flatten).to eq([10] * 64)
    end
  end

  describe "that drives a display", thorough: true do
    it_posing "gets a long product in slices", pose: { "POSE_UNITS" => "1" } do
      rows = gpu.arange(1100, :float).reshape(-1, 1)
      left, right = [rows.broadcast_to([1100, 600]), gpu.ones([600, 1000])].map(&:compute)
      product = nil
      expect(launches { product = left.dot(right) }).to be > 1
      expect(product.eq(rows * 600).all?).to be(true)
    end

    it_posing "gets a long direct convolution in slices", pose: { "POSE_UNITS" => "1" } do
      signal, weights = [gpu.arange(2_000_000, :int) % 7, gpu.ones(350, :int)].map { _1.astype(:float).compute }
      sums = nil
      expect(launches { sums = signal.convolve(weights, mode: :valid, method: :direct) }).to be > 1
      expect(sums.eq(1050).all?).to be(true)
    end
  end

  it_posing "starts the work of `compute`, though its driver waits for a flush" do
    library = Module.new.extend(FFI::Library)
    library.ffi_lib(CLibrary.posing)
    library.attach_function(:posing_flushes, [], :long)
    pending = x + 1
    expect { pending.compute }.to change(library, :posing_flushes)
  end

  describe "without doubles" do
    let(:times) { (0..9).map { 1_700_000_000 + _1 } }

    it_posing "keeps the digits of integers" do
      expect(gpu.array(times).stddev).to be_within(1e-6).of(Math.sqrt(55 / 6r))
      expect((gpu.array(times) - gpu.array([1.7e9])).to_a).to eq([*0..9])
      expect(gpu.array(times).dot([1.0, -1.0, *[0.0] * 8])).to eq(-1)
      expect(gpu.linspace(0, 2_000_000_001, 3, :int).to_a.last).to eq(2_000_000_001)
      expect { gpu.where([true], gpu.array(times), 0.5).to_a }.to raise_error(RangeError)
    end

    it_posing "rounds the value that a float holds, and finds a percentile's place" do
      floats = gpu.array(Array.new(2000) { random.rand * 1000 } + [2.675, 1.005])
      expect(floats.round(2).to_a).to eq(ElementType[:float].cast(floats.to_a.map { _1.to_r.round(2).to_f }))
      expect(gpu.arange(1001).reshape(1, -1).percentile([0.1, 29, 99.9], axis: 1).to_a).to eq([[1], [290], [999]])
    end

    it_posing "opens a file of doubles when it is given a type, and otherwise says so" do
      header = "{'descr': '<f8', 'fortran_order': False, 'shape': (2,), }\n"
      file = ["\x93NUMPY\1\0", header.size, header, 0.1, -2.5].pack("a*va*E*")
      expect(gpu.load_array(StringIO.new(file), type: :float).to_a).to eq(ElementType[:float].cast([0.1, -2.5]))
      expect { gpu.load_array(StringIO.new(file)) }.to raise_cl(:INVALID_OPERATION, "type: :float")
    end
  end

  it_posing "without denormals gives the norm of small numbers" do
    expect(gpu.array([3e-20, 4e-20]).norm).to be_within(1e-26).of(5e-20)
  end

  it_posing "gives exact quotients and roots, though its own are not" do
    numbers = gpu.arange(1, 4000, 1, :float)
    posing(old: "float rough = ", new: "float rough = 0.9999998f * ") do
      expect([(numbers * 41 / numbers).to_a.uniq, (numbers**2).sqrt.to_a]).to eq([[41], numbers.to_a])
    end
  end
end
