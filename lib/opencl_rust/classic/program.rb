# frozen_string_literal: true

module OpenCL
  # Device code. Each kernel is a method of its program, so a new public method here would hide a kernel of that name.
  class Program
    operation :build, [], :options, :device_list, :user_data
    operation :compile, [], :options, :device_list, :user_data, :input_headers
    operation :set_release_callback, [], :user_data

    def platform = context.platform
    def il = _il.then { |bytes| bytes unless bytes.empty? }

    private

    def _summary
      kernel_names.inspect
    rescue Error
      ""
    end
  end
end
