# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "arrays of other libraries", :compute do
  describe "Numo" do
    before { needs_library "numo/narray" }

    ElementType::ALL.each do |name, type|
      it "go there and back as :#{name}", needs: (:doubles if name == :double) do
        xs = values_of(type, 24)
        x = gpu.array(numo = Numo.const_get(type.numo).from_binary(type.pack(xs), [2, 3, 4]))
        expect(x).to hold(xs, type, shape: [2, 3, 4])
        expect(x.to_numo).to be_a(numo.class).and have_attributes(shape: [2, 3, 4], to_binary: numo.to_binary)
      end
    end

    it "may be a view, empty, or of another type than the one asked" do
      matrix = Numo::Int32.new(3, 4).seq
      [matrix.transpose, matrix[1.., 1..2], matrix[1, true], matrix.reverse].each do |view|
        expect(gpu.array(view).to_a).to eq(view.to_a)
      end
      expect(gpu.array(Numo::DFloat[1.5, 2], :float)).to hold([1.5, 2], :float)
      expect(gpu.array(Numo::SFloat[]).to_numo).to be_a(Numo::SFloat).and be_empty
    end

    it "are copies in both directions" do
      x = gpu.array(numo = Numo::Int32.ones(300_000))
      numo.fill(2)
      x.to_numo.fill(3)
      expect(x.to_a.uniq).to eq([1])
    end

    it "go there and back as a mask" do
      mask = gpu.array(bits = Numo::Int32[[1, 0, 2], [0, 0, 3]].ne(0))
      expect([mask.type, mask.to_numo]).to match([:bool, be_a(Numo::Bit).and(eq(bits))])
      expect(mask[0...0].to_numo).to be_a(Numo::Bit).and be_empty
    end

    it "gives complex numbers" do
      expect(gpu.array(Numo::SComplex[Complex(1, 2)])).to have_attributes(type: :complex, to_a: [Complex(1, 2)])
    end
  end

  it "name Numo when it is asked for and not installed" do
    skip "Numo is installed" if Gem.find_files("numo/narray.rb").any?
    expect { gpu.zeros(1).to_numo }.to raise_naming(LoadError, "numo/narray")
  end

  describe "NArray" do
    before { needs_library "narray" }

    { byte: :uchar, sint: :short, int: :int, sfloat: :float, float: :double }.each do |maker, type|
      it "go there and back as :#{type}, with the same nested Arrays", needs: (:doubles if type == :double) do
        x = gpu.array(narray = NArray.public_send(maker, 3, 2).indgen!)
        expect(x).to have_attributes(type:, shape: [2, 3], to_a: narray.to_a)
        expect(x.to_narray).to eq(narray).and have_attributes(typecode: narray.typecode, shape: [3, 2])
      end
    end

    it "gives complex numbers" do
      expect(gpu.array(NArray.scomplex(1).fill!(1 + 2i))).to have_attributes(type: :complex, to_a: [1 + 2i])
    end

    it_refuses("a type that NArray lacks" => [-> { gpu.array([2**40]).to_narray }, TypeError, "long"])
  end
end
