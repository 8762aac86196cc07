# frozen_string_literal: true

require "json"
require "open3"
require "pathname"
require "stringio"
require "tempfile"
require "yaml"
require_relative "support/setup"

RSpec.describe "arrays in files and text", :compute do
  let(:matrix) { gpu.array([[1, 2, 3], [4, 5, 6]]) }
  let(:types) do
    (ComputeSpecs::TYPES + %i[half complex double_complex]).grep_v(device.double_fp_config.to_i.zero? ? /double/ : nil)
  end

  def npy(descr, shape, data, fortran: "False", version: 1)
    header = "{'descr': #{descr}, 'fortran_order': #{fortran}, 'shape': #{shape}, }\n"
    StringIO.new(["\x93NUMPY".b, version, 0, header.size, header, data].pack("a*CC#{version == 1 ? "v" : "V"}a*a*"))
  end

  def saved(array) = StringIO.new("".b).tap { array.save(_1) }.string
  def whole(array) = [array.type, array.shape, array.mask?, array.to_binary]

  it "keep every type, masks, views and empty arrays, one after another in one stream" do
    arrays = types.map { gpu.array([[1, 2], [3, 4]], _1) }
    arrays += [gpu.array([true, false]), matrix[true, 1], gpu.zeros(0, 3)]
    stream = StringIO.new(arrays.map { saved(_1) }.join)
    expect(arrays.map { whole(gpu.load_array(stream)) }).to eq(arrays.map { whole(_1) })
  end

  it "open either byte order, Fortran order and versions 1 to 3" do
    (1..3).each do |version|
      file = npy("'>i2'", "(2, 3)", [1, 4, 2, 5, 3, 6].pack("s>*"), fortran: "True", version:)
      expect(gpu.load_array(file)).to eq(matrix)
    end
    expect(gpu.load_array(npy("'>c8'", "()", [1.5, -2].pack("g*"))).to_a).to eq([1.5 - 2i])
  end

  it "open three axes in Fortran order, where the first index varies fastest" do
    file = npy("'<i4'", "(2, 3, 4)", [*0...24].pack("l<*"), fortran: "True")
    positions = Array.new(2) { |i| Array.new(3) { |j| Array.new(4) { |k| i + (2 * j) + (6 * k) } } }
    expect(gpu.load_array(file).to_a).to eq(positions)
  end

  it "save to a path, over an older file, and leave nothing beside it" do
    with_files("größe.npy" => "old") do |folder|
      matrix.save(path = Pathname(folder) / "größe.npy")
      expect([gpu.load_array(path.to_s), Dir.children(folder).size]).to eq([matrix, 1])
    end
  end

  it "open the headers that NumPy opens" do
    ["'=f4'", "'f4'", '"float32"', "u'<f'"].product(["(2L,)", "( 2 , )"]) do |descr, shape|
      expect(gpu.load_array(npy(descr, shape, [1.5, 2].pack("f*"))).to_a).to eq([1.5, 2])
    end
  end

  it "are saved and opened inside a Fiber" do
    copies = Enumerator.new { _1 << [Marshal.load(Marshal.dump(matrix)), gpu.load_array(StringIO.new(saved(matrix)))] }
    expect(copies.next.map(&:to_a)).to all(eq(matrix.to_a))
  end

  it "are in a Tempfile at once, by its path or as an IO" do
    by_path, by_io = Array.new(2) { Tempfile.new }
    [by_path.path, by_io].each { matrix.save(_1) }
    expect([by_path, by_io.path].map { gpu.load_array(_1) }).to all(eq(matrix))
  end

  it "keep the owner and the mode of the file that they replace" do
    with_files("x.npy" => "old") do |folder|
      File.chown(1234, 4321, "#{folder}/x.npy") if Process.euid.zero?
      File.chmod(0o640, path = "#{folder}/x.npy")
      expect { matrix.save(path) }.not_to(change { File.stat(path).then { [_1.uid, _1.gid, _1.mode] } })
    end
  end

  it "leave the older file whole when a save fails" do
    with_files("x.npy" => "old") do |folder|
      allow(File).to receive(:rename).and_raise(Errno::ENOSPC)
      expect { matrix.save("#{folder}/x.npy") }.to raise_error(Errno::ENOSPC)
      expect([File.read("#{folder}/x.npy"), Dir.children(folder)]).to eq(["old", ["x.npy"]])
    end
  end

  it "refuse a file that is cut anywhere" do
    bytes = saved(matrix)
    (0...bytes.size).step(7) do |size|
      expect { gpu.load_array(StringIO.new(bytes[0, size])) }.to raise_error(ArgumentError, /cut short|not an .npy/)
    end
  end

  it "trade files with NumPy", :thorough do
    skip "NumPy is not installed" unless system("python3", "-c", "import numpy", err: File::NULL)
    script = <<~PYTHON
      import glob, numpy as np
      for name in glob.glob("*.npy"):
          x = np.load(name).T
          np.save(name, x.astype(x.dtype.newbyteorder()))
    PYTHON
    arrays = types.map { matrix.astype(_1) } << (matrix > 2)
    with_files do |folder|
      arrays.each_with_index { |array, at| array.save("#{folder}/#{at}.npy") }
      expect(Open3.capture2e("python3", "-c", script, chdir: folder).first).to eq("")
      loaded = arrays.each_index.map { whole(gpu.load_array("#{folder}/#{_1}.npy")) }
      expect(loaded).to eq(arrays.map { whole(_1.transpose) })
    end
  end

  it "go through Marshal, onto OpenCL.compute" do
    loaded = Marshal.load(Marshal.dump({ rows: matrix, mask: gpu.array([true]) }))
    expect(loaded.values.map { whole(_1) }).to eq([whole(matrix), [:bool, [1], true, "\1"]])
    expect(loaded[:rows] + OpenCL.compute.array([1])).to eq([[2, 3, 4], [5, 6, 7]])
  end

  # This sample is what users have on their disks. It never changes.
  it "open what Marshal stored in format 1" do
    loaded = Marshal.load(File.binread("#{__dir__}/support/format_1.marshal")) # rubocop:disable Security/MarshalLoad
    expect(loaded.map { [_1.type, _1.mask?, _1.to_a] }).to eq(
      [[:int, false, [[1, -2, 3], [4, 5, 6]]], [:float, false, [0.5, -Float::INFINITY]], [:bool, true, [1, 0]],
       [:half, false, [1.5]], [:complex, false, [1 - 2i]], [:ulong, false, [(2**64) - 1]]]
    )
  end

  it "refuse a format of Marshal that is newer" do
    bytes = Marshal.dump(matrix).sub("\x01\x93NUMPY".b, "\x02\x93NUMPY".b)
    expect { Marshal.load(bytes) }.to raise_naming(ArgumentError, "format 2", "upgrade") # rubocop:disable Security/MarshalLoad
  end

  it "give JSON and YAML their nested values" do
    expect(JSON.generate({ x: matrix })).to eq('{"x":[[1,2,3],[4,5,6]]}')
    expect([matrix.as_json, YAML.safe_load({ "x" => matrix }.to_yaml)]).to eq([matrix.to_a, { "x" => matrix.to_a }])
  end

  it "are inspected by rows, with both ends of a long axis and a float's shortest digits" do
    expect(gpu.array([0.1, 1e-8]).inspect).to eq("#<OpenCL::DeviceArray: float 2 [0.1, 1.0e-08]>")
    expect(gpu.arange(200).reshape(2, 100).inspect).to eq(<<~TEXT.chomp)
      #<OpenCL::DeviceArray: int 2x100
      [[  0,   1,   2, ...,  97,  98,  99],
       [100, 101, 102, ..., 197, 198, 199]]>
    TEXT
  end

  it "are inspected by reading only what is shown", :thorough do
    watched = OpenCL::Compute.new(ComputeSpecs.profiling_queue)
    x = watched.zeros(100, 100)
    expect(watched.profile { x.inspect }.rows.sum { _1[:bytes] || 0 }).to be < 500
  end

  it_refuses(
    "a header that claims too much" =>
      [-> { gpu.load_array(npy("'<f4'", "(1000000, 1000000)", "")) }, ArgumentError, "cut short"],
    "a header of brackets" => [-> { gpu.load_array(npy("{" * 4000, "(1,)", "")) }, ArgumentError, "expected a string"],
    "a shape that is no tuple" => [-> { gpu.load_array(npy("'<f4'", "(1)", "")) }, ArgumentError, "tuple"],
    "an object array" => [-> { gpu.load_array(npy("'|O'", "(1,)", "")) }, ArgumentError, "pickled"],
    "records" => [-> { gpu.load_array(npy("[('a', '<i4')]", "(1,)", "")) }, ArgumentError, "records"],
    "text" => [-> { gpu.load_array(npy("'<U3'", "(1,)", "")) }, ArgumentError, "<U3"],
    "an .npz file" => [-> { gpu.load_array(StringIO.new("PK\3\4#{"\0" * 20}")) }, ArgumentError, ".npz"],
    "a later version" => [-> { gpu.load_array(npy("'<f4'", "(0,)", "", version: 4)) }, ArgumentError, "version 4"]
  )
end
