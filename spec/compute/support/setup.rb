# frozen_string_literal: true

require "tmpdir"
%w[element_type holding philox reference].each { |name| require_relative name }

# What the specs of OpenCL.compute share. Each operation, type and kernel shape costs a build, so a run takes the
# types that an example lists. FULL_MATRIX=1 takes them all, in both shapes.
module ComputeSpecs
  FULL = !ENV.fetch("FULL_MATRIX", "").empty?
  SEED = Integer(ENV.fetch("PROPERTY_SEED", 1))
  TYPES = ElementType::ALL.keys.freeze
  FLOATS = %i[float double].freeze
  INTEGERS = (TYPES - FLOATS).freeze
  SHAPES = %w[cpu gpu].freeze
  PRIME = 100_003
  SIZES = [0, 1, *(5..13).flat_map { |power| [-1, 0, 1].map { (1 << power) + _1 } }, PRIME].freeze
  # For Oclgrind, which is slow.
  SMALL_SIZES = [0, 1, 33, 257, 4099].freeze

  # Shapes whose axes end around the edges of warps, work-groups and tiles.
  GRIDS = [[1, 1], [3, 5], [33, 31], [2, 257], [255, 3], [4, 5, 6], [0, 3], [3, 0], [2, 4097], [9001, 2]].freeze

  # Defines examples.
  module Macros
    # One example for each kernel shape. With `everywhere: false`, one for the device's own, unless the run is full.
    def it_in_each_shape(description, everywhere: true, **metadata, &body)
      (everywhere || FULL ? SHAPES : [nil]).each { |shape| it_in_shape(shape, description, **metadata, &body) }
    end

    # One example in a kernel shape, or with `nil` in the device's own.
    def it_in_shape(shape, description, **metadata, &)
      location = caller.grep_v(/#{__FILE__}/o)
      it([description, *("#{shape} kernels" if shape)].join(", "), shape:, caller: location, **metadata, &)
    end

    # Examples for each of the `usual` types. Without any, or in a full run, it takes all that the property holds
    # `over`. One example is quick: the first usual type, or :float, in the device's own shape. Only that type
    # and the last get the GPU's shape too, unless the run is full.
    def property(description, *usual, over: TYPES, everywhere: true, &body)
      types = FULL || usual.empty? ? over : usual
      first = usual.fetch(0, :float)
      pairings(types, everywhere ? [first, types.last] : []).each do |name, shape|
        thorough = [name, shape] != [first, nil]
        it_in_shape(shape, "#{description}, for #{name}", needs: (:doubles if name == :double), thorough:) do
          instance_exec(ElementType[name], &body)
        end
      end
    end

    # Each type with the device's own shape, and some with the GPU's. A full run has each with both shapes.
    def pairings(types, some) = FULL ? types.product(SHAPES) : types.product([nil]) + (types & some).product(["gpu"])

    # `rows` maps what is wrong to a call, then the error's class and the details of its message.
    def it_refuses(rows)
      rows.each do |fault, (call, error, *details)|
        it("refuses #{fault}", caller:) { expect { instance_exec(&call) }.to raise_naming(error, *details) }
      end
    end
  end

  class << self
    def compute(shape)
      (@computes ||= {})[shape] ||= with_env("OPENCL_KERNEL_SHAPE" => shape) do
        OpenCL::Compute.new(SharedObjects.queue)
      end
    end

    def profiling_queue
      @profiling_queue ||= SharedObjects.context.create_command_queue(
        SharedObjects.device, properties: OpenCL::QUEUE_PROFILING_ENABLE
      )
    end

    def stock(type, kind, count)
      (@stocks ||= {})[[type, kind, count]] ||= Random.new(SEED).then do |random|
        type.cast(Array.new(count) { type.draw(kind, random) })
      end
    end

    def with_env(changes)
      before = changes.to_h { |name, _| [name, ENV.fetch(name, nil)] }
      ENV.update(changes)
      yield
    ensure
      ENV.update(before)
    end
  end

  def kernel_shape = RSpec.current_example&.metadata&.[](:shape)

  def gpu
    skip "only a CPU runs the cpu kernels" if kernel_shape == "cpu" && !cpu?
    ComputeSpecs.compute(kernel_shape || ENV.fetch("OPENCL_KERNEL_SHAPE") { cpu? ? "cpu" : "gpu" })
  end

  # A Compute whose arrays cannot meet those of `gpu`.
  def stranger = OpenCL::Compute.new(OpenCL.create_context(device).create_command_queue(device))

  def without_fusion(on = queue) = ComputeSpecs.with_env("OPENCL_FUSION" => "off") { OpenCL::Compute.new(on) }

  def cpu? = device.type.include?(OpenCL::DEVICE_TYPE_CPU)
  def simulated? = platform.name == "Oclgrind"
  def needs_speed = (skip "Oclgrind would take too long" if simulated?)
  def sizes = simulated? ? SMALL_SIZES : SIZES
  def affordable(*shapes) = shapes.reject { |shape| simulated? && shape.reduce(:*) > sizes.last }
  def random = @random ||= Random.new(SEED)

  # Seeded values of a kind that ElementType#draw describes.
  def values_of(type, count, kind = :wild)
    stock = ComputeSpecs.stock(type, kind, sizes.last + 1000)
    stock = stock.cycle.first(count) if count > stock.size
    stock[random.rand(0..(stock.size - count)), count]
  end

  def upload(values, type, shape = nil)
    array = gpu.array(type.pack(values), type.name)
    shape ? array.reshape(*shape) : array
  end

  # Yields values and their DeviceArray at each size, and last as a view that starts at an odd element.
  def each_sample(type, kind = :wild)
    sizes.each { |size| values_of(type, size, kind).then { |values| yield values, upload(values, type) } }
    values = values_of(type, 300, kind)
    yield values[3..-3], upload(values, type)[3..-3]
  end

  # Yields values, their DeviceArray and each of its axes: in several shapes, and last as a strided view.
  def each_axis(type, kind = :wild)
    (simulated? ? GRIDS.select { _1.reduce(:*) < 600 } : GRIDS).each do |shape|
      values = values_of(type, shape.reduce(:*), kind)
      shape.each_index { |axis| yield values, upload(values, type, shape), axis }
    end
    rows = values_of(type, 63, kind).each_slice(9).to_a
    view = upload(rows.flatten, type, [7, 9])[(-1..0).step(-2), 1..]
    2.times { |axis| yield rows.values_at(6, 4, 2, 0).flat_map { _1.drop(1) }, view, axis }
  end

  # Holds what the block makes of each run of `values` along an axis. `length` is that of the new runs.
  def hold_lanes(values, shape, axis, type, length: shape[axis], &block)
    lanes = Reference.lanes(values, shape, axis).map(&block)
    hold(Reference.from_lanes(lanes, shape, axis), type, shape: shape.dup.tap { _1[axis] = length })
  end

  # Holds the number that the block makes of each run, without the axis.
  def hold_each(values, shape, axis, type, ulps: 0, &block)
    hold(Reference.lanes(values, shape, axis).map(&block), type, shape: shape.dup.tap { _1.delete_at(axis) }, ulps:)
  end

  def hold(values, type, shape: nil, ulps: 0)
    Holding.new(values, type.is_a?(Symbol) ? ElementType[type] : type, shape, ulps)
  end

  # The type of the statistics of `type`.
  def floats_for(type)
    return type if type.float?

    ElementType[type.bits >= 32 && device.double_fp_config.to_i.positive? ? :double : :float]
  end

  def be_number(expected) = Reference.nan?(expected) ? be_nan : eq(expected).and(be_a(expected.class))

  # Writes `files` into a folder that lasts for the block.
  def with_files(files = {})
    Dir.mktmpdir do |folder|
      files.each do |name, text|
        FileUtils.mkdir_p(File.dirname(path = File.join(folder, name)))
        File.binwrite(path, text)
      end
      yield folder
    end
  end
end

RSpec.configure do |config|
  config.include ComputeSpecs, :compute
  config.extend ComputeSpecs::Macros, :compute
end
