# frozen_string_literal: true

require "json"
require "open3"
require "zlib"
require_relative "support/setup"

RSpec.describe "files of several arrays", :compute do
  let(:folder) { Dir.mktmpdir }
  let(:arrays) do
    { "é/w" => gpu.array([[1.5, -2], [3, 4]]).transpose, "n" => gpu.array([7], :uchar), "" => gpu.zeros(0, 2) }
  end

  after { FileUtils.remove_entry(folder) }

  def described(arrays) = arrays.transform_values { [_1.type, _1.shape, _1.to_a] }
  def load_bytes(bytes, **options) = gpu.load_arrays("#{folder}/given".tap { File.binwrite(_1, bytes) }, **options)
  def saved(ending) = File.binread("#{folder}/saved.#{ending}".tap { gpu.save_arrays(_1, arrays) })
  def tensors(header, elements) = JSON.generate(header).then { [_1.bytesize, _1, elements].pack("Q<a*a*") }
  def one_tensor(dtype, bytes) = tensors({ w: { dtype:, shape: [1], data_offsets: [0, bytes.bytesize] } }, bytes)

  def npy(descr, shape, elements)
    header = "{'descr': '#{descr}', 'fortran_order': False, 'shape': (#{shape},)}\n"
    ["\x93NUMPY", 1, header.size, header, elements].pack("a*vva*a*")
  end

  # A zip archive of one deflated entry, by the format's own description. Its directory lists that so many times.
  def zip(bytes, size: bytes.bytesize, names: ["a.npy"])
    packed = Zlib::Deflate.new(9, -15).deflate(bytes, Zlib::FINISH)
    facts = [20, 0, 8, 0, 33, Zlib.crc32(bytes), packed.bytesize, size, 5, 0].pack("v5V3v2")
    entry = ["PK\3\4", facts, "a.npy", packed].pack("a*" * 4)
    directory = names.map { ["PK\1\2", 20, facts, 0, 0, 0, 0, 0, _1].pack("a*va*v3V2a*") }.join
    [entry, directory, "PK\5\6", 0, 0, names.size, names.size, directory.bytesize, entry.bytesize,
     0].pack("a*a*a*v4V2v")
  end

  def python(script)
    command = [ENV.fetch("PYTHON", "python3"), "-c"]
    is_there = system(*command, "import numpy, safetensors", err: File::NULL)
    skip "Python with NumPy and safetensors is not installed" unless is_there
    output, status = Open3.capture2e(*command, "import numpy as np, safetensors.numpy as st\n#{script}", chdir: folder)
    expect([status.success?, output]).to eq([true, ""])
  end

  %w[npz safetensors].each do |ending|
    it "come back whole from .#{ending}" do
      expect(described(load_bytes(saved(ending)))).to eq(described(arrays))
    end

    it "leave the old .#{ending} if a save fails half way" do
      before = saved(ending)
      unread = nil
      gpu.queue.record { unread = gpu.ones(2) + 1 }
      expect { gpu.save_arrays("#{folder}/saved.#{ending}", { first: gpu.ones(3), unread: }) }
        .to raise_error(OpenCL::Error).and output("").to_stderr_from_any_process
      expect(Dir.children(folder).map { File.binread("#{folder}/#{_1}") }).to eq([before])
    end
  end

  it "give only arrays or named causes when they are damaged at random" do
    originals = [saved("npz"), saved("safetensors"), zip(npy("<f4", 300, [1].pack("e") * 300))]
    causes = Array.new(simulated? ? 30 : 1500) do |round|
      bytes = originals[round % 3].dup
      random.rand(1..3).times do
        bytes[random.rand(bytes.size), random.rand(0..2)] = ["\xff".b, "\0", "9", random.bytes(2)].sample(random:)
      end
      load_bytes(round % 7 == 0 ? bytes[0, random.rand(bytes.size)] : bytes).each_value(&:to_binary) && nil
    rescue ArgumentError => e
      e.message
    end
    expect(causes.compact).to all(match(/\A".*given".*: \w.{10,400}\z/m))
    expect(causes.compact.size).to be > causes.size / 2
  end

  it "convert floats alone, and read bfloat16" do
    file = tensors({ b: { dtype: "BF16", shape: [2], data_offsets: [0, 4] }, __metadata__: { format: "pt" },
                     d: { dtype: "F64", shape: [], data_offsets: [4, 12] },
                     i: { dtype: "I64", shape: [1], data_offsets: [12, 20] } },
                   [0x3fc0, 0xc2f7, 0.25, 2**40].pack("v2Eq<"))
    expect(described(load_bytes(file, type: :half)))
      .to eq("b" => [:half, [2], [1.5, -123.5]], "d" => [:half, [1], [0.25]], "i" => [:long, [1], [2**40]])
    expect(load_bytes(one_tensor("BF16", "\x80\x3f"))["w"].type).to eq(:float)
  end

  it "are those that NumPy and safetensors write and read", :thorough do
    python <<~PYTHON
      arrays = {t: np.arange(6).reshape(2, 3).astype(t) for t in "bool i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 c8".split()}
      st.save_file(arrays, "theirs.safetensors", {"by": "python"})
      np.savez("theirs.npz", **arrays)
      np.savez_compressed("packed.npz", **{name: np.asfortranarray(array) for name, array in arrays.items()})
    PYTHON
    loaded = %w[theirs.safetensors theirs.npz packed.npz].map { gpu.load_arrays("#{folder}/#{_1}") }
    first, *others = loaded.map { described(_1) }
    expect(first).to have_attributes(size: 12).and include("i2" => [:short, [2, 3], [[0, 1, 2], [3, 4, 5]]])
    expect(others).to all(eq(first))
    %w[npz safetensors].each { gpu.save_arrays("#{folder}/ours.#{_1}", loaded.last) }
    python <<~PYTHON
      theirs = np.load("theirs.npz")
      for ours in np.load("ours.npz"), st.load_file("ours.safetensors"):
          assert sorted(ours) == sorted(theirs)
          for name in theirs: np.testing.assert_array_equal(ours[name], theirs[name], strict=True)
    PYTHON
  end

  it_refuses(
    "dates" => [-> { load_bytes(zip(npy("<M8[D]", 1, "\0" * 8))) }, ArgumentError, 'at "a"', "dates (datetime64)"],
    "floats of 8 bits" => [
      -> { load_bytes(one_tensor("F8_E4M3", "a")) }, ArgumentError, '"w"', "8 bits"
    ],
    "a cut archive" => [-> { load_bytes(saved("npz")[..-30]) }, ArgumentError, "cut short"],
    "cut tensors" => [-> { load_bytes(saved("safetensors").chop) }, ArgumentError, "cut short"],
    "a changed element" => [
      -> { load_bytes(saved("npz").sub([3].pack("e"), [5].pack("e"))) }, ArgumentError, "checksum"
    ],
    "an entry that claims too much" => [
      -> { load_bytes(zip(npy("|u1", 2**31, ""), size: 2**31)) }, ArgumentError, "claims"
    ],
    "one that unpacks to more" => [-> { load_bytes(zip(npy("|u1", 1, "a" * 999))) }, ArgumentError, "more bytes"],
    "entries that share their bytes" => [
      -> { load_bytes(zip(npy("|u1", 900, random.bytes(900)), names: %w[a.npy b.npy])) }, ArgumentError
    ],
    "a header of a gigabyte" => [-> { load_bytes([2**30, "{}"].pack("Q<a*")) }, ArgumentError, "limit"],
    "a single array" => [-> { load_bytes(npy("|u1", 1, "a")) }, ArgumentError, "load_array"],
    "a pointer of Git LFS" => [-> { load_bytes("version 1\noid sha256:0\n") }, ArgumentError, "git lfs pull"],
    "an integer type" => [-> { load_bytes(saved("npz"), type: :int) }, ArgumentError, "type:", ":int"],
    "an unknown ending" => [-> { saved("pt") }, ArgumentError, ".npz or .safetensors"],
    "one name twice" => [
      -> { gpu.save_arrays("#{folder}/a.npz", { a: gpu.ones(1), "a" => gpu.ones(1) }) }, ArgumentError, '"a"'
    ]
  )
end
