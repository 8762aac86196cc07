# frozen_string_literal: true

module OpenCL
  # Automatic differentiation. The tape and the gradient rules are native.
  class Compute
    private_constant :Tape

    # Yields tracked copies of `parameters`, which may be nested, and returns the block's result and its gradients in
    # the same nesting.
    def value_and_grad(parameters)
      raise ArgumentError, "value_and_grad needs a block that gives one element" unless block_given?

      tape = Native.tape(self)
      tracked = []
      indices = Arrays::Trees.map(parameters, ->(array) { tracked.push(tape.track(array)).size - 1 })
      value, gradients = tape.backward(yield Arrays::Trees.map(indices, ->(index) { tracked[index] }))
      [value, Arrays::Trees.map(indices, ->(index) { gradients[index] })]
    ensure
      tape&.close
    end

    # Yields detached `arrays`. The block returns a result and the rule for its gradient, and that result is returned as
    # tracked.
    def custom_gradient(*arrays)
      raise ArgumentError, "custom_gradient needs a block that gives a result and its rule" unless block_given?

      result, rule = yield(*arrays.map { Native.as_device_array(self, _1).detach })
      unless rule.respond_to?(:call)
        raise TypeError, "the block of custom_gradient gives [result, ->(upstream) { gradients }]"
      end

      Native.with_custom_gradient(arrays, result, rule)
    end
  end
end
