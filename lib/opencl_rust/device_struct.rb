# frozen_string_literal: true

%w[fields layout array parameters making].each { |name| require_relative "device_struct/#{name}" }

module OpenCL
  # What the classes from `Compute#struct` share. Each is a Ruby Struct that knows its layout on the device.
  module DeviceStruct
    # The methods of such a class.
    module Type
      def size = _layout.size
      def alignment = _layout.alignment
      def offset_of(field) = _layout.offset_of(field)
      def inspect = _layout.name.to_s
      alias to_s inspect

      private

      def _layout = @layout || superclass.send(:_layout)
    end

    def self._define(layout)
      type = ::Struct.new(*layout.offsets.keys, keyword_init: true).include(self).extend(Type)
      type.singleton_class.remove_method(:inspect)
      type.instance_variable_set(:@layout, layout)
      type
    end

    def self._layout_of(type) = (type.send(:_layout) if type.is_a?(Type))
    private_class_method :_define, :_layout_of

    def to_binary = self.class.send(:_layout).pack(self)
    def to_ptr = to_binary.then { FFI::MemoryPointer.new(_1.bytesize).put_bytes(0, _1) }
    def to_json(...) = to_h.to_json(...)
    def inspect = "#<#{self.class} #{to_h.map { |field, value| "#{field}=#{value.inspect}" }.join(", ")}>"
    alias to_s inspect
  end
  private_constant :DeviceStruct
end
