# frozen_string_literal: true

RSpec.describe "a three-argument launch" do
  def objects_allocated
    MethodCoverage.paused do
      before = GC.stat(:total_allocated_objects)
      yield
      GC.stat(:total_allocated_objects) - before
    end
  end

  {
    "by name" => ->(_kernel, global, a, x, y) { samples.saxpy(queue, global, a, x, y) },
    "through a Kernel" => ->(kernel, global, a, x, y) { kernel.enqueue_with_args(queue, global, a, x, y) },
    "after set_arg" => lambda do |kernel, global, a, x, y|
      kernel.set_arg(0, a)
      kernel.set_arg(1, x)
      kernel.set_arg(2, y)
      queue.enqueue_ndrange_kernel(kernel, global)
    end
  }.each do |way, launch|
    define_method(way, &launch)

    { "a Float" => -> { 2.0 }, "a Float1" => -> { OpenCL::Float1.new(2) } }.each do |kind, scalar|
      it "#{way}, with #{kind}, allocates its Event and nothing else" do
        kernel = samples.create_kernel("saxpy")
        a = scalar.call
        x, y = Array.new(2) { buffer_of([1].pack("f")) }
        global = [1]
        name = way.to_sym
        counts = Array.new(3) { objects_allocated { 100.times { __send__(name, kernel, global, a, x, y) } } }
        expect(counts.min).to eq(100)
        expect(bytes_in(y).unpack1("f")).to eq(601)
      end
    end
  end
end
