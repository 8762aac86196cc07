# frozen_string_literal: true

module OpenCL
  module Arrays
    # Converts between arrays and libvips images.
    #
    # libvips saves an image according to its interpretation, which says what the numbers mean: 255 is white in `:srgb`,
    # and nearly black in `:rgb16`. So an array that came from an image remembers that interpretation.
    module VipsImages
      include Basics
      extend self

      # The libvips band format for each element type.
      FORMATS = { uchar: :uchar, char: :char, ushort: :ushort, short: :short, uint: :uint, int: :int,
                  float: :float, double: :double, complex: :complex, double_complex: :dpcomplex }.freeze

      # The libvips operation that unpacks each coding of pixels.
      DECODERS = { rad: :rad2float, labq: :LabQ2Lab }.freeze

      # The default interpretations for each range of values: first for grey images, then for colour.
      OF_8_BITS = %i[b_w srgb].freeze
      OF_16_BITS = %i[grey16 rgb16].freeze

      def image?(data) = defined?(::Vips::Image) && data.is_a?(::Vips::Image)

      def to_array(compute, image, type)
        image = image.public_send(DECODERS.fetch(image.coding, :itself))
        # CMYK is converted at once. After any operation its four bands would be mistaken for red, green, blue and
        # alpha.
        image = image.colourspace(:srgb) if image.interpretation == :cmyk
        shape = [image.height, image.width, *(image.bands if image.bands > 1)]
        pixels = compute.array(image.write_to_memory, FORMATS.key(image.format)).reshape(shape)
        interpreted(type ? pixels.astype(type) : pixels, image.interpretation)
      end

      def from_array(x)
        height, width, bands = *Native.picture_sides(x, "to_vips"), x.shape.fetch(2, 1)
        raise ArgumentError, "to_vips takes two or three axes, not the shape #{x.shape}" if x.ndim > 3 || bands.zero?

        pixels = x.mask? ? cast(x, :uchar) * 255 : x
        pixels = x.astype(:float) if x.type == :half
        format = FORMATS.fetch(pixels.type) { raise TypeError, "libvips has no type for :#{_1}; use astype first" }
        require "vips"
        image = ::Vips::Image.new_from_memory_copy(pixels.to_binary, width, height, bands, format)
        image.copy(interpretation: known_interpretation(x) || by_range(x, bright?(image)))
      end

      # Gives `result` the interpretation of the `picture` that it was computed from, if it has the same bands.
      def keep_interpretation(result, picture)
        result.shape.drop(2) == picture.shape.drop(2) ? interpreted(result, known_interpretation(picture)) : result
      end

      private

      def interpreted(x, interpretation)
        x.tap { x.instance_variable_set(:@interpretation, interpretation) if interpretation }
      end

      # The interpretation that `x` remembers, unless that is generic, or is of 16 bits while `x` has bytes. So a
      # `:ushort` array that came from an 8-bit image stays 8-bit. Any other `:ushort` array is taken as 16-bit, and for
      # the remaining types the result is nil.
      def known_interpretation(x)
        remembered = x.instance_variable_get(:@interpretation)
        is_generic = [nil, :multiband, :matrix].include?(remembered)
        return remembered unless is_generic || (x.type == :uchar && OF_16_BITS.include?(remembered))

        by_range(x, true) if x.type == :ushort
      end

      # The default interpretation for the number of bands: grey for 1 or 2, colour for 3 or 4, and else multiband.
      def by_range(x, has_16_bits)
        (has_16_bits ? OF_16_BITS : OF_8_BITS).fetch((x.shape.fetch(2, 1) - 1) / 2, :multiband)
      end

      # Whether the image's mean is beyond the 8-bit range, so that as 8 bits it would be saved as white. The mean is
      # used because a filter's overshoot can push single pixels beyond 255.
      def bright?(image) = %i[uint int float double].include?(image.format) && image.avg > 256
    end
  end
end
