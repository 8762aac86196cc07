# frozen_string_literal: true

RSpec.describe OpenCL::Program do
  let(:source) { "kernel void answer(global int *out) { *out = ANSWER; }" }
  let(:unbuilt) { context.create_program_with_source(source) }
  let(:options) { { options: "-DANSWER=42" } }
  let(:program) { unbuilt.build(options) }

  def answer_of(program)
    program.answer(queue, [1], out = buffer_of(ints(0)))
    ints_in(out).first
  end

  it "describes itself" do
    reference_count = driver_number(:clGetProgramInfo, program, OpenCL::PROGRAM_REFERENCE_COUNT)
    expect(program).to have_attributes(source:, context:, platform:, devices:, num_devices: devices.size,
                                       num_kernels: 1, kernel_names: ["answer"],
                                       reference_count: be_positive & eq(reference_count),
                                       inspect: '#<OpenCL::Program: ["answer"]>')
  end

  it "describes its build, device by device, with the user's own options" do
    expect(program).to have_attributes(
      build_status: on_each_device(OpenCL::BuildStatus.new(OpenCL::BUILD_SUCCESS)),
      build_options: on_each_device("-DANSWER=42"),
      binary_type: on_each_device(described_class::BinaryType.new(OpenCL::PROGRAM_BINARY_TYPE_EXECUTABLE))
    )
    log = driver_bytes(:clGetProgramBuildInfo, program, device, OpenCL::PROGRAM_BUILD_LOG).unpack1("Z*")
    expect([program.build_log.last(1), program.build_log(device), program.build_log([device])])
      .to all(eq([[device, log]]))
    expect(samples.build_options).to eq(on_each_device(""))
  end

  it "has no intermediate language when it comes from source", needs: 2.1 do
    expect(program.il).to be_nil
  end

  it_recorded "reports its global variables, constructors and destructors" do
    { BUILD_GLOBAL_VARIABLE_TOTAL_SIZE: [24].pack("Q"), SCOPE_GLOBAL_CTORS_PRESENT: ints(1),
      SCOPE_GLOBAL_DTORS_PRESENT: ints(0) }
      .each { |query, bytes| Recorder.answer(described_class.const_get(query), bytes) }
    expect(program).to have_attributes(build_global_variable_total_size: [[device, 24]],
                                       scope_global_ctors_present: 1, scope_global_ctors_present?: true,
                                       scope_global_dtors_present: 0, scope_global_dtors_present?: false)
  end

  it "can be inspected before it is built" do
    expect(unbuilt).to have_attributes(inspect: start_with("#<OpenCL::Program"), build_status: on_each_device(-1))
  end

  it "is built again with other options, after its kernel was called by name" do
    skip_on(/rusticl/, "keeps a kernel for as long as the event of its launch")
    expect(answer_of(program)).to eq(42)
    queue.finish
    expect(answer_of(program.build(options: "-DANSWER=43"))).to eq(43)
  end

  it "carries the compiler's log when the build fails, and keeps it" do
    expect { unbuilt.build }.to raise_cl(:BUILD_PROGRAM_FAILURE, "ANSWER", device.name)
    expect(unbuilt).to have_attributes(build_status: on_each_device(OpenCL::BUILD_ERROR),
                                       build_log: include([devices.first, /ANSWER/]))
  end

  {
    "UTF-8 text" => "// é∑\n", "a byte order mark" => "\uFEFF", "Latin-1 text" => "// é\n".encode("ISO-8859-1"),
    "invalid bytes" => "// \xFF\n"
  }.each do |kind, prefix|
    it "builds a source that begins with #{kind}" do
      expect(build(prefix + source, options).kernel_names).to eq(["answer"])
    end
  end

  it "refuses a source that a NUL would cut short" do
    expect { build("#{source}\0#{source}") }.to raise_cl(:INVALID_VALUE, "NUL")
  end

  describe "a call by name" do
    it "is known to respond_to?, send and method" do
      expect(program).to respond_to(:answer)
      expect(program).not_to respond_to(:question, :to_ary)
      expect(context.create_program_with_source(source)).not_to respond_to(:answer)
      out = buffer_of(ints(0))
      expect([program.send("answer", queue, [1], out), program.method(:answer).call(queue, [1], out)])
        .to all(be_a(OpenCL::Event))
    end

    it "says that a kernel is misspelt" do
      expect { program.anwser(queue, [1]) }.to raise_naming(NoMethodError, "anwser", "answer")
      expect { program.create_kernel("anwser") }.to raise_cl(:INVALID_KERNEL_NAME, "anwser", "answer")
    end

    it "says that the program is not built" do
      expect { unbuilt.answer(queue, [1]) }.to raise_naming(NoMethodError, /not been built/)
      expect { unbuilt.create_kernel("answer") }.to raise_error(OpenCL::Error, /not been built/)
    end

    it "is hidden by no method that opencl_ruby_ffi lacked" do
      known = %i[
        binaries binary_sizes binary_type build build_global_variable_total_size build_log build_options build_status
        compile context create_kernel debug_info_intel debug_info_sizes_intel devices il kernel_names kernels
        method_missing num_devices num_kernels platform pointer reference_count scope_global_ctors_present size
        scope_global_dtors_present set_release_callback set_specialization_constant source to_ptr
      ]
      expect((described_class.instance_methods - Object.instance_methods - known).grep(/\A\w+\z/)).to be_empty
    end
  end

  it_recorded "gives the driver one pointer for each device's binary" do
    expect(program.binaries).to eq([[device, "recorded binary"]])
  end

  it "keeps binaries alive while the driver reads them" do
    expect(in_child(<<~RUBY)).to print_only("0")
      binaries = [samples.binaries.dig(0, 1)]
      p under_gc_stress { context.create_program_with_binary([device], binaries) }.dig(1, 0, 1)
    RUBY
  end

  it "refuses binaries that do not match the devices in number" do
    expect { context.create_program_with_binary([device], %w[one two]) }.to raise_cl(:INVALID_VALUE)
  end

  in_both_forms do
    it "is made of one String or several" do
      pieces = via(context).create_program_with_source(["#define ANSWER 7\n", [source]])
      expect(via(pieces).build(device_list: device)).to be(pieces)
      expect(answer_of(pieces)).to eq(7)
    end

    it "calls a build's block with itself and the user data" do
      seen = []
      via(unbuilt).build(**options, user_data: pointer_to("mine")) { |*given| seen << given }
      expect(seen).to match([[unbuilt, satisfy { |data| data.read_bytes(4) == "mine" }]])
    end

    it "makes one kernel by name, or all of them" do
      expect(via(samples).create_kernel("saxpy")).to be_a(OpenCL::Kernel).and have_attributes(name: "saxpy")
      expect(via(samples).kernels.map(&:name)).to match_array(samples.kernel_names)
    end

    it "is made again from its binaries" do
      owners, binaries = program.binaries.transpose
      expect([owners, binaries.map(&:bytesize)]).to eq([devices, program.binary_sizes])
      twin, statuses = via(context).create_program_with_binary(device, binaries.last)
      expect([statuses, answer_of(twin.build)]).to eq([[[device, 0]], 42])
    end

    it "is made of built-in kernels", needs: :built_in_kernels do
      names = device.built_in_kernels.first(2)
      expect(via(context).create_program_with_built_in_kernels(device, names)).to have_attributes(devices: [device])
      expect { via(context).create_program_with_built_in_kernels(device, names + ["none"]) }.to raise_cl(:INVALID_VALUE)
    end

    it "calls its release block after collection" do
      seen = Queue.new
      block = proc { |dead, data| seen << [dead.class, data.read_bytes(4)] }
      dropping do
        made = context.create_program_with_source(source)
        expect(via(made).set_release_callback(user_data: pointer_to("mine"), &block)).to be(made)
      end
      expect(eventually { seen.pop unless seen.empty? }).to eq([described_class, "mine"])
    end
  end
end
