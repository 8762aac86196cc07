# frozen_string_literal: true

require_relative "families"

module OpenCL
  module CLI
    class Doctor
      # `opencl-rust doctor --arrays`. Each family of kernels runs in a separate child process, so that a family that
      # crashes or hangs can be named.
      class ArrayCheck
        def initialize(child)
          @child = child
        end

        def run
          device = @child.ask(:array_device)
          puts "", device.value || "Choosing a device #{device.complaint}", ""
          return false if device.complaint

          wrong = Families::NAMES.reject { |family| check(family) }
          puts "", wrong.empty? ? "Every family is right." : "Wrong: #{wrong.join(", ")}. Please report the above."
          wrong.empty?
        end

        private

        def check(family)
          answer = @child.ask(:family, family)
          verdict = answer.complaint ? "PROBLEM" : "ok"
          detail = answer.complaint || (answer.value.zero? ? "is not for this device" : "")
          puts "  #{verdict.ljust(9)}#{family} #{detail}".rstrip
          !answer.complaint
        end
      end
    end
  end
end
