# frozen_string_literal: true

module OpenCL
  module CLI
    class Doctor
      # How to mend each kind of problem.
      module Advice
        TEXTS = {
          no_library: <<~TEXT,
            Install the OpenCL loader, or set LIBOPENCL_SO to its path.
            Debian and Ubuntu: apt install ocl-icd-libopencl1. Fedora: dnf install ocl-icd.
            On Windows it comes with the GPU's driver.
          TEXT
          bad_setting: "Correct LIBOPENCL_SO, or unset it.",
          no_icd_file: <<~TEXT,
            Each driver registers itself with such a file. Install one (the names are Debian's):
              any CPU: apt install pocl-opencl-icd    NVIDIA: nvidia-opencl-icd
              Intel GPU: intel-opencl-icd             AMD: mesa-opencl-icd, or ROCm
            In a container that has been given an NVIDIA GPU, only the file is missing:
              mkdir -p /etc/OpenCL/vendors && echo libnvidia-opencl.so.1 > /etc/OpenCL/vendors/nvidia.icd
          TEXT
          unreadable_file: "Make it a file that all can read (chmod a+r), or remove it.",
          stray_space: "The loader takes them as part of the name. Write the name alone, with a Unix line ending.",
          dead_end: <<~TEXT,
            Reinstall the driver, or write its library's path in the .icd file.
            If the driver has been uninstalled, remove the file.
          TEXT
          no_device: <<~TEXT,
            The driver is installed, and finds no hardware that it can use. If this machine has none of its kind,
            that is harmless. Otherwise check that the GPU's kernel module is loaded and matches the driver, that its
            device nodes (below) are open to you, and that a container has been given the GPU.
            Mesa's Rusticl shows only the devices that RUSTICL_ENABLE names, such as radeonsi or iris.
          TEXT
          fatal_driver: <<~TEXT,
            The loader starts every driver, so this one stops every OpenCL program, whichever device it wants.
            Update or reinstall it, or remove its .icd file. To pass over it without root, copy the other
            .icd files into a folder and set OCL_ICD_VENDORS to that folder.
          TEXT
          bad_device: <<~TEXT,
            Update or reinstall the driver, and check that the device is not held by another program.
            OPENCL_DEVICE makes OpenCL.compute choose another device.
          TEXT
          no_linker: <<~TEXT,
            PoCL links each kernel with the system's linker, and there is no `ld` on the PATH.
            Debian and Ubuntu: apt install binutils. Fedora: dnf install binutils. Alpine: apk add binutils.
          TEXT
          closed_node: "Join its group, and then log in again: sudo usermod -aG GROUP $USER"
        }.freeze

        def self.lines(kind, group: "GROUP") = TEXTS.fetch(kind).sub("GROUP") { group }.lines(chomp: true)
      end
    end
  end
end
