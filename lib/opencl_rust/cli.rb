# frozen_string_literal: true

require "opencl_rust"
require "optparse"

%w[inventory table devices doctor build check bench].each { |name| require_relative "cli/#{name}" }

module OpenCL
  # The `opencl-rust` command. Each subcommand is a class with a SUMMARY, OPERANDS and OPTIONS. Its `run` takes the
  # operands and the options, and returns whether it succeeded.
  module CLI
    COMMANDS = { "devices" => Devices, "doctor" => Doctor, "build" => Build, "check" => Check, "bench" => Bench }.freeze
    # The exit status for a wrong command line.
    MISUSE = 2

    class << self
      # Runs a command line, and returns the exit status.
      def run(arguments)
        $stdout.sync = true
        dispatch(arguments.map(&:b)) ? 0 : 1
      rescue OptionParser::ParseError => e
        complain("#{e.message}\nSee `opencl-rust --help`.", MISUSE)
      rescue Errno::EPIPE
        0
      rescue Error, ArgumentError, SystemCallError => e
        complain(e.message, 1)
      rescue Interrupt
        130
      end

      private

      def dispatch(arguments)
        name, *rest = overview.order(arguments)
        refuse("missing command", "one of #{COMMANDS.keys.join(", ")}") unless name
        command = COMMANDS.fetch(name) { refuse("unknown command", name) }
        operands = operands_of(name, command, rest, options = {})
        ENV["OPENCL_DEVICE"] = options.delete(:device) if options.key?(:device)
        command.new.run(*operands, **options)
      end

      # Parses a subcommand's arguments: returns its operands, and fills `options`. If its last operand is a list, as in
      # `[ARGUMENTS...]`, everything after the first operand is passed on unparsed.
      def operands_of(name, command, arguments, options)
        is_variadic = command::OPERANDS.last&.end_with?("...]")
        parser = parser(name, command)
        operands = is_variadic ? parser.order(arguments, into: options) : parser.parse(arguments, into: options)
        fits = is_variadic ? operands.any? : operands.size == command::OPERANDS.size
        fits ? operands : refuse("usage", usage(name, command))
      end

      def overview
        commands = COMMANDS.map { |name, command| "    #{name.ljust(10)}#{command::SUMMARY}" }
        new_parser("Usage: opencl-rust COMMAND [options]", "", *commands, "", "Each command has its own --help.")
      end

      def parser(name, command)
        new_parser("Usage: #{usage(name, command)}", "", command::SUMMARY, "").tap do |parser|
          command::OPTIONS.each { |option| parser.on(*option) }
        end
      end

      def new_parser(*lines) = OptionParser.new(lines.join("\n")).tap { |parser| parser.version = GEM_VERSION }
      def usage(name, command) = ["opencl-rust", name, *command::OPERANDS, *options_word(command)].join(" ")
      def options_word(command) = ("[options]" if command::OPTIONS.any?)
      def refuse(reason, detail) = raise(OptionParser::ParseError.new(detail).tap { |error| error.reason = reason })

      def complain(message, status)
        $stderr.write("opencl-rust: ", message, "\n")
        status
      end
    end
  end
  private_constant :CLI
end
