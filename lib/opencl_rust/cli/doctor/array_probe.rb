# frozen_string_literal: true

require_relative "families"
require_relative "../table"

module OpenCL
  module CLI
    # The questions of `doctor --arrays`, which probe.rb answers.
    module ArrayProbe
      # Where the expected values are Floats or Complex numbers, an error of this fraction of the largest is allowed.
      # All other values must match exactly.
      TOLERANCE = 1e-5

      def array_device
        device = OpenCL.compute.device
        ["#{device.name.strip}, driver #{device.driver_version}, on #{device.platform.name}",
         "#{device.version.strip}; #{device.max_work_group_size} work-items; " \
         "#{Table.bytes(device.local_mem_size)} of local memory",
         "Floats: #{device.single_fp_config.names.join(" ")}"].join("\n").scrub
      end

      # Runs the checks of one family, and returns how many there were. Raises at the first wrong result.
      def family(name)
        rows = Doctor::Families.new(OpenCL.compute).public_send(name)
        rows.each { |text, call, expected| compare(text, Array(call.call).flatten, Array(expected).flatten) }.size
      end

      private

      def compare(text, found, expected)
        raise "#{text} gives #{found.size} elements, not #{expected.size}" if found.size != expected.size

        is_inexact = expected.first.is_a?(::Float) || expected.first.is_a?(Complex)
        tolerance = is_inexact ? expected.map(&:abs).max * TOLERANCE : 0
        index = expected.each_index.find { !near?(found[_1], expected[_1], tolerance) }
        raise "#{text} gives #{found[index]} at #{index}, not #{expected[index]}" if index
      end

      def near?(found, expected, tolerance) = (found - expected).abs <= tolerance
    end
  end
end
