//! Flags for the bugs and peculiarities of particular drivers. All other code tests these flags, never a driver's name.

/// Declares the flags, each with the drivers that have it.
macro_rules! quirks {
    ($($(#[$meaning:meta])+ $flag:ident: $($driver:ident)|+,)+) => {
        #[derive(Clone, Copy)]
        pub struct Quirks {
            $($(#[$meaning])+ pub $flag: bool,)+
        }

        impl Quirks {
            /// Looks up the flags by `CL_PLATFORM_NAME` and `CL_PLATFORM_VERSION`.
            pub fn of_platform(name: &str, version: &str) -> Self {
                Self { $($flag: $($driver.covers(name, version))||+,)+ }
            }
        }
    };
}

/// Some or all releases of one driver.
struct Driver {
    /// The prefix of the driver's platform name.
    name: &'static str,
    /// The last major version of the driver that is included.
    last_major: u32,
}

const fn driver(name: &'static str) -> Driver {
    Driver { name, last_major: u32::MAX }
}

const INTEL: Driver = driver("Intel");
const NVIDIA: Driver = driver("NVIDIA");
const OCLGRIND: Driver = driver("Oclgrind");
const POCL: Driver = driver("Portable Computing Language");
const POCL_UP_TO_3: Driver = Driver { last_major: 3, ..POCL };
const POCL_UP_TO_6: Driver = Driver { last_major: 6, ..POCL };
const RUSTICL: Driver = driver("rusticl");

impl Driver {
    /// Whether a platform is one of these releases. `version` reads like `OpenCL 3.0 PoCL 7.1 Linux`, where the fourth
    /// word is the driver's version. A version that cannot be parsed counts as the newest.
    fn covers(&self, name: &str, version: &str) -> bool {
        let major =
            version.split_whitespace().nth(3).and_then(|own| own.split('.').next()?.parse().ok());
        name.starts_with(self.name) && major.unwrap_or(u32::MAX) <= self.last_major
    }
}

quirks! {
    /// The driver runs commands inside `clFlush`, on the caller's thread, and cannot be called by two threads at once.
    is_simulator: OCLGRIND,
    /// Once a command has failed, every later call in the same context fails too.
    fails_its_context: NVIDIA,
    /// On a CPU, a command that cannot run is rejected by its enqueue call. Later PoCL versions link a kernel only when
    /// it is about to run, and Rusticl does all its work then, so both may fail a command that they have accepted.
    refuses_at_once_on_cpus: INTEL | OCLGRIND | POCL_UP_TO_3,
    /// Each build of a program discards the executables of the previous build. The driver still reports success for
    /// every device, and a launch on a device that the last build omitted kills the process.
    keeps_only_last_build: POCL,
    /// `clLinkProgram` matches its devices with each input's devices by position, not by identity, and kills the
    /// process where they differ.
    links_devices_by_position: POCL,
    /// The driver spaces the images of a 1D array by the row pitch, and ignores the slice pitch.
    spaces_1d_arrays_by_rows: INTEL | POCL,
    /// A blocking transfer returns once its bytes have moved, and its event completes a little later.
    completes_events_late: INTEL,
    /// A kernel that writes an `image1d_buffer_t` kills the process.
    crashes_writing_buffer_images: POCL_UP_TO_6,
    /// On a GPU, work starts with no flush.
    starts_at_once_on_gpus: NVIDIA,
    /// A launch costs the host 5 to 15 µs, which is more than everything else in one iteration of an array loop.
    launches_slowly: NVIDIA,
    /// On a CPU, work starts with no flush.
    starts_at_once_on_cpus: INTEL | POCL,
    /// The driver runs none of the commands of a flush until all of them can run.
    holds_back_whole_flushes: RUSTICL,
    /// OpenGL sharing works only in a context that was created with an OpenGL context.
    shares_only_with_gl_contexts: NVIDIA,
    /// Kernels accept a `USE_HOST_PTR` address of any alignment.
    takes_any_host_address: INTEL | OCLGRIND | RUSTICL,
    /// On a CPU, kernels work directly in `USE_HOST_PTR` memory, with no copy.
    computes_in_host_memory: INTEL | POCL,
    /// A kernel's machine code is generated at its first launch, which takes as long as the build.
    generates_code_at_launch: POCL,
    /// The driver does not check the local memory that a kernel declares against the device's limit.
    overruns_local_memory: POCL,
    /// A kernel parameter that has been given an SVM pointer never accepts a buffer again.
    svm_args_are_sticky: NVIDIA,
    /// The driver treats a typedef of `sampler_t` as a plain value, and crashes or reads wrong pixels.
    mistakes_sampler_typedefs: OCLGRIND | POCL,
    /// The driver adds a prefix to the name of a kernel that is named like a built-in function.
    renames_kernels: POCL,
    /// An unclosed quote in the build options kills the process.
    crashes_on_open_quotes: RUSTICL,
    /// The driver's program cache ignores changes to included headers.
    caches_stale_headers: RUSTICL,
    /// With `-cl-kernel-arg-info` and a kernel without parameters, the compiler emits PTX that `ptxas` rejects.
    arg_info_breaks_ptxas: NVIDIA,
    /// Argument info survives a link only when the link options are NULL or ask for it.
    loses_arg_info_in_links: POCL,
    /// On a CPU, the driver silently ends a work-item's loops after 65,535 iterations. It also reports a work-group
    /// size of 32 and twice a kernel's real local memory, but runs whatever the device allows.
    cuts_loops_on_cpus: RUSTICL,
    /// The driver compiles a kernel to fit its required work-group size, but never reports a size above 256.
    understates_work_groups: NVIDIA,
    /// Devices report a compute capability, accept inline PTX, and have 128 ALUs in each compute unit.
    has_ptx: NVIDIA,
    /// The driver obeys `-cl-fp32-correctly-rounded-divide-sqrt` even on devices that do not advertise it.
    refines_division_unasked: INTEL,
}

impl Quirks {
    /// Whether the driver reports a command's failure even if the command has no event.
    pub fn reports_failures(self, is_cpu: bool) -> bool {
        self.fails_its_context || (is_cpu && self.refuses_at_once_on_cpus)
    }

    /// Whether enqueued work starts without a flush.
    pub fn starts_at_once(self, is_cpu: bool) -> bool {
        if is_cpu { self.starts_at_once_on_cpus } else { self.starts_at_once_on_gpus }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trusts_only_the_releases_of_pocl_that_are_known_to_refuse_at_once() {
        let is_trusted = |version| Quirks::of_platform(POCL.name, version).reports_failures(true);
        assert!(is_trusted("OpenCL 3.0 PoCL 3.1+debian  Linux, None+Asserts"));
        assert!(is_trusted("OpenCL 2.0 pocl 1.8  Linux"));
        assert!(!is_trusted("OpenCL 3.0 PoCL 7.1  Linux, Release"));
        assert!(!is_trusted("OpenCL 3.0 PoCL 10.0"));
        assert!(!is_trusted("OpenCL 3.0"));
    }
}
