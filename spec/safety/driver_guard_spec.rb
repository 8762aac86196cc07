# frozen_string_literal: true

RSpec.describe "a mistake that some driver dies of" do
  def line_of_pixels(buffer) = OpenCL::ImageDesc.new(OpenCL::MEM_OBJECT_IMAGE1D_BUFFER, 2, 0, 0, 0, 0, 0, 0, 0, buffer)

  it_alone "is refused: a header that has no source" do
    header, = context.create_program_with_binary(device, samples.binaries.dig(0, 1))
    expect { context.create_program_with_source("// any").compile(input_headers: { "any.h" => header }) }
      .to raise_error(OpenCL::Error, /any\.h|header/)
  end

  it_alone "is refused: an image with samples" do
    needs :images
    description = OpenCL::ImageDesc.new(OpenCL::MEM_OBJECT_IMAGE2D, 2, 2, 0, 0, 0, 0, 0, 1, nil)
    expect { context.create_image(rgba, description) }.to raise_cl(:INVALID_IMAGE_DESCRIPTOR)
  end

  it_alone "is refused: a number or a context as an image's buffer" do
    needs :images
    [1, context].each { |wrong| expect { context.create_image(rgba, line_of_pixels(wrong)) }.to raise_error(TypeError) }
  end

  it_alone "is refused: a released buffer under an image" do
    needs :images
    description = line_of_pixels(buffer = context.create_buffer(8))
    buffer.release
    expect { context.create_image(rgba, description) }.to raise_error(OpenCL::Error, /released/)
  end

  it_alone "is refused: a USM fill of ordinary memory" do
    needs :usm
    expect { queue.enqueue_mem_fill_intel(FFI::MemoryPointer.new(64), ints(1)) }.to raise_cl(:INVALID_VALUE)
  end

  it_alone "is refused: unmapping SVM that is not mapped there, or no longer" do
    needs :svm
    memory = context.svm_alloc(64)
    expect { queue.enqueue_svm_unmap(memory) }.to raise_cl(:INVALID_VALUE, "not mapped")
    queue.enqueue_svm_map(memory, OpenCL::MAP_READ)
    expect { queue.enqueue_svm_unmap(memory + 8) }.to raise_cl(:INVALID_VALUE, "not mapped")
    queue.enqueue_svm_unmap(memory).wait
    expect { queue.enqueue_svm_unmap(memory) }.to raise_cl(:INVALID_VALUE, "not mapped")
  end

  it_alone "is refused: unmapping SVM more often than it was mapped" do
    needs :svm
    skip_on(/NVIDIA/, "undoes every mapping of an address at the first unmap")
    memory = context.svm_alloc(64)
    2.times { queue.enqueue_svm_map(memory, OpenCL::MAP_READ) }
    2.times { queue.enqueue_svm_unmap(memory).wait }
    expect { queue.enqueue_svm_unmap(memory) }.to raise_cl(:INVALID_VALUE, "not mapped")
  end

  it_alone "is refused: a kernel that declares more local memory than the device has" do
    skip_on(/rusticl/, "runs it")
    source = "kernel void k(global int *a) { volatile local int all[#{2 * device.local_mem_size}]; " \
             "all[get_local_id(0) * a[0]] = 1; barrier(CLK_LOCAL_MEM_FENCE); a[1] = all[a[0]]; }"
    last = buffer_of(ints(device.local_mem_size - 1, 0))
    expect { build(source).k(queue, [2], last, local_work_size: [2]).wait }.to raise_error(OpenCL::Error)
  end

  describe "memory that is too little aligned for a vector" do
    let(:program) do
      build("typedef float8 Wide; kernel void twice(global Wide *v) { v[get_global_id(0)] *= 2; }
             kernel void first(global float *v) { *v = 5; }")
    end

    it_alone "is refused for that launch alone, or works" do
      memory = FFI::MemoryPointer.new(256).then { _1.slice((-_1.address % 32) + 4, 128) }
      buffer = context.create_buffer(128, flags: OpenCL::MEM_USE_HOST_PTR, host_ptr: memory)
      program.first(queue, [1], buffer)
      if platform.name.include?("Portable")
        expect { program.twice(queue, [4], buffer) }.to raise_cl(:INVALID_ARG_VALUE, "aligned to 32 bytes")
      else
        program.twice(queue, [4], buffer)
        expect(bytes_in(buffer).unpack1("f")).to eq(10)
      end
    end

    it_alone "is refused in SVM" do
      needs :svm
      expect { program.twice(queue, [1], context.svm_alloc(256) + 4) }.to raise_cl(:INVALID_ARG_VALUE, "aligned")
    end
  end

  it_alone "works: a Buffer for a parameter that has had an SVM pointer" do
    needs :svm
    kernel = samples.create_kernel("add")
    buffer = buffer_of(ints(0))
    [context.svm_alloc(4), buffer, context.svm_alloc(4), buffer].each do |memory|
      samples.add(queue, [1], memory, 1)
      kernel.enqueue_with_args(queue, [1], memory, 1)
      queue.enqueue_ndrange_kernel(kernel.clone, [1])
      queue.record { queue.enqueue_ndrange_kernel(kernel, [1]) }.enqueue.wait
      memory.free unless memory.equal?(buffer)
    end
    expect(ints_in(buffer)).to eq([8])
  end

  it_alone "is refused: the duration of a user event", hang_limit: 30 do
    expect { context.create_user_event.duration }.to raise_cl(:PROFILING_INFO_NOT_AVAILABLE)
  end
end
