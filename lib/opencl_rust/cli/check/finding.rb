# frozen_string_literal: true

module OpenCL
  module CLI
    class Check
      # One of Oclgrind's reports, reworded in terms of the user's source.
      class Finding
        # In an address of Oclgrind's, this many low bits are the offset, and the bits above are the buffer's number.
        OFFSET_BITS = 48
        ACCESS = /\AInvalid (read|write) of size (\d+) at (\w+) memory address 0x(\h+)/

        attr_reader :kernel

        def initialize(report)
          @report = report
          @headline = report[/.*/]
          @kernel = report[/^\tKernel: +(.*)/, 1]
          @positions = report.scan(/^\tAt line (\d+) \(column (\d+)\)/).map { _1.map(&:to_i) }
        end

        # A key that is equal for all reports of the same mistake.
        def identity = [kind, kernel, @positions.map(&:first).sort.uniq]

        # Adds the SourceLines of the kernel and the Ruby line that launched it, either of which may be nil. Returns
        # self.
        def traced(source, launched_at)
          @source = source
          @launched_at = launched_at
          self
        end

        def to_s
          places = @positions.uniq(&:first).flat_map { @source ? @source.describe(*_1) : "at line #{_1.first}" }
          lines = ["#{kind}#{" in kernel #{kernel}" if kernel}: #{cause}", *places]
          lines << "launched at #{@launched_at}" if @launched_at
          lines.map(&:b).join("\n  ")
        end

        private

        def kind
          case @headline
          when ACCESS, /exceeds static array size/ then "Overrun"
          when /data race/ then "Race"
          else "Fault"
          end
        end

        def cause
          items = @report.scan(/ntity: +Global\((.*?)\)/).map { |(ids)| "(#{ids.gsub(",", ", ")})" }
          case @headline
          when ACCESS then "work-item #{items.first} #{access(*Regexp.last_match.captures)}"
          when /\A(\S+) data race at (\w+)/ then race(items, *Regexp.last_match.captures)
          else [@headline, *@report[/^\t(Only .*)/, 1]].join(": ")
          end
        end

        # Describes an access out of bounds. The offset is read as signed, since the access may lie before the array.
        def access(verb, size, space, address)
          half = 2**(OFFSET_BITS - 1)
          offset = ((address.hex + half) % (2 * half)) - half
          "#{verb}s #{size} byte#{"s" unless size == "1"} outside its #{space} array, at byte #{offset}"
        end

        def race(items, accesses, space)
          actions = accesses == "Write-write" ? "both write" : "read and write"
          racers = items.size == 2 ? "work-items #{items.join(" and ")}" : "two work-items"
          "#{racers} #{actions} the same #{space} memory"
        end
      end
    end
  end
end
