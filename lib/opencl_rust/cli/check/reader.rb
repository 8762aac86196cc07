# frozen_string_literal: true

module OpenCL
  module CLI
    class Check
      # Reads Oclgrind's reports, which are interleaved with the lines that CheckJournal writes. A report is a headline
      # followed by indented lines.
      class Reader
        END_MARK = "opencl-rust end\n"

        def initialize(stream)
          @stream = stream
          @sources = {}
          @launches = {}
          @seen = {}
        end

        def each_new_finding
          each_report do |report|
            finding = Finding.new(report)
            launch = @launches[finding.kernel]
            identity = [finding.identity, launch&.fetch(:number)]
            next if @seen.key?(identity)

            @seen[identity] = true
            yield finding.traced(@sources[launch&.fetch(:number)], launch&.fetch(:launched_at))
          end
        end

        private

        def each_report
          report = nil
          @stream.each_line do |line|
            next report&.concat(line) if line.start_with?("\t")

            yield report if report
            report = nil
            break if line == END_MARK

            line.start_with?(CheckJournal::MARK) ? note(line) : report = (line unless line.strip.empty?)
          end
        end

        def note(line)
          # The bytes can be trusted: they come from this command's child process, through a pipe in a private folder.
          launch = Marshal.load(line.delete_prefix(CheckJournal::MARK).unpack1("m")) # rubocop:disable Security/MarshalLoad
          @sources[launch[:number]] = SourceLines.new(launch) if launch.key?(:source)
          @launches[launch[:kernel]] = launch
        end
      end
    end
  end
end
