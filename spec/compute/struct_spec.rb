# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "structs", :compute do
  let(:particle) { gpu.struct(:Particle, position: :float3, mass: :float) }
  let(:list) { Array.new(5) { { position: [_1, 10 + _1, 20 + _1], mass: _1 + 0.5 } } }
  let(:particles) { gpu.array(list, particle) }

  let(:kernels) do
    gpu.compile(<<~C, types: [particle])
      kernel void rise(global Particle *all, float by) { all[get_global_id(0)].position.z += by * all[get_global_id(0)].mass; }
      kernel void weigh(global float *out, global const struct Particle *all) { out[0] = all[0].mass; }
    C
  end

  def by_value
    skip_on(/rusticl/, "refuses a struct by value")
    gpu.compile("kernel void put(global Particle *to, Particle one) { *to = one; }", types: [particle])
  end

  it "are declared with no warning from the compiler" do
    type = gpu.struct(:"Point#{Process.pid}", x: :float, y: :int)
    expect(gpu.compile("kernel void none(void) {}",
                       types: [type]).program.build_log.map(&:last).join).not_to match(/warn/)
  end

  it "have the device's layout, and the same class each time" do
    expect([particle.size, particle.alignment, particle.offset_of(:mass)]).to eq([32, 16, 16])
    expect(gpu.struct("Particle", position: "float3", mass: :float)).to be(particle)
    expect(particle.new(mass: 2, position: [1, 2, 3]).inspect).to eq("#<Particle position=[1, 2, 3], mass=2>")
  end

  it "go up, through a kernel and back" do
    kernels.rise(particles, 2, global: 5)
    expect(particles.to_a).to eq(Array.new(5) { particle.new(position: [_1, 10 + _1, 21 + (3 * _1)], mass: _1 + 0.5) })
    expect(particles).to have_attributes(type: particle, shape: [5], size: 5, bytesize: 160,
                                         inspect: "#<OpenCL::StructArray: Particle 5>")
  end

  it "lay out random fields as the compiler does", :thorough do
    names = %i[char uchar short ushort int uint long ulong float].product([nil, 2, 3, 4, 8, 16]).map(&:join)
    inner = gpu.struct(:Inner, flag: :char, pair: :short3)
    6.times do |round|
      types = (names + ([inner] * 10)).sample(6, random:).map { random.rand(3).zero? ? [_1, 2] : _1 }
      fields = types.each_with_index.to_h { |type, index| [:"f#{index}", type] }
      outer = gpu.struct("Outer#{round}", fields)
      # No byte makes a float NaN, so that equal bytes give equal values.
      given = gpu.array(Array.new(2 * outer.size) { random.rand(1..60) }.pack("C*"), outer)
      copies = fields.flat_map { |field, type| type.is_a?(Array) ? ["#{field}[0]", "#{field}[1]"] : field }
      body = copies.map { "a->#{_1} = b[1].#{_1};" }.join
      source = "kernel void copy(global #{outer} *a, global #{outer} *b) { #{body} }"
      gpu.compile(source, types: [outer]).copy(copied = gpu.zeros(1, outer), gpu.array(given.to_a, outer), global: 1)
      expect(copied[0]).to eq(given[1])
    end
  end

  it "take a Hash, a Ruby Struct or one of their own as an argument, by the fields' names" do
    swapped = Struct.new(:mass, :position).new(4, OpenCL::Float3.new(1, 2, 3))
    own = particle.new(position: [1, 2, 3], mass: 4)
    [{ "mass" => 4, "position" => [1, 2, 3] }, swapped, own].each_with_index do |value, index|
      by_value[:put].call(particles[index..], value, global: 1)
    end
    by_value.program.put(gpu.queue, [1], particles[3..], own)
    expect(particles.to_a.map { _1 == own }).to eq([true, true, true, true, false])
  end

  it "are compared whole with ==, and refuse != of two, which could mean a mask" do
    expect([particles == particles.dup, particles != 1]).to eq([true, true])
    expect { particles != particles.dup }.to raise_naming(TypeError, "!(x == y)")
  end

  it "give each field as a view, which shares writes and which pending work does not see change" do
    doubled = particles[:mass] * 2
    particles[:mass] += 1
    particles[:position][true, 0] = -1
    expect(doubled).to hold([1, 3, 5, 7, 9], :float)
    expect(particles[:position].shape).to eq([5, 3])
    expect(particles[-1].to_h).to eq(position: [-1, 14, 24], mass: 5.5)
  end

  it "give fields of different types, lists and inner structs as views", :thorough do
    body = gpu.struct(:Body, id: :short, ends: [particle, 2], size: :long)
    bodies = gpu.array([{ id: -3, ends: list[0, 2], size: 2**40 }, { id: 4, ends: list[2, 2], size: 1 }], body)
    expect((bodies[:id] + bodies[:size]).to_a).to eq([(2**40) - 3, 5])
    expect(bodies[:ends][:mass].to_a).to eq([[0.5, 1.5], [2.5, 3.5]])
    expect(bodies[:ends][1, 0]).to eq(particles[2])
  end

  it "are indexed and assigned as arrays are", :thorough do
    expect(particles[particles[:mass] > 3]).to eq(particles[3..])
    kernels.rise(particles[(0..) % 2], 2, global: 3)
    particles[1] = list[4]
    particles[[3]] = particles[0..0]
    expect(particles[:position][true, 2].to_a).to eq([21, 24, 27, 21, 33])
    grid = gpu.array([list[0, 2], list[2, 2]], particle)
    expect(grid.to_a.map { |row| row.map(&:mass) }).to eq([[0.5, 1.5], [2.5, 3.5]])
    expect([gpu.zeros([2, 0], particle).to_a, gpu.array([], particle)[:mass].to_a]).to eq([[[], []], []])
  end

  it "are copied, kept by a scope that returns them, and released" do
    copy = gpu.scope { particles.dup }
    expect([copy, gpu.array(copy), gpu.array(copy.to_binary, particle)]).to all(eq(gpu.array(list, particle)))
    expect([copy.buffer.size, gpu.local(particle, 3)]).to eq([160, [nil, 96]])
    copy.release
    expect(copy.inspect).to include("released")
  end

  it "give JSON objects" do
    require "json"
    expect(JSON.generate(all: particles[0..0])).to eq('{"all":[{"position":[0.0,10.0,20.0],"mass":0.5}]}')
    expect(particles["mass"].to_json).to eq("[0.5,1.5,2.5,3.5,4.5]")
  end

  it "are not written when frozen" do
    expect { particles.freeze[:mass] = 0 }.to raise_error(FrozenError)
  end

  it "take an array of bytes, or a Buffer" do
    out = gpu.zeros(2)
    kernels.weigh(out[0..], gpu.array(particles[1].to_binary, :uchar), global: 1)
    kernels.weigh(out[1..], particles.buffer, global: 1)
    expect(out.to_a).to eq([1.5, 0.5])
  end

  it "leave the lines of a compiler's message as they were" do
    expect { gpu.compile("\nkernel void k(Particle p) { p.weight; }", types: [particle]) }
      .to raise_cl(:BUILD_PROGRAM_FAILURE, "source:2:", "weight")
  end

  it_refuses(
    "an array of numbers for structs" =>
      [-> { kernels.rise(gpu.zeros(8), 1, global: 1) }, TypeError, "rise", "all", "of Particle", ":float"],
    "an array of other structs" =>
      [-> { kernels.rise(gpu.zeros(1, gpu.struct(:Particle, mass: :float8)), 1, global: 1) },
       TypeError, "another Particle"],
    "structs for an array of numbers" => [-> { kernels.weigh(particles, particles, global: 1) }, TypeError, ":float"],
    "a misspelt field" =>
      [-> { by_value.put(particles, { position: [1, 2, 3], mas: 1 }, global: 1) },
       ArgumentError, "put", ":mass", ":mas"],
    "a vector of another length" =>
      [-> { gpu.array([{ position: [1, 2], mass: 1 }], particle) }, ArgumentError, "Particle.position", "3"],
    "a field that was left out of new" =>
      [-> { particle.new(position: [1, 2, 3]).to_binary }, TypeError, "Particle.mass", "nil"],
    "a number that a field cannot hold" =>
      [-> { gpu.array([{ n: 256 }], gpu.struct(:Byte, n: :uchar)) }, RangeError, "Byte.n", "256"],
    "values in order" => [-> { gpu.array([1, 2], particle) }, TypeError, "Hash or a Struct"],
    "a ragged list" => [-> { gpu.array([list, list.drop(1)], particle) }, ArgumentError, "ragged"],
    "bytes that end inside a struct" => [-> { gpu.array("abc", particle) }, ArgumentError, "3 bytes", "32"],
    "Marshal" => [-> { Marshal.dump(particles) }, TypeError, "to_binary"],
    "an unknown field" => [-> { particles[:weight] }, ArgumentError, ":weight", ":mass"],
    "an index into a struct's bytes" => [-> { particles[0, 0] }, IndexError, "too many"],
    "an unknown type" => [-> { gpu.struct(:Odd, x: :float5) }, ArgumentError, "Odd.x", ":float5"],
    "a name that is code" => [-> { gpu.struct(:Odd, "x; int y": :int) }, ArgumentError, "C identifier"],
    "a name that OpenCL C has taken" => [-> { gpu.struct(:Odd, global: :int) }, OpenCL::Error::BUILD_PROGRAM_FAILURE],
    "no fields" => [-> { gpu.struct(:Odd) }, ArgumentError, "needs a field"],
    "a struct too large" => [-> { gpu.struct(:Odd, x: [:int, 2**40]) }, ArgumentError, "limit"],
    "two structs of one name" =>
      [-> { gpu.compile("", types: [particle, gpu.struct(:Particle, mass: :float8)]) }, ArgumentError, "two different"],
    "another class in types:" => [-> { gpu.compile("", types: [Struct.new(:x)]) }, TypeError, "gpu.struct"]
  )
end
