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
    pub fn of_platform(name: &str) -> Self {
        let known = PLATFORM_NAMES.iter().find(|(start, _)| name.starts_with(start));
        known.map_or(Self::Other, |(_, driver)| *driver)
    }
}
