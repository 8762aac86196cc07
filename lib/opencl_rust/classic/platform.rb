# frozen_string_literal: true

# Finding platforms, and making contexts.
module OpenCL
  class << self
    extend Options::Operations

    operation :create_context, %i[devices], :properties, :user_data
    operation :create_context_from_type, %i[type], :properties, :user_data

    def get_platforms = (@platforms ||= _platforms).dup # rubocop:disable Naming/AccessorMethodName
  end

  begin
    self.staging = ENV["OPENCL_STAGING"].downcase unless ENV.fetch("OPENCL_STAGING", "").empty?
  rescue ArgumentError => e
    warn "opencl_rust ignores OPENCL_STAGING: #{e.message}"
  end

  # One vendor's driver.
  class Platform
    operation :create_context_from_type, %i[type], :properties, :user_data

    def version_number = version[/\d+\.\d+/].to_f

    private

    def _summary = name

    def _create_context_from_type(type, properties, user_data, &)
      OpenCL.create_context_from_type(type, { properties: [Context::PLATFORM, self, *properties], user_data: }, &)
    end
  end
end
