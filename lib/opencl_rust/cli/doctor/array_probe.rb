# frozen_string_literal: true

require_relative "families"
require_relative "../table"

module OpenCL
  module CLI
    # The questions of `doctor --arrays`, which probe.rb answers.
    module ArrayProbe
      # A right answer that is a Float or a Complex allows this share of the largest. Any other must be met exactly.
      TOLERANCE = 1e-5

      def array_device
        device = OpenCL.compute.device
        ["#{device.name.strip}, driver #{device.driver_version}, on #{device.platform.name}",
         "#{device.version.strip}; #{device.max_work_group_size} work-items; " \
         "#{Table.bytes(device.local_mem_size)} of local memory",
         "Floats: #{device.single_fp_config.names.join(" ")}"].join("\n").scrub
      end

      # How many calls were right. It raises at the first that is not.
      def family(name)
        rows = Doctor::Families.new(OpenCL.compute).public_send(name)
        rows.each { |text, call, right| compare(text, Array(call.call).flatten, Array(right).flatten) }.size
      end

      private

      def compare(text, found, right)
        raise "#{text} gives #{found.size} elements, not #{right.size}" if found.size != right.size

        slack = right.first.is_a?(::Float) || right.first.is_a?(Complex) ? right.map(&:abs).max * TOLERANCE : 0
        index = right.each_index.find { !near?(found[_1], right[_1], slack) }
        raise "#{text} gives #{found[index]} at #{index}, not #{right[index]}" if index
      end

      def near?(found, right, slack) = (found - right).abs <= slack
    end
  end
end
