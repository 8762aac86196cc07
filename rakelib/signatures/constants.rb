# frozen_string_literal: true

module Signatures
  # The constants, and the Enum, Bitfield and Error classes.
  module Constants
    KINDS = {
      OpenCL::Enum => "An Enum, whose values are its constants.",
      OpenCL::Bitfield => "A Bitfield, whose bits are its constants."
    }.freeze

    class << self
      include Text

      def rbs
        file("src/tables", LoadedGem.namespaces.values.flat_map { |namespace| declare(namespace) })
      end

      private

      def declare(namespace)
        members = namespace.constants(false).sort.filter_map { |name| constant(namespace, name) } + srgb(namespace)
        comment = description(namespace) or return inside(namespace, members)

        [described(comment, block("class #{short(namespace)} < #{short(namespace.superclass)}", members))]
      end

      def description(namespace)
        return "The status #{namespace.code}." if namespace < OpenCL::Error

        KINDS.find { |base, _| namespace < base }&.last
      end

      def constant(namespace, name)
        case (value = namespace.const_get(name))
        when Integer then "#{name}: Integer"
        when FFI::Type then "#{name}: FFI::Type"
        when Class then "#{name}: singleton(#{short(value)})" unless short(value).split("::").last == name.to_s
        end
      end

      def srgb(namespace)
        namespace.singleton_methods(false).grep(/\As[RB]G/).sort.map do |name|
          described("The channel order CL_#{name}.", "def self.#{name}: () -> Integer")
        end
      end
    end
  end
end
