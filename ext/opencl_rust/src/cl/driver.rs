//! The drivers that need special treatment. Each use says what the driver does wrong.

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Driver {
    Intel,
    Nvidia,
    /// A simulator. It runs commands inside a flush, on the caller's thread, and cannot be called by
    /// two threads at once.
    Oclgrind,
    Pocl,
    Rusticl,
    Other,
}

/// How each driver's platform name begins.
const PLATFORM_NAMES: [(&str, Driver); 5] = [
    ("Intel", Driver::Intel),
    ("NVIDIA", Driver::Nvidia),
    ("Oclgrind", Driver::Oclgrind),
    ("Portable Computing Language", Driver::Pocl),
    ("rusticl", Driver::Rusticl),
];

impl Driver {
    /// Whether a command cannot fail unseen if it has no event. NVIDIA then fails every later call of the context, and
    /// the CPU drivers refuse at once what they cannot run.
    pub fn reports_failures(self, is_cpu: bool) -> bool {
        self == Self::Nvidia || (is_cpu && self != Self::Other)
    }

    /// Whether enqueued work is known to start with no flush.
    pub fn starts_at_once(self, is_cpu: bool) -> bool {
        self == Self::Nvidia || (is_cpu && matches!(self, Self::Pocl | Self::Intel))
    }

    pub fn of_platform(name: &str) -> Self {
        let known = PLATFORM_NAMES.iter().find(|(start, _)| name.starts_with(start));
        known.map_or(Self::Other, |(_, driver)| *driver)
    }
}
