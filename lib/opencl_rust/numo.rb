# frozen_string_literal: true

module OpenCL
  # Gives `numo + device_array` a clear error. Numo looks up the operand's class in a table, and calls `cast` on what
  # it finds, which for a class that is not there is nil.
  module NumoOperand
    ADVICE = "a Numo array cannot take a DeviceArray as an operand. Upload it with gpu.array(numo), " \
             "or download the DeviceArray with to_numo"

    def self.cast(_array) = raise(TypeError, ADVICE)

    # Adds DeviceArray to the table of each of Numo's types, if Numo is loaded.
    def self.register
      return if @registered || Object.autoload?(:Numo) || !defined?(::Numo::NArray)

      @registered = true
      ::Numo::NArray.subclasses.select { |type| type.const_defined?(:UPCAST, false) }.each do |type|
        table = type.send(:remove_const, :UPCAST)
        type.const_set(:UPCAST, table.merge(DeviceArray => self).freeze)
      end
    end
  end
  private_constant :NumoOperand
end
