//! What each driver does in a way of its own. No other code asks which driver it has.

/// Declares the flags, each with the drivers that have it.
macro_rules! quirks {
    ($($(#[$meaning:meta])+ $flag:ident: $($driver:ident)|+,)+) => {
        #[derive(Clone, Copy)]
        pub struct Quirks {
            $($(#[$meaning])+ pub $flag: bool,)+
        }

        impl Quirks {
            /// From the platform's name and version, as it gives them.
            pub fn of_platform(name: &str, version: &str) -> Self {
                Self { $($flag: $($driver.covers(name, version))||+,)+ }
            }
        }
    };
}

/// Some or all releases of one driver.
struct Driver {
    /// How its platform's name begins.
    name: &'static str,
    /// The last major version that is meant.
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
    /// `version` reads like `OpenCL 3.0 PoCL 7.1 Linux`. One that cannot be read counts as the newest.
    fn covers(&self, name: &str, version: &str) -> bool {
        let major =
            version.split_whitespace().nth(3).and_then(|own| own.split('.').next()?.parse().ok());
        name.starts_with(self.name) && major.unwrap_or(u32::MAX) <= self.last_major
    }
}

quirks! {
    /// It runs commands inside a flush, on the caller's thread, and cannot be called by two threads at once.
    is_simulator: OCLGRIND,
    /// Once a command has failed, so does every later call of its context.
    fails_its_context: NVIDIA,
    /// On a CPU it refuses at once what it cannot run. A later PoCL links a kernel only when its turn comes, and
    /// Rusticl does all its work then, so both may fail a command that they have accepted.
    refuses_at_once_on_cpus: INTEL | OCLGRIND | POCL_UP_TO_3,
    /// Each build of a program drops the executables of the last. It reports success for every device all the same,
    /// and a launch on one that was left out ends the process.
    keeps_only_last_build: POCL,
    /// A link takes each input's code for its first device, its second and so on, whichever devices those are. It
    /// ends the process where they differ.
    links_devices_by_place: POCL,
    /// It takes the images of a 1D array to be a row pitch apart, and ignores the slice pitch.
    spaces_1d_arrays_by_rows: POCL,
    /// A kernel that writes an `image1d_buffer_t` ends the process.
    crashes_writing_buffer_images: POCL_UP_TO_6,
    /// On a GPU, work starts with no flush.
    starts_at_once_on_gpus: NVIDIA,
    /// A launch takes the host 5 to 15 µs, which is more than all else that a step of a loop does.
    launches_slowly: NVIDIA,
    /// On a CPU, work starts with no flush.
    starts_at_once_on_cpus: INTEL | POCL,
    /// It runs no command of a flush until all of them can run.
    holds_back_whole_flushes: RUSTICL,
    /// It shares with OpenGL only in a context that was made with an OpenGL one.
    shares_only_with_gl_contexts: NVIDIA,
    /// Its kernels cope with a `USE_HOST_PTR` address of any alignment.
    takes_any_host_address: INTEL | OCLGRIND | RUSTICL,
    /// On a CPU its kernels work in the very memory that `USE_HOST_PTR` gives it.
    computes_in_host_memory: INTEL | POCL,
    /// It makes a kernel's machine code only when that is first launched, which takes as long as the build.
    generates_code_at_launch: POCL,
    /// It does not check the local memory that a kernel declares against the device's.
    overruns_local_memory: POCL,
    /// A parameter that has had an SVM pointer never takes a buffer again.
    svm_spoils_kernels: NVIDIA,
    /// It takes a typedef of `sampler_t` for a plain value, and crashes or reads wrong pixels.
    mistakes_sampler_typedefs: OCLGRIND | POCL,
    /// It puts a prefix before a kernel that is named like a built-in function.
    renames_kernels: POCL,
    /// A quote that is not closed in the options ends the process.
    crashes_on_open_quotes: RUSTICL,
    /// Its cache of programs disregards their headers.
    caches_stale_headers: RUSTICL,
    /// Asked for argument info on a kernel with no parameters, its compiler writes what its own assembler refuses.
    chokes_on_arg_info: NVIDIA,
    /// It keeps argument info through a link only when the options are NULL or ask for it.
    loses_arg_info_in_links: POCL,
    /// On a CPU it silently ends a work-item's loops after 65,535 rounds. It also reports work-groups of 32 and twice
    /// a kernel's local memory, but runs what the device allows.
    cuts_loops_on_cpus: RUSTICL,
    /// It makes a kernel fit the work-group size that it states, but never reports more than 256.
    understates_work_groups: NVIDIA,
    /// It tells a compute capability, takes inline PTX, and its compute units have 128 lanes.
    has_ptx: NVIDIA,
    /// It obeys `-cl-fp32-correctly-rounded-divide-sqrt` on devices that do not offer it.
    refines_division_unasked: INTEL,
}

impl Quirks {
    /// Whether a command that has no event cannot fail unseen.
    pub fn reports_failures(self, is_cpu: bool) -> bool {
        self.fails_its_context || (is_cpu && self.refuses_at_once_on_cpus)
    }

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
