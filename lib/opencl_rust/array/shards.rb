# frozen_string_literal: true

module OpenCL
  module Arrays
    # A model that is cut into several `.safetensors` files, by the index that lists them.
    module Shards
      extend self

      # The arrays of every shard, or `only` the keys of that Hash. A shard that has none of those is not opened.
      def load(compute, path, type, only)
        wanted = weight_map(path).select { |name, _| only.nil? || only.key?(name) }
        wanted.keys.group_by { wanted[_1] }.each_with_object({}) do |(shard, names), loaded|
          file = beside(path, shard)
          loaded.update(Archives.read(compute, file, type, only && names.to_h { [_1, true] }))
          lost = names.find { !loaded.key?(_1) }
          raise ArgumentError, "#{file.inspect} has no entry #{lost.inspect}, which its index puts there" if lost
        end
      end

      private

      # The shard of each array, by the array's name.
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

      # An index comes from a stranger, so it may name no file outside its folder.
      def beside(path, shard)
        return File.join(File.dirname(path), shard) unless shard.split(%r{[/\\]}).include?("..")

        raise ArgumentError, "#{path.inspect} names a shard outside its folder: #{shard.inspect}"
      end
    end
  end
end
