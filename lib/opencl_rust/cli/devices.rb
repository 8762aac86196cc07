# frozen_string_literal: true

require "json"

module OpenCL
  module CLI
    # `opencl-rust devices`: lists the platforms and their devices.
    class Devices
      SUMMARY = "List the platforms and their devices"
      OPERANDS = [].freeze
      OPTIONS = [["--json", "Print JSON, with more about each device"]].freeze

      # The `--device` option of the subcommands that use a single device.
      CHOICE = ["--device CHOICE", "gpu, cpu, an ID from `devices`, or part of a name; as OPENCL_DEVICE"].freeze

      COLUMNS = {
        "ID" => ->(device) { device[:id] },
        "Device" => ->(device) { device[:name] },
        "Type" => ->(device) { device[:type] },
        "OpenCL" => ->(device) { device[:version]&.slice(/\d+\.\d+/) },
        "Units" => ->(device) { device[:max_compute_units] },
        "Memory" => ->(device) { device[:global_mem_size]&.then { Table.bytes(_1) } },
        "Driver" => ->(device) { device[:driver_version] }
      }.freeze

      def run(json: false)
        platforms = Inventory.take
        puts json ? JSON.pretty_generate(platforms) : platforms.map { |platform| section(platform) }.join("\n\n")
        true
      end

      private

      def section(platform)
        rows = platform[:devices].map { |device| COLUMNS.values.map { |cell| cell.call(device) } }
        body = Table.lines([COLUMNS.keys, *rows])
        body = ["#{platform.fetch(:error, "No device")}. `opencl-rust doctor` looks for the cause."] if rows.empty?
        ["#{platform[:name]} (#{platform[:version]})", *body].join("\n  ")
      end
    end
  end
end
