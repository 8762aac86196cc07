//! Keeps the process's signal handlers. Drivers built on LLVM replace them as they start or compile.

/// Runs `work`, then puts back each handler that it replaced.
///
/// SIGFPE stays the driver's: that handler is how a CPU kernel survives an integer division by zero.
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

static HOST: std::sync::OnceLock<usize> = std::sync::OnceLock::new();

/// Names, by the address of any of its functions, the program whose handlers are never undone:
/// another thread may call `trap` during a build.
pub fn trust(function: usize) {
    HOST.get_or_init(|| function);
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

    pub fn is_foreign(handler: usize) -> bool {
        ![libc::SIG_DFL, libc::SIG_IGN].contains(&handler)
            && super::HOST.get().is_none_or(|host| image(*host) != image(handler))
    }

    fn image(address: usize) -> usize {
        // SAFETY: dladdr only looks the address up, and all zeros is a valid Dl_info.
        unsafe {
            let mut found: libc::Dl_info = std::mem::zeroed();
            libc::dladdr(address as _, &mut found);
            found.dli_fbase as usize
        }
    }
}
