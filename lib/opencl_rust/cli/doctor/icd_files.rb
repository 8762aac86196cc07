# frozen_string_literal: true

require "tmpdir"

module OpenCL
  module CLI
    class Doctor
      # The `.icd` files through which the ICD loader finds drivers. Each holds the name of one driver's library.
      module ICDFiles
        FOLDER = "/etc/OpenCL/vendors"

        # One registered driver. `name` is set only where OCL_ICD_VENDORS names the library itself, and there is no file
        # to read.
        Entry = ::Struct.new(:path, :name) do
          def library = name || File.read(path, encoding: Encoding::UTF_8).scrub.delete_suffix("\n")

          # Why the driver's library cannot be opened, and the kind of advice for that. Returns nil if it opens.
          def fault(child)
            return ["the file is empty", :dead_end] if library.strip.empty?
            return ["there are spaces or line ends in #{library.inspect}", :stray_space] if library != library.strip

            answer = child.ask(:opens, library)
            return ["the driver #{answer.complaint}", :fatal_driver] if answer.fatal

            ["it names #{library}, and opening that #{answer.complaint}", :dead_end] if answer.complaint
          rescue SystemCallError, ArgumentError => e
            ["the file cannot be read: #{e.message}", :unreadable_file]
          end
        end

        class << self
          # Where the loader looks for `.icd` files, for a message.
          def place = setting("OCL_ICD_VENDORS")&.then { "#{_1} (from OCL_ICD_VENDORS)" } || folder

          # An Entry for each registered driver. OCL_ICD_VENDORS may name a folder, one file or a library.
          def all
            chosen = setting("OCL_ICD_VENDORS") || folder
            return [Entry.new(locate(chosen))] if chosen.end_with?(".icd")
            return [Entry.new(chosen, chosen)] if chosen.match?(/\.so[.\d]*\z/)

            Dir.glob("*.icd", base: chosen).map { |name| Entry.new(File.join(chosen, name)) }
          end

          # Yields the environment variables with which the loader sees only `entry`, or no driver at all.
          def only(entry = nil)
            Dir.mktmpdir do |vendors|
              File.write(File.join(vendors, "only.icd"), "#{entry.library}\n") if entry
              yield "OCL_ICD_VENDORS" => "#{vendors}/"
            end
          end

          private

          def folder = setting("OPENCL_VENDOR_PATH") || FOLDER
          def locate(name) = File.join(folder, name).then { |path| File.file?(path) ? path : name }
          def setting(name) = ENV.fetch(name, "").then { |value| value unless value.empty? }
        end
      end
    end
  end
end
