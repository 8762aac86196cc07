# frozen_string_literal: true

require "etc"

module OpenCL
  module CLI
    class Doctor
      # The files through which a driver reaches a GPU on Linux.
      module DeviceNodes
        PATTERN = "{dri/renderD*,kfd,nvidia[0-9]*,nvidiactl,nvidia-uvm,dxg}"

        Node = ::Struct.new(:path) do
          def usable? = File.readable?(path) && File.writable?(path)
          def fault = "you may not read and write #{path} (group #{group}, mode #{(stat.mode & 0o777).to_s(8)})"
          def stat = File.stat(path)

          def group
            Etc.getgrgid(stat.gid).name
          rescue ArgumentError
            stat.gid.to_s # A container may have no name for the host's group.
          end
        end

        def self.all(root = "/dev") = Dir.glob(PATTERN, base: root).map { |name| Node.new(File.join(root, name)) }
      end
    end
  end
end
