# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "OpenCL.compute", :compute do
  def chosen_by(text, **choice) = ComputeSpecs.with_env("OPENCL_DEVICE" => text) { OpenCL.compute(**choice) }

  let(:devices) do
    OpenCL.platforms.flat_map do |platform|
      platform.devices
    rescue OpenCL::Error
      []
    end
  end
  let(:kind) { %i[gpu accelerator cpu].find { |name| devices.any? { kind?(_1, name) } } }
  let(:best) { devices.find { kind?(_1, kind) } }

  def kind?(device, name) = device.type.include?(OpenCL.const_get("DEVICE_TYPE_#{name.upcase}"))

  it "takes the best device, with a context and a queue on it" do
    compute = chosen_by(nil)
    expect([compute.device, *compute.context.devices, compute.queue.device]).to all(eq(best))
    expect(compute.inspect).to include(best.name)
  end

  it "gives the same Compute for the same device, however it is chosen and from any thread" do
    choices = [{}, { type: kind }, { name: /#{Regexp.escape(best.name)}/ }, { name: best.name[1..].swapcase }]
    expect(choices.map { |choice| chosen_by(nil, **choice) }).to all(be(chosen_by("")))
    expect(in_child("p Array.new(4) { Thread.new { OpenCL.compute } }.map(&:value).uniq.size")).to print_only("1")
  end

  it "reads a type, indices or part of a name from OPENCL_DEVICE" do
    indices = "#{OpenCL.platforms.index(best.platform)}:#{best.platform.devices.index(best)}"
    texts = [kind.to_s, kind.to_s.upcase, indices, best.name[1..].swapcase]
    expect(texts.map { chosen_by(_1).device }).to all(eq(best))
  end

  it "puts the call's choice before OPENCL_DEVICE" do
    expect(chosen_by("no such device", type: kind).device).to eq(best)
  end

  it "lists the devices found when none matches" do
    [[nil, { name: /no such/ }], ["no such", {}], ["99:0", {}], ["0:99", {}], ["(?", {}]].each do |text, choice|
      expect { chosen_by(text, **choice) }.to raise_cl(:DEVICE_NOT_FOUND, include(best.name, *text))
    end
  end

  it "says so when there is no driver" do
    with_files do |empty|
      env = { "OCL_ICD_VENDORS" => empty, "OCL_ICD_FILENAMES" => nil }
      expect(in_child("OpenCL.compute", env:).err).to include("OpenCL::Error").and match(/driver/)
    end
  end

  it_recorded "skips a platform that fails" do
    Recorder.failing(-6, function: "clGetDeviceIDs", times: 9) do
      expect { chosen_by(nil) }.to raise_cl(:DEVICE_NOT_FOUND)
    end
  end

  it_refuses(
    "an unknown type" => [-> { OpenCL.compute(type: :tpu) }, ArgumentError, "tpu", "gpu"],
    "an unknown keyword" => [-> { OpenCL.compute(kind: :gpu) }, ArgumentError, "kind"],
    "arrays of two queues together" => [-> { gpu.zeros(1) + OpenCL::Compute.new(new_queue).zeros(1) }, ArgumentError],
    "an unknown kernel shape" => [-> { ComputeSpecs.compute("tpu") }, ArgumentError, "OPENCL_KERNEL_SHAPE"],
    "to adopt what is no queue" => [-> { OpenCL::Compute.new(context) }, TypeError, "CommandQueue"]
  )

  describe "OpenCL::Compute.new" do
    it "adopts a queue, and finishes it" do
      compute = OpenCL::Compute.new(own = new_queue)
      event = samples.add(own, [1], compute.zeros(1, :int), 1)
      compute.finish
      expect(compute).to have_attributes(queue: own, context:, device:)
      expect(event.command_execution_status).to eq(OpenCL::COMPLETE)
    end

    it "keeps its own order on an out-of-order queue", needs: :out_of_order do
      compute = OpenCL::Compute.new(new_queue(properties: OpenCL::QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE))
      x = compute.array([*0...5000].reverse)
      kernels = compute.compile(File.read(SharedObjects::SAMPLES))
      50.times { kernels.add((x = x.dup + 1)[1..], 1, global: 4999) }
      expect(x.sort).to hold([*100...5099, 5049].sort, :int)
    end
  end
end
