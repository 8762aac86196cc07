# frozen_string_literal: true

require "json"
require "open3"
require "stringio"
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

  def npy(descr, shape, elements, fortran: false)
    lengths = [*shape].map { "#{_1}," }.join
    header = "{'descr': '#{descr}', 'fortran_order': #{fortran.to_s.capitalize}, 'shape': (#{lengths})}\n"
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
    is_there = system(*command, "import numpy, safetensors, scipy", err: File::NULL)
    skip "Python with NumPy, safetensors and SciPy is not installed" unless is_there
    output, status = Open3.capture2e(*command, "import numpy as np, safetensors.numpy as st\n#{script}", chdir: folder)
    expect([status.success?, output]).to eq([true, ""])
  end

  %w[npz safetensors].each do |ending|
    it "come back whole from .#{ending}" do
      expect(described(load_bytes(saved(ending)))).to eq(described(arrays))
    end

    it "give only those that are asked for from .#{ending}" do
      expect(described(load_bytes(saved(ending), only: [:n]))).to eq("n" => [:uchar, [1], [7]])
      expect { load_bytes(saved(ending), only: %w[n w]) }.to raise_naming(ArgumentError, 'no entry "w"')
    end

    # These samples are what users have on their disks. They never change.
    it "open what 0.2.0 saved as .#{ending}" do
      expect(described(gpu.load_arrays("#{__dir__}/support/saved_by_0.2.0.#{ending}")))
        .to eq(described(arrays).merge("mask" => [:bool, [2], [1, 0]]))
    end

    it "leave one whole .#{ending} when two saves meet in an empty file" do
      File.write(path = "#{folder}/raced.#{ending}", "")
      [1, 2].map { gpu.full(300_000, _1).compute }.map do |x|
        Thread.new do
          gpu.save_arrays(path, { a: x, b: x })
        end
      end.each(&:join)
      expect(gpu.load_arrays(path).values.flat_map { _1.uniq.to_a }.uniq).to eq([1]).or eq([2])
    end

    it "leave the old .#{ending} if a save fails half way" do
      before = saved(ending)
      unread = gpu.ones(2)
      expect { gpu.scope { unread[true] = unread[gpu.array([0, 2])] } }.to raise_error(IndexError)
      expect { gpu.save_arrays("#{folder}/saved.#{ending}", { first: gpu.ones(3), unread: }) }
        .to raise_error(IndexError).and output("").to_stderr_from_any_process
      expect(Dir.children(folder).map { File.binread("#{folder}/#{_1}") }).to eq([before])
    end
  end

  it "can be walked from the start of an .npz, also one that went through a pipe" do
    skip "there are no named pipes" if Gem.win_platform?
    File.mkfifo(pipe = "#{folder}/pipe.npz")
    piped = Thread.new { File.binread(pipe) }.tap { gpu.save_arrays(pipe, arrays) }.value
    expect(piped).to eq(saved("npz"))
    rest = StringIO.new(piped)
    found = {}
    while rest.read(4) == "PK\3\4"
      size, name_size, extra_size = rest.read(26).unpack("x14Vx4vv")
      name = rest.read(name_size).force_encoding("UTF-8").tap { rest.read(extra_size) }
      found[name.delete_suffix(".npy")] = gpu.load_array(StringIO.new(rest.read(size)))
    end
    expect(described(found)).to eq(described(arrays))
  end

  it "lose no array to a changed bit in the directory of an .npz" do
    gpu.save_arrays(path = "#{folder}/w.npz", whole = { "w0" => gpu.array([0]), "w1" => gpu.array([1]) })
    bytes = File.binread(path)
    found = [*bytes.index("PK\1\2")...bytes.size].product(simulated? ? [0] : [0, 1, 5]).filter_map do |place, bit|
      described(load_bytes(bytes.dup.tap { _1.setbyte(place, _1.getbyte(place) ^ (1 << bit)) }))
    rescue ArgumentError
      nil
    end
    expect(found.uniq).to eq([described(whole)])
  end

  it "give text as Strings" do
    texts = { ["<U4", [], "café".encode("UTF-32LE")] => "café", ["|S3", 2, "csra\0\0"] => %w[csr a],
              [">U1", [2, 1], "é\0".encode("UTF-32BE")] => [["é"], [""]], ["<U1", [2, 0], ""] => [[], []] }
    expect(texts.keys.map { load_bytes(zip(npy(*_1)))["a"] }).to eq(texts.values)
    expect(load_bytes(zip(npy("|S1", [2, 3], "adbecf", fortran: true)))["a"]).to eq([%w[a b c], %w[d e f]])
  end

  it "allow spaces before the header of a .safetensors" do
    header = %( \n{"w":{"dtype":"U8","shape":[1],"data_offsets":[0,1]}})
    expect(load_bytes([header.size, header, 7].pack("Q<a*C"))["w"].to_a).to eq([7])
  end

  describe "in shards" do
    def index(map, before: "") = "#{folder}/model.index.json".tap { File.write(_1, before + JSON.generate(map)) }

    before do
      arrays.each_with_index do |pair, number|
        gpu.save_arrays("#{folder}/é#{number}.safetensors", [pair].to_h)
      end
    end

    let(:weight_map) { arrays.keys.each_with_index.to_h { |name, number| [name, "é#{number}.safetensors"] } }

    it "come together by their index" do
      expect(described(gpu.load_arrays(index({ weight_map: }, before: "\uFEFF\r\n")))).to eq(described(arrays))
    end

    it "need only the shards of those that are asked for" do
      File.delete("#{folder}/é0.safetensors")
      expect(gpu.load_arrays(index({ weight_map: }), only: "n").keys).to eq(["n"])
      expect { gpu.load_arrays(index({ weight_map: })) }.to raise_naming(Errno::ENOENT, "0.safetensors")
    end

    it_refuses(
      "other JSON" => [-> { gpu.load_arrays(index([])) }, ArgumentError, "weight_map"],
      "broken JSON" => [-> { gpu.load_arrays(index({}, before: "{")) }, ArgumentError, "JSON"],
      "a shard elsewhere" => [-> { gpu.load_arrays(index({ weight_map: { n: "../n" } })) }, ArgumentError, "outside"],
      "a name that its shard lacks" => [
        -> { gpu.load_arrays(index({ weight_map: { w: "é0.safetensors" } })) }, ArgumentError, 'no entry "w"'
      ]
    )
  end

  it "are the sparse matrices, the text and the packings that Python writes", :thorough do
    python <<~PYTHON
      import scipy.sparse as sp, zipfile
      dense = np.array([[0, 1.5, 0], [2, 0, 3]], "f4")
      for kind in "csr csc coo dia bsr".split(): sp.save_npz(kind, getattr(sp, kind + "_array")(dense))
      np.savez("mixed", x=np.arange(3), names=np.array([["café", "b"]]), notes=np.array([{}], object))
      for name, method in ("bzip2", zipfile.ZIP_BZIP2), ("lzma", zipfile.ZIP_LZMA):
          with zipfile.ZipFile(name + ".npz", "w", method) as archive, archive.open("x.npy", "w") as entry:
              np.save(entry, np.zeros(1_000_000, "u1"))
    PYTHON
    sparse = %w[csr csc coo dia bsr].to_h { [_1, gpu.load_arrays("#{folder}/#{_1}.npz")] }
    expect(sparse.values.map { _1["format"] }).to eq(sparse.keys)
    starts, columns, values, shape = sparse["csr"].values_at("indptr", "indices", "data", "shape")
    matrix = gpu.sparse(gpu.arange(shape[0]).repeat(starts.diff), columns, values, shape: shape.to_a)
    expect(matrix.to_dense.to_a).to eq([[0, 1.5, 0], [2, 0, 3]])
    expect { gpu.load_arrays("#{folder}/mixed.npz") }.to raise_naming(ArgumentError, '"notes"', "pickled", "only:")
    expect(gpu.load_arrays("#{folder}/mixed.npz", only: %w[x names])).to eq("x" => [0, 1, 2], "names" => [%w[café b]])
    expect(%w[bzip2 lzma].map { gpu.load_arrays("#{folder}/#{_1}.npz")["x"].size }).to all(eq(1_000_000))
  end

  it "give only arrays or named causes when they are damaged at random" do
    originals = [saved("npz"), saved("safetensors"), zip(npy("<f4", 300, [1].pack("e") * 300))]
    causes = Array.new(simulated? ? 30 : 1500) do |round|
      bytes = originals[round % 3].dup
      random.rand(1..3).times do
        bytes[random.rand(bytes.size), random.rand(0..2)] = ["\xff".b, "\0", "9", random.bytes(2)].sample(random:)
      end
      load_bytes(round % 7 == 0 ? bytes[0, random.rand(bytes.size)] : bytes).each_value(&:to_binary)
      nil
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
    "a cut archive with another among its elements" => [lambda {
      gpu.save_arrays(path = "#{folder}/outer.npz", { inner: gpu.array(saved("npz"), :uchar) })
      load_bytes(File.binread(path)[..-30])
    }, ArgumentError, "cut short"],
    "a million empty texts" => [-> { load_bytes(zip(npy("<U0", 2**40, ""))) }, ArgumentError, "empty items"],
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
