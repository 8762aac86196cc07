# frozen_string_literal: true

module OpenCL
  # An FFI::Struct whose layout may use the `cl_` types.
  class Struct < FFI::Struct; end

  # An FFI::Union whose layout may use the `cl_` types.
  class Union < FFI::Union; end

  # For an FFI::Struct whose `new` takes its members' values in order, or a pointer to view.
  module Positional
    def self.included(owner) = owner.extend(Accessors)

    # The class methods that Positional adds.
    module Accessors
      private

      # Defines a reader and a writer for each pair of a method's name and a member.
      def accessors(names)
        names.each do |name, member|
          define_method(name) { self[member] }
          define_method(:"#{name}=") { |value| self[member] = value }
        end
      end
    end

    def initialize(*values)
      if values.first.is_a?(FFI::Pointer)
        super(values.first)
      else
        super()
        _fill(values)
      end
    end

    private

    def _fill(values)
      names = self.class.members
      raise ArgumentError, "#{self.class} has #{names.size} members, not #{values.size}" if values.size > names.size

      values.each_with_index { |value, index| self[names[index]] = value if value }
    end
  end

  # The order and type of a pixel's channels.
  class ImageFormat < Struct
    include Positional
    layout :image_channel_order, :cl_channel_order, :image_channel_data_type, :cl_channel_type

    def self.from_pointer(pointer) = new(pointer)

    def channel_order = Numbered.reported(ChannelOrder, self[:image_channel_order])
    def channel_data_type = Numbered.reported(ChannelType, self[:image_channel_data_type])

    def channel_order=(order)
      self[:image_channel_order] = order
    end

    def channel_data_type=(type)
      self[:image_channel_data_type] = type
    end

    def to_s = "{ channel_order: #{channel_order}, channel_data_type: #{channel_data_type} }"
    def inspect = "#<#{self.class.name}: #{channel_order} #{channel_data_type}>"
  end

  # The type and shape of an image.
  class ImageDesc < Struct
    include Positional
    layout image_type: :cl_mem_object_type, image_width: :size_t, image_height: :size_t, image_depth: :size_t,
           image_array_size: :size_t, image_row_pitch: :size_t, image_slice_pitch: :size_t,
           num_mip_levels: :cl_uint, num_samples: :cl_uint, buffer: :pointer
    accessors(members.drop(1).to_h { |member| [member, member] })

    def image_type = Numbered.reported(Mem::Type, self[:image_type])

    def image_type=(type)
      self[:image_type] = type
    end

    # Remembers the buffer as an object and not only as an address, so that its release is noticed.
    def []=(member, value)
      if member.to_sym == :buffer
        valid = [Mem, FFI::Pointer, nil, 0].any? { |kind| kind === value } # rubocop:disable Style/CaseEquality
        raise TypeError, "buffer must be an OpenCL::Mem, not #{value.class}" unless valid

        @source = value
      end
      super
    end

    def to_s
      numbers = members[1..-2].map { |member| "#{member}: #{self[member]}" }
      "{ image_type: #{image_type}, #{numbers.join(", ")}, buffer: #{buffer.address.to_s(16)} }"
    end
  end

  # The byte range of a sub-buffer. Its length is called `sz`, since `size` is already a method of FFI::Struct.
  class BufferRegion < Struct
    include Positional
    layout :origin, :size_t, :size, :size_t
    accessors origin: :origin, sz: :size

    def to_s = "{ origin: #{origin}, size: #{sz} }"
  end

  # An extension, IL or feature, with its version.
  class NameVersion < Struct
    MAX_NAME_SIZE = NAME_VERSION_MAX_NAME_SIZE
    layout :version, :cl_version, :name, [:char, MAX_NAME_SIZE]

    def name = self[:name].to_s
    def version = Version.from_int(self[:version])
    def to_s = "{ name: #{name}, version: #{version} }"
  end

  # An identifier that is written in groups of hexadecimal digits, byte 0 first.
  module Identifier
    def self.included(owner) = owner.define_singleton_method(:from_string) { |text| new.from_string(text) }

    def to_s = pointer.read_bytes(size).unpack1("H*").unpack(groups.map { "a#{_1}" }.join).join("-")

    def from_string(text)
      digits = text[/#{groups.map { "\\h{#{_1}}" }.join("-")}/]
      raise ArgumentError, "#{text.inspect} is not a #{self.class}: invalid format" unless digits

      tap { pointer.put_bytes(0, [digits.delete("-")].pack("H*")) }
    end
  end

  # Identifies a device or a driver across processes and APIs.
  class UUID < Struct
    include Identifier
    layout :id, [:uint8, UUID_SIZE]

    private

    def groups = [8, 4, 4, 4, 12]
  end

  # Identifies a device to Windows.
  class LUID < Struct
    include Identifier
    layout :id, [:uint8, LUID_SIZE]

    private

    def groups = [16]
  end

  # Where a device sits on the PCI bus.
  class PCIBusInfoKHR < Struct
    layout pci_domain: :cl_uint, pci_bus: :cl_uint, pci_device: :cl_uint, pci_function: :cl_uint
    members.each { |member| define_method(member) { self[member] } }

    def to_s
      format("%<domain>04x:%<bus>02x:%<device>02x.%<function>x",
             **%i[domain bus device function].zip(values).to_h)
    end
  end

  # Which forms of the integer dot product a device speeds up. Each member is a `cl_bool`.
  class IntegerDotProductAccelerationProperties < Struct
    forms = %w[signed unsigned mixed_signedness].map { "#{_1}_accelerated" }
    layout([*forms, *forms.map { "accumulating_saturating_#{_1}" }].to_h { [_1.to_sym, :cl_bool] })
    members.each { |member| define_method(member) { self[member] } }
  end

  # The descriptor of Intel's motion estimation accelerator.
  class MotionEstimationDescINTEL < FFI::Struct
    layout mb_block_type: :uint32, subpixel_mode: :uint32, sad_adjust_mode: :uint32, search_path_type: :uint32
  end

  # The structs that only queries of a device return.
  class Device
    # The types of `cl_amd_device_attribute_query`.
    module AMDDeviceAttributeQuery
      # What `Device#topology_amd` gives.
      class AMDTopology < Union
        # Any kind of topology.
        class Raw < Struct
          layout :type, :uint32, :data, [:uint32, 5]
        end

        # A place on the PCI bus.
        class PCIE < Struct
          layout :type, :uint32, :unused, [:int8, 17], :bus, :int8, :device, :int8, :function, :int8
        end

        layout :raw, Raw, :pcie, PCIE
      end
    end
    include AMDDeviceAttributeQuery
  end
end
