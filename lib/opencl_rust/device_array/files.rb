# frozen_string_literal: true

require_relative "../npy"

module OpenCL
  # An array as bytes that can be kept: `.npy` files and Marshal.
  class DeviceArray
    # The first byte of what Marshal stores. In version 1, an `.npy` file follows it.
    MARSHAL_VERSION = 1
    private_constant :MARSHAL_VERSION

    def self._load(bytes)
      version = bytes.getbyte(0)
      unless version == MARSHAL_VERSION
        raise ArgumentError, "this array was stored in format #{version.inspect}, and this opencl_rust " \
                             "reads format #{MARSHAL_VERSION}; upgrade the gem"
      end

      require "stringio"
      OpenCL.compute.load_array(StringIO.new(bytes).tap(&:getbyte))
    end
    private_class_method :_load

    def save(target)
      Npy.write(target, [_npy_header, to_binary])
      self
    end

    private

    def _dump(_depth) = MARSHAL_VERSION.chr.b << _npy_header << to_binary
  end
end
