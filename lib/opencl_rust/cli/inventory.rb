# frozen_string_literal: true

module OpenCL
  module CLI
    # The platforms and devices as plain data, ready for JSON.
    module Inventory
      PLATFORM_FACTS = %i[name vendor version extensions].freeze
      DEVICE_FACTS = %i[name type vendor version driver_version opencl_c_version max_compute_units max_clock_frequency
                        global_mem_size max_mem_alloc_size local_mem_size max_work_group_size extensions].freeze

      class << self
        def take
          OpenCL.platforms.map.with_index do |platform, index|
            { **facts(platform, PLATFORM_FACTS), **devices(platform, index) }
          end
        end

        private

        # A platform that fails is reported, and does not hide the others.
        def devices(platform, platform_index)
          found = platform.devices.map { |device| facts(device, DEVICE_FACTS) }
          { devices: found.map.with_index { |device, index| { id: "#{platform_index}:#{index}", **device } } }
        rescue Error::DEVICE_NOT_FOUND
          { devices: [] }
        rescue Error => e
          { devices: [], error: e.message }
        end

        def facts(owner, queries) = queries.to_h { |query| [query, fact(owner, query)] }

        def fact(owner, query)
          plain(owner.public_send(query))
        rescue Error
          nil
        end

        def plain(value)
          case value
          when Array then value.map { |item| plain(item) }
          when Bitfield then (value.names - ["DEFAULT"]).join("|")
          when String then String.new(value.strip, encoding: Encoding::UTF_8).scrub
          else value
          end
        end
      end
    end
  end
end
