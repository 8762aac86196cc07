# frozen_string_literal: true

module OpenCL
  # A CPU, GPU or accelerator. Its queries are declared in the native tables.
  class Device
    def version_number = _number_in(version)
    def opencl_c_version_number = _number_in(opencl_c_version)
    def il_version_number = _number_in(il_version)
    def spir_versions_number = spir_versions.map { |text| _number_in(text) }
    def max_num_sub_groups = Count.new(_max_num_sub_groups)

    def partition_properties_names = partition_properties.map(&:name)
    def partition_type = _decode_partition(Partition, _partition_type)
    def partition_style_ext = _decode_partition(PartitionEXT, _partition_style_ext)

    def partition_equally(units = 1) = create_sub_devices([Partition::EQUALLY, units])
    def partition_by_counts(*counts) = create_sub_devices(_partition_list(Partition::BY_COUNTS, counts, 1, 0))
    def partition_by_names_intel(*names) = create_sub_devices(_partition_list(Partition::BY_NAMES_INTEL, names, 0, -1))

    def partition_by_affinity_domain(domain = AffinityDomain::NEXT_PARTITIONABLE)
      create_sub_devices([Partition::BY_AFFINITY_DOMAIN, domain])
    end

    def partition_equally_ext(units = 1) = create_sub_devices_ext([PartitionEXT::EQUALLY_EXT, units])

    def partition_by_counts_ext(*counts)
      create_sub_devices_ext(_partition_list(PartitionEXT::BY_COUNTS_EXT, counts, 1, 0))
    end

    def partition_by_names_ext(*names)
      create_sub_devices_ext(_partition_list(PartitionEXT::BY_NAMES_EXT, names, 0, -1))
    end

    def partition_by_affinity_domain_ext(domain = AffinityDomainEXT::NEXT_FISSIONABLE_EXT)
      create_sub_devices_ext([PartitionEXT::BY_AFFINITY_DOMAIN_EXT, domain])
    end

    def get_global_variable_pointer_intel(program, name)
      RegionPointer.of(USMPointer, *_get_global_variable_pointer_intel(program, name), program.context)
    end

    private

    def _summary = "#{name} (#{_expose})"
    def _number_in(text) = text[/\d+\.\d+/]&.to_f
    # The properties of a partition by counts or by names: its kind, its items, and the terminator of their list.
    def _partition_list(kind, items, default, terminator) = [kind, *(items.empty? ? [default] : items), terminator]

    # Decodes the properties that a sub-device was created with: the kind of partition, its numbers, their terminator if
    # they are a list, and a closing 0.
    def _decode_partition(kinds, words)
      return [] if words.first.to_i.zero?

      kind = Numbered.reported(kinds, words.first)
      return [kind] if words.one?

      terminator = { "BY_COUNTS" => 0, "BY_NAMES" => -1 }[kind.name[/\ABY_[A-Z]+/]]
      return [kind, words[1], 0] unless terminator

      [kind, *words.drop(1).take_while { |word| word != terminator }, Numbered.reported(kinds, terminator), 0]
    end
  end
end
