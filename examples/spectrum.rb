# frozen_string_literal: true

# Finds the three notes of a made-up chord in noise that is louder than they are: ruby spectrum.rb [SECONDS]
require "opencl_rust"

rate = 44_100
seconds = Integer(ARGV.fetch(0, 10))

gpu = OpenCL.compute
notes = { 440 => 0.5, 554 => 0.3, 659 => 0.2 }
second = notes.sum { |hertz, loudness| (gpu.arange(rate) * hertz % rate * (2 * Math::PI / rate)).sin * loudness }
sound = second.tile(seconds) + gpu.random(seed: 1).normal(rate * seconds)

amplitudes = sound.rfft.abs * 2 / sound.size
amplitudes.argmax(3).to_a.each { |bin| puts "#{bin.fdiv(seconds)} Hz, amplitude #{amplitudes[bin].round(2)}" }
