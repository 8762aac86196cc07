# frozen_string_literal: true

RSpec.describe "vector classes" do
  {
    Char: 1, UChar: 1, Short: 2, UShort: 2, Int: 4, UInt: 4, Long: 8, ULong: 8, Half: 2, Float: 4, Double: 8
  }.each do |element, bytes|
    it "has the FFI type OpenCL::#{element}" do
      expect(OpenCL.const_get(element)).to be_a(FFI::Type).and have_attributes(size: bytes)
    end

    [1, 2, 3, 4, 8, 16].each do |width|
      describe "#{element}#{width}" do
        let(:vector_class) { OpenCL.const_get("#{element}#{width}") }
        let(:values) { (1..width).map { |value| %i[Float Double].include?(element) ? value.to_f : value } }
        let(:vector) { vector_class.new(*values) }

        it "has the size, alignment, values and printed forms of its C type" do
          size = bytes * (width == 3 ? 4 : width)
          expect(vector_class).to have_attributes(size:, alignment: size).and be < FFI::Struct
          expect(vector).to have_attributes(to_a: values, to_s: "#{element}#{width}{ #{values.join(", ")} }",
                                            inspect: "#<OpenCL::#{element}#{width}: #{values.join(", ")}>")
        end

        it "reads and writes each component by each of its names" do
          width.times do |index|
            member = "s#{index.to_s(16)}"
            [member, *%w[x y z w][index]].each.with_index(20) do |name, value|
              vector.public_send("#{name}=", value)
              expect([vector.public_send(name), vector[member.to_sym], vector.to_a[index]]).to all(eq(value))
            end
          end
        end
      end
    end
  end

  it "fills missing values with 0, and refuses extra ones" do
    expect(OpenCL::Int4.new(1, 2).to_a).to eq([1, 2, 0, 0])
    expect { OpenCL::Int2.new(1, 2, 3) }.to raise_error(ArgumentError)
  end

  it "is a view of the memory behind a pointer" do
    memory = pointer_to(ints(1, 2))
    OpenCL::Int2.new(memory).s1 = 9
    expect(memory.read_array_of_int(2)).to eq([1, 9])
  end

  it "compares by class and value" do
    expect(OpenCL::Int2.new(1, 2)).to eq(OpenCL::Int2.new(1, 2)).and eql(OpenCL::Int2.new(1, 2))
    expect([OpenCL::Int2.new(1, 3), OpenCL::UInt2.new(1, 2), nil]).not_to include(OpenCL::Int2.new(1, 2))
    expect({ OpenCL::Float2.new(1, 2) => :found }[OpenCL::Float2.new(1, 2)]).to eq(:found)
  end

  it "does not share its memory with a copy" do
    vector = OpenCL::Int2.new(1, 2)
    expect { vector.dup.s0 = 7 }.not_to change(vector, :to_a)
  end

  it "truncates and wraps integer components as C does" do
    expect([OpenCL::Int1.new(2.9), OpenCL::Char1.new(300), OpenCL::UInt1.new(-1)].map(&:s0)).to eq([2, 44, 0xFFFFFFFF])
    expect { OpenCL::Int1.new(2**31) }.to raise_error(RangeError)
  end

  it "serves as a field of a user's struct, and as the element of a MemoryPointer" do
    particle = Class.new(FFI::Struct) { layout :id, OpenCL::Int, :place, OpenCL::Float4 }
    expect(particle).to have_attributes(size: 32, offsets: [[:id, 0], [:place, 16]])
    expect(particle.new[:place]).to eq(OpenCL::Float4.new)
    expect(FFI::MemoryPointer.new(OpenCL::Float4, 3).size).to eq(48)
  end

  describe "Half" do
    it "keeps an Integer as the bit pattern" do
      expect(OpenCL::Half1.new(0x3C00).to_ptr.read_uint16).to eq(0x3C00)
    end

    {
      1.5 => 0x3E00, -2.0 => 0xC000, -0.0 => 0x8000, 65_504.0 => 0x7BFF, 65_520.0 => 0x7C00, 2.0**-24 => 1,
      2.0**-25 => 0, 1 + (2.0**-11) => 0x3C00, 1 + (3 * (2.0**-11)) => 0x3C02, -Float::INFINITY => 0xFC00,
      1 + (2.0**-11) + (2.0**-40) => 0x3C01
    }.each do |float, bits|
      it "rounds #{float} to the nearest half, ties to even" do
        assigned = OpenCL::Half2.new.tap { |half| half.s0 = float }
        expect([OpenCL::Half1.new(float), assigned].map { |half| half.to_ptr.read_uint16 }).to all(eq(bits))
      end
    end
  end
end
