# frozen_string_literal: true

using OpenCLRefinements

RSpec.describe "FFI types" do
  it "knows OpenCL's type names" do
    expect(%i[cl_half cl_uint cl_mem_flags cl_context_properties].map { OpenCL.find_type(_1).size }).to eq([2, 4, 8, 8])
  end

  it "allocates a MemoryPointer by type name, by class or in bytes" do
    sizes = [[:cl_int, 3], [OpenCL::Float4, 2], [OpenCL::Event], [5]].map { OpenCL::MemoryPointer.new(*_1).size }
    expect(sizes).to eq([12, 32, 8, 5])
  end

  it "steps a Pointer by type name" do
    memory = pointer_to(ints(1, 2, 3))
    expect(OpenCL::Pointer.new(:cl_int, memory)[2].read_int).to eq(3)
  end

  it "refines pointers with accessors for those types" do
    memory = FFI::MemoryPointer.new(16)
    memory.write_cl_int(-5)
    memory.put_array_of_cl_float(4, [1.5, 2.5])
    expect([memory.read_cl_int, memory.get_cl_float(8), memory.get_array_of_cl_uint(12, 1)]).to eq([-5, 2.5, [0]])
  end

  it "offers FFI's classes under OpenCL" do
    expect(OpenCL::NullPointerError).to be(FFI::NullPointerError)
  end
end
