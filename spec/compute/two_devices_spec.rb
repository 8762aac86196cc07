# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "a context of two devices", :compute do
  def self.it_with_two(description, &work)
    it_alone(description) do
      ENV["POCL_DEVICES"] = "basic pthread"
      skip "#{platform.name} has one device" if devices.one?
      instance_exec(&work)
    end
  end

  let(:devices) { platform.devices.first(2) }
  let(:both) { OpenCL.create_context(devices) }
  let(:queues) { devices.map { both.create_command_queue(_1) } }
  let(:program) { both.create_program_with_source("kernel void add(global int *v) { v[get_global_id(0)] += 10; }") }

  def result_of(program, on)
    buffer = both.create_buffer(4, flags: OpenCL::MEM_COPY_HOST_PTR, host_ptr: ints(1))
    program.add(on, [1], buffer)
    ints_in(buffer, through: on)
  end

  it_with_two "reads, writes and launches a strided view on the other device's queue" do
    x = OpenCL::Compute.new(queues[0]).array([1, 2, 3, 4]).tap(&:to_a)
    queues[1].enqueue_read_buffer(x[(0..) % 2], bytes = zeros(8), blocking: true)
    program.build.add(queues[1], [2], x[(0..) % 2])
    queues[1].record { queues[1].enqueue_fill_buffer(x[(1..) % 2], ints(7)) }.enqueue
    queues[1].finish
    expect([bytes.unpack("l*"), x.to_a]).to eq([[1, 3], [11, 7, 13, 7]])
  end

  it_with_two "refuses a launch on a device that the program was not built for" do
    program.build(device_list: devices[1])
    expect { result_of(program, queues[0]) }.to raise_cl(:INVALID_PROGRAM_EXECUTABLE, "device_list:")
    expect(result_of(program, queues[1])).to eq([11])
    expect(program.build_status.map { |_, status| status.to_i }).to eq([OpenCL::BUILD_NONE, OpenCL::BUILD_SUCCESS])
  end

  it_with_two "links for the devices that are asked for, if every part is compiled for them" do
    first, second = devices.map { [_1] }
    sources = ["int ten(void); kernel void add(global int *v) { *v += ten(); }", "int ten(void) { return 10; }"]
    link = lambda do |lists, device_list|
      parts = sources.zip(lists).map { |text, list| both.create_program_with_source(text).compile(device_list: list) }
      both.link_program(parts, device_list:)
    end
    good = [[[nil, nil], second], [[nil, second], second], [[second, second], nil], [[nil, nil], devices.reverse]]
    expect(good.map { result_of(link[*_1], queues[1]) }).to all(eq([11]))
    [[[first, second], nil], [[first, first], second]].each do |lists|
      expect { link[*lists] }.to raise_cl(:INVALID_OPERATION)
    end
  end

  it_with_two "lists each binary with its own device, however the build listed those" do
    [devices.reverse, devices.last(1)].each do |listed|
      binaries = program.build(device_list: listed).binaries.to_h
      expect(binaries.transform_values(&:empty?)).to eq(devices.to_h { [_1, !listed.include?(_1)] })
      expect(program.binary_sizes).to eq(binaries.values.map(&:bytesize))
      loaded, = both.create_program_with_binary([devices[1]], [binaries[devices[1]]])
      expect(result_of(loaded.build, queues[1])).to eq([11])
      expect { result_of(loaded, queues[0]) }.to raise_cl(:INVALID_PROGRAM_EXECUTABLE)
    end
  end
end
