//! What each driver does in a way of its own. No other code asks which driver it has.

/// Declares the flags, each with the drivers that have it.
macro_rules! quirks {
    ($($(#[$meaning:meta])+ $flag:ident: $($driver:ident)|+,)+) => {
        #[derive(Clone, Copy)]
        pub struct Quirks {
            $($(#[$meaning])+ pub $flag: bool,)+
        }

        impl Quirks {
            pub fn of_platform(name: &str) -> Self {
                Self { $($flag: $(name.starts_with($driver))||+,)+ }
            }
        }
    };
}

// How each driver's platform name begins.
const INTEL: &str = "Intel";
const NVIDIA: &str = "NVIDIA";
const OCLGRIND: &str = "Oclgrind";
const POCL: &str = "Portable Computing Language";
const RUSTICL: &str = "rusticl";

quirks! {
    /// It runs commands inside a flush, on the caller's thread, and cannot be called by two threads at once.
    is_simulator: OCLGRIND,
    /// Once a command has failed, so does every later call of its context.
    fails_its_context: NVIDIA,
    /// On a CPU it refuses at once what it cannot run.
    refuses_at_once_on_cpus: INTEL | OCLGRIND | POCL | RUSTICL,
    /// On a GPU, work starts with no flush.
    starts_at_once_on_gpus: NVIDIA,
    /// On a CPU, work starts with no flush.
    starts_at_once_on_cpus: INTEL | POCL,
    /// It runs no command of a flush until all of them can run.
    holds_back_whole_flushes: RUSTICL,
    /// It shares with OpenGL only in a context that was made with an OpenGL one.
    shares_only_with_gl_contexts: NVIDIA,
    /// Its kernels cope with a `USE_HOST_PTR` address of any alignment.
    takes_any_host_address: INTEL | OCLGRIND | RUSTICL,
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
