# frozen_string_literal: true

%w[fields layout array parameters builder].each { |name| require_relative name }

module OpenCL
  # What the classes from `Compute#struct` share. Each is a Ruby Struct that knows its memory layout on the device.
  module DeviceStruct
    # The class methods of such a Struct.
    module Type
      def size = DeviceStruct.layout_of(self).size
      def alignment = DeviceStruct.layout_of(self).alignment
      def offset_of(field) = DeviceStruct.layout_of(self).offset_of(field)
      def inspect = DeviceStruct.layout_of(self).name.to_s
      alias to_s inspect
    end

    # A new Struct class for a Fields::Layout.
    def self.define(layout)
      type = ::Struct.new(*layout.offsets.keys, keyword_init: true).include(self).extend(Type)
      type.singleton_class.remove_method(:inspect)
      type.instance_variable_set(:@layout, layout)
      type
    end

    # The Fields::Layout of a class from `Compute#struct`, or nil for any other value.
    def self.layout_of(type) = (type.instance_variable_get(:@layout) || layout_of(type.superclass) if type.is_a?(Type))

    def to_binary = DeviceStruct.layout_of(self.class).pack(self)
    def to_ptr = to_binary.then { FFI::MemoryPointer.new(_1.bytesize).put_bytes(0, _1) }
    def to_json(...) = to_h.to_json(...)
    def inspect = "#<#{self.class} #{to_h.map { |field, value| "#{field}=#{value.inspect}" }.join(", ")}>"
    alias to_s inspect
  end
  private_constant :DeviceStruct
end
