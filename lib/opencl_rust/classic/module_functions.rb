# frozen_string_literal: true

# The module function for each method of the classic API: `OpenCL.finish(queue)` runs the body of `queue.finish`.
module OpenCL
  # For each class: the functions that have the same name as their method, and then a Hash from function to method for
  # the rest.
  forms = {
    Platform => [[], { unload_platform_compiler: :unload_compiler }],
    Device => [%i[create_sub_devices create_sub_devices_ext get_device_and_host_timer get_host_timer], {}],
    Context => [
      [*Context.public_instance_methods(false).grep(/\Acreate_/), :link_program, :set_default_device_command_queue,
       :svm_alloc, :svm_free, :terminate_context_khr],
      { set_context_destructor_callback: :set_destructor_callback }
    ],
    CommandQueue => [[*CommandQueue.public_instance_methods(false).grep(/\Aenqueue_/), :finish, :flush], {}],
    Mem => [[], { set_mem_object_destructor_callback: :set_destructor_callback }],
    Buffer => [%i[create_sub_buffer], {}],
    Program => [
      %i[create_kernel],
      { build_program: :build, compile_program: :compile, create_kernels_in_program: :kernels,
        set_program_release_callback: :set_release_callback,
        set_program_specialization_constant: :set_specialization_constant }
    ],
    Kernel => [[],
               { clone_kernel: :clone, set_kernel_arg: :set_arg, set_kernel_arg_svm_pointer: :set_arg_svm_pointer }],
    Event => [%i[set_event_callback set_user_event_status], {}]
  }

  forms.each do |owner, (same, renamed)|
    same.to_h { |name| [name, name] }.merge(renamed).each do |function, name|
      # The method is captured here, since a program that reopens the class may redefine it to call the function.
      body = owner.instance_method(name)
      define_singleton_method(function) do |subject, *args, &block|
        raise TypeError, "expected an #{owner}, got an instance of #{subject.class}" unless subject.is_a?(owner)

        body.bind_call(subject, *args, &block)
      end
    end
  end
end
