# frozen_string_literal: true

# Puma's settings for nearest.ru. The application is loaded once, and the workers are forked from that.
rackup File.join(__dir__, "nearest.ru")
bind "tcp://127.0.0.1:#{ENV.fetch("PORT", 9292)}"
preload_app!
workers 2
threads 4, 4
