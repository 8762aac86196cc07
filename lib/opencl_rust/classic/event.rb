# frozen_string_literal: true

module OpenCL
  # The progress of one command, or a user event, which the host sets.
  class Event
    operation :set_event_callback, %i[status], :user_data

    def platform = context.platform

    # How long the command ran, in seconds. It waits for the command, whose queue must be profiling.
    def duration
      wait unless command_type == CommandType::USER
      (profiling_command_end - profiling_command_start) / 1e9
    end

    private

    def _summary = "#{command_type} (#{command_execution_status})"
  end
end
