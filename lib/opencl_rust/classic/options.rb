# frozen_string_literal: true

module OpenCL
  # Option Hashes. The native methods take only positional arguments, and `operation` declares the public method over
  # each.
  module Options
    # The prefix of this gem's paths, by which its frames are skipped in a backtrace.
    LIBRARY = "#{File.dirname(__dir__, 2)}/opencl_rust".freeze

    @warned = {}

    class << self
      # Warns of keys that are not `known`. It does not raise, since programs for opencl_ruby_ffi pass such keys.
      def check(options, known)
        raise TypeError, "options must be a Hash, not #{options.class}" unless options.is_a?(Hash)

        options.each_key { |key| unknown(key, known) unless known.include?(key) }
      end

      private

      def unknown(key, known)
        site = caller_locations(1, 12).find { |place| !place.path.start_with?(LIBRARY, "<internal:") }
        place = "#{site&.path}:#{site&.lineno}"
        return if @warned[[place, key]]

        @warned[[place, key]] = true
        warn "#{place}: warning: opencl_rust ignores the unknown option #{key.inspect}; #{advice(key, known)}"
      end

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

    # Gives a class the macro `operation`.
    module Operations
      private

      # Defines `name(*params, options = nil, &block)`, which calls `_name` with the parameters and then the value of
      # each option. An option may be a list of synonyms, of which the first that is set wins.
      #
      #   operation :create_pipe, %i[packet_size max_packets], :flags
      #   # create_pipe(4, 16, flags: f) calls _create_pipe(4, 16, f)
      #
      # With `as:`, the method gets that name and is private, so that a public method can wrap it.
      def operation(name, params, *options, as: name)
        locals = options.each_index.map { |index| "value#{index}" }
        reads = options.map { |synonyms| Array(synonyms).map { |key| "options[:#{key}]" }.join(" || ") }
        native = ->(rest) { "_#{name}(#{[*params, *rest, "&block"].join(", ")})" }
        # For speed, the keys are checked only if there are more of them than values were found.
        class_eval <<~RUBY, __FILE__, __LINE__ + 1 # rubocop:disable Style/DocumentDynamicEvalDefinition
          def #{as}(#{[*params, "options = nil", "&block"].join(", ")})
            return #{native.call(["nil"] * locals.size)} unless options
            Options.check(options, nil) unless Hash === options
            found = #{["0", *locals.zip(reads).map { |local, read| "((#{local} = #{read}) ? 1 : 0)" }].join(" + ")}
            Options.check(options, #{options.flatten}) if found != options.size
            #{native.call(locals)}
          end
        RUBY
        private as unless as == name
      end
    end
  end
  private_constant :Options
end
