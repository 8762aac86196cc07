# frozen_string_literal: true

module OpenCL
  # An OpenCL status that is not success. Each known code has a subclass, such as Error::INVALID_VALUE.
  class Error
    # The native library defines CLASSES, which has the subclass and the name for each code.
    private_constant :CLASSES

    class << self
      def error_class(code) = CLASSES[code]&.first

      # The name of `code`. With no argument, a subclass gives the name of its code, and Error its class name.
      def name(code = self.code)
        return super() unless code

        CLASSES[code]&.last || code.to_s
      end

      def code
        @code || (superclass.code unless equal?(Error))
      end
    end

    CLASSES.each { |code, (subclass, _name)| subclass.instance_variable_set(:@code, code) }

    attr_reader :code

    # Takes a code, a message, or a code and then a message.
    def initialize(code = nil, message = nil)
      number = code.is_a?(Integer) ? code : self.class.code || Integer(code.to_s, exception: false)
      @code = number
      super(message || (code unless code.is_a?(Integer)) || (number && "#{name} (#{number})"))
    end

    def name = Error.name(code)
  end
end
