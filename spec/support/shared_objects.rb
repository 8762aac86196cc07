# frozen_string_literal: true

# One device, context and in-order queue for the whole process, each made on first use. The device is the first
# that the loader offers, so `OCL_ICD_VENDORS` picks the driver. With `SECOND_DEVICE=1` the context has two, and the
# device is the second. This file does not need RSpec.
module SharedObjects
  SAMPLES = File.expand_path("samples.cl", __dir__)

  class << self
    def devices
      @devices ||= begin
        count = ENV.fetch("SECOND_DEVICE", "").empty? ? 1 : 2
        OpenCL.platforms.lazy.map { devices_of(_1).first(count) }.find { _1.size == count }
      end
    end

    def device = devices&.last
    def context = @context ||= OpenCL.create_context(devices)
    def queue = @queue ||= context.create_command_queue(device)
    def samples = @samples ||= context.create_program_with_source(File.read(SAMPLES)).build

    private

    def devices_of(platform)
      platform.devices
    rescue OpenCL::Error::DEVICE_NOT_FOUND
      []
    end
  end

  def platform = device.platform
  def device = SharedObjects.device
  def devices = SharedObjects.devices
  def context = SharedObjects.context
  def queue = SharedObjects.queue

  # The built program of samples.cl.
  def samples = SharedObjects.samples

  # What a query of a program gives when each device has this `answer`.
  def on_each_device(answer) = devices.map { [_1, answer] }

  def build(source, options = {}) = context.create_program_with_source(source).build(options)
end
