name: OpenCL driver
description: Installs an OpenCL loader and a driver for the CPU, since hosted runners have no GPU.

runs:
  using: composite
  steps:
    - if: runner.os == 'Linux'
      shell: bash
      run: sudo apt-get update && sudo apt-get install -y ocl-icd-libopencl1 pocl-opencl-icd libclblast1
    - if: runner.os == 'macOS'
      shell: bash
      run: |
        brew install pocl opencl-icd-loader
        echo "LIBOPENCL_SO=$(brew --prefix opencl-icd-loader)/lib/libOpenCL.dylib" >> "$GITHUB_ENV"
        echo "OCL_ICD_VENDORS=$(brew --prefix)/etc/OpenCL/vendors" >> "$GITHUB_ENV"
    - if: runner.os == 'Windows'
      shell: pwsh
      run: |
        $prefix = "$env:RUNNER_TEMP\opencl"
        & "$env:CONDA\Scripts\conda.exe" create -y -p $prefix --override-channels -c conda-forge intel-opencl-rt
        $driver = Get-ChildItem $prefix -Recurse -Filter intelocl64.dll | Select-Object -First 1
        New-Item -Force HKLM:\SOFTWARE\Khronos\OpenCL\Vendors |
          New-ItemProperty -Name $driver.FullName -PropertyType DWord -Value 0
        "$prefix\Library\bin", $driver.DirectoryName | Add-Content $env:GITHUB_PATH
