//! Converts profiling times to nanoseconds. On Apple silicon, Apple's driver is reported to count Mach ticks instead.

/// A tick lasts `numerator / denominator` nanoseconds.
#[cfg(any(test, target_os = "macos"))]
#[repr(C)]
#[derive(Default)]
struct Timebase {
    numerator: u32,
    denominator: u32,
}

/// Converts `time` to nanoseconds if it is in ticks. A time in nanoseconds since boot is far larger than the current
/// tick count, so a time that does not exceed `ticks_now` must be in ticks.
#[cfg(any(test, target_os = "macos"))]
fn from_ticks(time: u64, ticks_now: u64, timebase: Timebase) -> u64 {
    if time > ticks_now || timebase.denominator == 0 {
        return time;
    }
    (u128::from(time) * u128::from(timebase.numerator) / u128::from(timebase.denominator)) as u64
}

#[cfg(target_os = "macos")]
pub(in crate::cl) fn nanoseconds(time: u64) -> u64 {
    unsafe extern "C" {
        safe fn mach_absolute_time() -> u64;
        safe fn mach_timebase_info(timebase: &mut Timebase) -> i32;
    }
    if !crate::cl::base::library::is_apple_framework() {
        return time;
    }
    let mut timebase = Timebase::default();
    mach_timebase_info(&mut timebase);
    from_ticks(time, mach_absolute_time(), timebase)
}

#[cfg(not(target_os = "macos"))]
pub(in crate::cl) fn nanoseconds(time: u64) -> u64 {
    time
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_time_in_ticks_is_scaled() {
        let convert = |time| from_ticks(time, 3000, Timebase { numerator: 125, denominator: 3 });
        assert_eq!([2400, 100_000].map(convert), [100_000, 100_000]);
    }
}
