# frozen_string_literal: true

module OpenCL
  module Arrays
    # Pictures to and from libvips. It saves an image by its interpretation, which says what the numbers mean: 255 is
    # white in `:srgb`, and nearly black in `:rgb16`.
    module VipsImages
      include Basics
      extend self

      # The name that libvips has for each type.
      FORMATS = { uchar: :uchar, char: :char, ushort: :ushort, short: :short, uint: :uint, int: :int,
                  float: :float, double: :double, complex: :complex, double_complex: :dpcomplex }.freeze

      # The operation that unpacks each coding.
      DECODERS = { rad: :rad2float, labq: :LabQ2Lab }.freeze

      # The interpretations that follow from the number of bands and the range: for grey, and for colour.
      OF_8_BITS = %i[b_w srgb].freeze
      OF_16_BITS = %i[grey16 rgb16].freeze

      def image?(data) = defined?(::Vips::Image) && data.is_a?(::Vips::Image)

      def to_array(compute, image, type)
        image = image.public_send(DECODERS.fetch(image.coding, :itself))
        # Four inks would pass for red, green, blue and alpha after any operation.
        image = image.colourspace(:srgb) if image.interpretation == :cmyk
        shape = [image.height, image.width, *(image.bands if image.bands > 1)]
        pixels = compute.array(image.write_to_memory, FORMATS.key(image.format)).reshape(shape)
        interpreted(type ? pixels.astype(type) : pixels, image.interpretation)
      end

      def from_array(x)
        height, width, bands = *Native.picture_sides(x, "to_vips"), x.shape.fetch(2, 1)
        raise ArgumentError, "to_vips takes two or three axes, not the shape #{x.shape}" if x.ndim > 3 || bands.zero?

        pixels = x.mask? ? as(x, :uchar) * 255 : x
        pixels = x.astype(:float) if x.type == :half
        format = FORMATS.fetch(pixels.type) { raise TypeError, "libvips has no type for :#{_1}; use astype first" }
        require "vips"
        image = ::Vips::Image.new_from_memory_copy(pixels.to_binary, width, height, bands, format)
        image.copy(interpretation: known_interpretation(x) || by_range(x, bright?(image)))
      end

      # Gives `result` the interpretation of the `picture` whose pixels it has moved or mixed.
      def like_picture(result, picture)
        result.shape.drop(2) == picture.shape.drop(2) ? interpreted(result, known_interpretation(picture)) : result
      end

      private

      def interpreted(x, interpretation)
        x.tap { x.instance_variable_set(:@interpretation, interpretation) if interpretation }
      end

      # Bytes have no room for 16 bits, and shorts that came as an 8-bit picture keep that.
      def known_interpretation(x)
        own = x.instance_variable_get(:@interpretation)
        return own unless [nil, :multiband, :matrix].include?(own) || (x.type == :uchar && OF_16_BITS.include?(own))

        by_range(x, true) if x.type == :ushort
      end

      def by_range(x, has_16_bits)
        (has_16_bits ? OF_16_BITS : OF_8_BITS).fetch((x.shape.fetch(2, 1) - 1) / 2, :multiband)
      end

      # Whether its mean is beyond 8 bits, so it would be saved as white. A filter's overshoot leaves the mean below.
      def bright?(image) = %i[uint int float double].include?(image.format) && image.avg > 256
    end
  end
end
