# frozen_string_literal: true

module OpenCL
  # The variables in reach of a block that hold arrays: its locals, and what those and its `self` hold in turn.
  #
  # A replay runs no Ruby. So if a recorded block gives such a variable another array, the next replay still reads the
  # first one, and a loop that seems to go on repeats its first step.
  class ArrayVariables
    # The search ends after so many values, nearest first. It skips an Array or a Hash of more than a tenth of that.
    MOST_VALUES = 10_000
    # An object may redefine these.
    NAMES = ::Kernel.instance_method(:instance_variables)
    VALUE = ::Kernel.instance_method(:instance_variable_get)
    MEMBERS = ::Struct.instance_method(:to_h)

    def initialize(block)
      @scope = begin
        block.binding
      rescue ArgumentError # A Proc that is written in C has no variables.
        nil
      end
      @before = storages
    end

    # Raises if one of them has another array now, and the block is true of the storage of its first.
    def must_keep
      return if @before.empty?

      name, = storages.find { |path, storage| @before.fetch(path, storage) != storage && yield(@before[path]) }
      return unless name

      raise ArgumentError, "the block gave #{name} another array, and each replay would read the first one again. " \
                           "Write into that: #{name}[true] = ..."
    end

    private

    # The storage of each array, by the way in which the block would name it.
    def storages
      found = {}
      seen = {}.compare_by_identity
      waiting = roots
      waiting.each do |path, value|
        case value
        when DeviceArray then found[path] = Native.storage_id(value) unless Native.released?(value)
        when Numeric, String, Symbol, Module, Compute, Handle, nil then next
        else waiting.concat(members(path, value)) if waiting.size < MOST_VALUES && !seen.key?(value)
        end
        seen[value] = true
      end
      found
    end

    def roots
      return [] unless @scope

      locals = @scope.local_variables.grep_v(/\A_\d\z/).map { [_1.to_s, @scope.local_variable_get(_1)] }
      locals + NAMES.bind_call(@scope.receiver).map { [_1.to_s, VALUE.bind_call(@scope.receiver, _1)] }
    end

    def members(path, value)
      case value
      when Array, Hash then value.size > MOST_VALUES / 10 ? [] : entries(path, value)
      when ::Struct then MEMBERS.bind_call(value).map { |name, member| ["#{path}.#{name}", member] }
      else NAMES.bind_call(value).map { ["#{path}.#{_1[1..]}", VALUE.bind_call(value, _1)] }
      end
    end

    def entries(path, container)
      return container.map.with_index { |item, index| ["#{path}[#{index}]", item] } if container.is_a?(Array)

      container.to_a.map do |key, item|
        ["#{path}[#{(key in Symbol | String | Integer) ? key.inspect : key.__id__}]", item]
      end
    end
  end
  private_constant :ArrayVariables
end
