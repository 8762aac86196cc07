# frozen_string_literal: true

module OpenCL
  module Arrays
    # Loads a model that is split into several `.safetensors` files (shards), from the JSON index that lists them.
    module Shards
      extend self

      # Reads the arrays of every shard, or just the keys of the Hash `only`. A shard that has no wanted array is not
      # opened.
      def load(compute, path, type, only)
        wanted = weight_map(path).select { |name, _| only.nil? || only.key?(name) }
        wanted.keys.group_by { wanted[_1] }.each_with_object({}) do |(shard, names), loaded|
          file = shard_path(path, shard)
          loaded.update(Archives.read(compute, file, type, only && names.to_h { [_1, true] }))
          missing = names.find { !loaded.key?(_1) }
          raise ArgumentError, "#{file.inspect} has no entry #{missing.inspect}, which its index puts there" if missing
        end
      end

      private

      # The index's Hash from each array's name to the file name of its shard.
      def weight_map(path)
        require "json"
        index = JSON.parse(File.read(path, encoding: "BOM|UTF-8"))
        shards = index["weight_map"] if index.is_a?(Hash)
        return shards if shards.is_a?(Hash) && shards.values.all?(String)

        raise ArgumentError, "#{path.inspect} is no index of shards: it has no weight_map from names to files"
      rescue JSON::ParserError => e
        raise ArgumentError, "#{path.inspect} is no index of shards, in JSON and UTF-8: #{e.message[0, 100]}",
              cause: nil
      end

      # The path of a shard. The index is untrusted input, so it may not name a file outside its own folder.
      def shard_path(path, shard)
        return File.join(File.dirname(path), shard) unless shard.split(%r{[/\\]}).include?("..")

        raise ArgumentError, "#{path.inspect} names a shard outside its folder: #{shard.inspect}"
      end
    end
  end
end
