# frozen_string_literal: true

%w[advice array_check child device_nodes icd_files].each { |name| require_relative "doctor/#{name}" }

module OpenCL
  module CLI
    # `opencl-rust doctor`: checks the OpenCL library, the drivers and each device. Every OpenCL call is made in a child
    # process, so that no driver can crash or hang the doctor itself.
    class Doctor
      SUMMARY = "Check the library, the drivers and each device, and say how to mend what is wrong"
      OPERANDS = [].freeze
      OPTIONS = [["--timeout SECONDS", /\A[1-9]\d*\z/, "When a driver counts as hung (default 60)"],
                 ["--arrays", "Instead, check each family of array kernels on one device against plain Ruby"],
                 Devices::CHOICE].freeze

      def initialize
        @working = @problems = 0
      end

      def run(timeout: 60, arrays: false)
        @child = Child.new(timeout.to_i)
        puts "opencl_rust #{GEM_VERSION} on Ruby #{RUBY_VERSION} (#{RUBY_PLATFORM})"
        return ArrayCheck.new(@child).run if arrays

        check_drivers if check_library
        check_device_nodes(DeviceNodes.all)
        puts "", "Working devices: #{@working}. Problems: #{@problems}."
        @working.positive?
      end

      private

      def check_library
        puts "", "OpenCL library"
        answer = @child.ask(:library)
        return problem("opening it #{answer.complaint.sub(/\. Install .*/m, "")}", :no_library) if answer.complaint

        passed_over = ([ENV.fetch("LIBOPENCL_SO", "").b] - ["", answer.value.b]).first
        problem("LIBOPENCL_SO names #{passed_over}, which cannot be opened", :bad_setting) if passed_over
        fine "#{answer.value} opens"
      end

      def check_drivers
        return check_driver("The library's own drivers", {}) unless registered_by_files?

        files = ICDFiles.all
        files.each { |file| check_icd_file(file) }
        return if files.any?

        puts "", "Drivers"
        problem("there is no .icd file in #{ICDFiles.place}", :no_icd_file)
      end

      # Whether the OpenCL library is an ICD loader that finds drivers only through `.icd` files.
      def registered_by_files?
        RUBY_PLATFORM.match?(/linux|bsd/) && ICDFiles.only { |env| @child.ask(:platforms, env:).value == [] }
      end

      def check_icd_file(file)
        heading = "Driver #{file.path}"
        fault, advice = file.fault(@child)
        return ICDFiles.only(file) { |env| check_driver(heading, env) } unless fault

        puts "", heading
        problem(fault, advice)
      end

      def check_driver(heading, env)
        puts "", heading
        answer = @child.ask(:platforms, env:)
        return problem("the driver #{answer.complaint}", answer.fatal ? :fatal_driver : :no_device) if answer.complaint
        return problem("the driver offers no platform", :no_device) if answer.value.empty?

        answer.value.each { |platform| check_platform(platform, env) }
      end

      def check_platform(platform, env)
        name, devices, error = platform.values_at(:name, :devices, :error)
        return problem(["#{name} has no device", *error].join(": "), :no_device) if devices.empty?

        fine "#{name} (#{platform[:version]})"
        devices.each do |device|
          complaint = @child.ask(:kernel, device[:id], env:).complaint
          next problem("a small kernel on #{device[:name]} #{complaint}", advice_for(name)) if complaint

          @working += 1
          fine "#{device[:name]} (#{device[:type]}) ran a kernel"
        end
      end

      # The kind of advice for a device of this platform that has failed to run a kernel.
      def advice_for(platform_name)
        has_linker = ENV.fetch("PATH", "").split(File::PATH_SEPARATOR).any? do |folder|
          %w[ld ld.exe].any? { File.executable?(File.join(folder, _1)) }
        end
        platform_name.start_with?("Portable Computing Language") && !has_linker ? :no_linker : :bad_device
      end

      def check_device_nodes(nodes)
        puts "", "Device nodes"
        fine "none: this system shows no GPU" if nodes.empty?
        nodes.each { |node| node.usable? ? fine(node.path) : problem(node.fault, :closed_node, group: node.group) }
      end

      def fine(text)
        puts "  ok       #{text}"
        true
      end

      def problem(text, advice, **details)
        @problems += 1
        puts "  PROBLEM  #{text}"
        Advice.lines(advice, **details).each { |line| puts "           #{line}" }
        false
      end
    end
  end
end
