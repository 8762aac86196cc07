# frozen_string_literal: true

# The least Fiber scheduler that serves: sleeping fibers take turns.
class SleepScheduler
  def initialize = @ready = []
  def fiber(&) = Fiber.new(blocking: false, &).tap(&:resume)
  def unblock(*) = nil
  def io_wait(_io, events, _timeout) = events
  def fiber_interrupt(fiber, error) = fiber.raise(error)

  def kernel_sleep(*)
    @ready << Fiber.current
    Fiber.yield
    true
  end
  alias block kernel_sleep

  def close
    @ready.shift.resume until @ready.empty?
  end
end
