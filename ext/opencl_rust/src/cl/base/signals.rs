//! Preserves the process's signal handlers, which drivers built on LLVM replace when they start or compile.

/// Runs `work`, then puts back each handler that it replaced.
///
/// SIGFPE is not restored: the driver's handler is what lets a CPU kernel survive an integer division by zero.
#[cfg(unix)]
pub fn preserved<T>(work: impl FnOnce() -> T) -> T {
    let signals = (1..32).filter(|signal| *signal != libc::SIGFPE);
    let before: Vec<_> = signals.map(|signal| (signal, unix::action(signal))).collect();
    let result = work();
    for (signal, old) in before {
        let handler = unix::action(signal).sa_sigaction;
        if handler != old.sa_sigaction && unix::is_foreign(handler) {
            // SAFETY: `old` is what the kernel reported for this signal a moment ago.
            unsafe { libc::sigaction(signal, &old, std::ptr::null_mut()) };
        }
    }
    result
}

#[cfg(not(unix))]
pub fn preserved<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// The address of a function in the Ruby interpreter: see [`trust`].
static INTERPRETER: std::sync::OnceLock<usize> = std::sync::OnceLock::new();

/// Registers the interpreter by the address of any of its functions. Handlers that lie in the interpreter are never
/// reverted, since another Ruby thread may call `trap` during a build.
pub fn trust(function: usize) {
    INTERPRETER.get_or_init(|| function);
}

#[cfg(unix)]
mod unix {
    pub fn action(signal: i32) -> libc::sigaction {
        // SAFETY: all zeros is a valid sigaction, and a null new action only reads the present one.
        unsafe {
            let mut action = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action);
            action
        }
    }

    /// Whether `handler` is a function outside the interpreter.
    pub fn is_foreign(handler: usize) -> bool {
        ![libc::SIG_DFL, libc::SIG_IGN].contains(&handler)
            && super::INTERPRETER
                .get()
                .is_none_or(|interpreter| library_base(*interpreter) != library_base(handler))
    }

    /// The base address of the executable or shared library that contains `address`.
    fn library_base(address: usize) -> usize {
        // SAFETY: dladdr only looks the address up, and all zeros is a valid Dl_info.
        unsafe {
            let mut found: libc::Dl_info = std::mem::zeroed();
            libc::dladdr(address as _, &mut found);
            found.dli_fbase as usize
        }
    }
}
