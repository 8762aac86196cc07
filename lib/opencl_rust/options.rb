# frozen_string_literal: true

module OpenCL
  # Option hashes. The native methods are positional; `operation` declares the public one over each.
  module Options
    LIBRARY = "#{File.dirname(__dir__)}/opencl_rust".freeze

    @warned = {}

    class << self
      # Warns of keys that are not `known`. It does not raise, since old programs pass such keys.
      def check(options, known)
        raise TypeError, "options must be a Hash, not #{options.class}" unless options.is_a?(Hash)

        options.each_key { |key| unknown(key, known) unless known.include?(key) }
      end

      def unknown(key, known)
        site = caller_locations(1, 12).find { |place| !place.path.start_with?(LIBRARY, "<internal:") }
        place = "#{site&.path}:#{site&.lineno}"
        return if @warned[[place, key]]

        @warned[[place, key]] = true
        warn "#{place}: warning: opencl_rust ignores the unknown option #{key.inspect}; #{advice(key, known)}"
      end

      private

      def advice(key, known)
        return "this method has no options" if known.empty?

        require "did_you_mean/levenshtein"
        word = key.to_s
        nearest = known.map(&:to_s).min_by do |name|
          [-(name.split("_") & word.split("_")).size, DidYouMean::Levenshtein.distance(name, word)]
        end
        "did you mean :#{nearest}?"
      end
    end

    # Extends the classes that have operations.
    module Operations
      private

      # Defines `name(*params, options = nil, &block)`, which calls `_name` with the parameters and then the
      # value of each option. An option may be a list of synonyms, of which the first that is set wins.
      def operation(name, params, *options)
        keys = options.flatten
        values = options.map { |synonyms| Array(synonyms).map { |key| "options[:#{key}]" }.join(" || ") }
        native = ->(rest) { "_#{name}(#{(params + rest).join(", ")}, &block)" }
        # def create_sub_buffer(type, region, options = nil, &block)
        #   return _create_sub_buffer(type, region, nil, &block) if options.nil?
        #   Options.check(options, [:flags]) unless ...every key is :flags
        #   _create_sub_buffer(type, region, options[:flags], &block)
        # end
        class_eval <<~RUBY, __FILE__, __LINE__ + 1 # rubocop:disable Style/DocumentDynamicEvalDefinition
          def #{name}(#{[*params, "options = nil", "&block"].join(", ")})
            return #{native.call(["nil"] * values.size)} if options.nil?
            Options.check(options, nil) unless Hash === options
            options.each_key do |key|
              case key when #{[*keys, :""].map(&:inspect).join(", ")} then nil else Options.unknown(key, #{keys}) end
            end
            #{native.call(values)}
          end
        RUBY
      end
    end
  end
  private_constant :Options
end
