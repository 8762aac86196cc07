# frozen_string_literal: true

module OpenCL
  # Gradients. The tape and the rules are native.
  class Compute
    private_constant :Tape

    def value_and_grad(parameters)
      raise ArgumentError, "value_and_grad needs a block that gives one element" unless block_given?

      tape = Native.tape(self)
      tracked = []
      places = Arrays::Trees.map(parameters, ->(array) { tracked.push(tape.track(array)).size - 1 })
      value, gradients = tape.backward(yield Arrays::Trees.map(places, ->(place) { tracked[place] }))
      [value, Arrays::Trees.map(places, ->(place) { gradients[place] })]
    ensure
      tape&.close
    end

    def custom_gradient(*arrays)
      raise ArgumentError, "custom_gradient needs a block that gives a result and its rule" unless block_given?

      result, rule = yield(*arrays.map { Native.own(self, _1).detach })
      unless rule.respond_to?(:call)
        raise TypeError, "the block of custom_gradient gives [result, ->(upstream) { gradients }]"
      end

      Native.with_rule(arrays, result, rule)
    end
  end
end
