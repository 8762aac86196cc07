# frozen_string_literal: true

# Most operations exist twice: `queue.finish` and `OpenCL.finish(queue)`. `in_both_forms` runs its examples once
# for each, with `via(queue).finish` standing for the call.
module Forms
  # Module functions whose name is not the method's.
  FUNCTIONS = {
    OpenCL::Context => { set_destructor_callback: :set_context_destructor_callback },
    OpenCL::Kernel => { clone: :clone_kernel, set_arg: :set_kernel_arg,
                        set_arg_svm_pointer: :set_kernel_arg_svm_pointer },
    OpenCL::Mem => { set_destructor_callback: :set_mem_object_destructor_callback },
    OpenCL::Platform => { get_extension_function: :get_extension_function_for_platform,
                          unload_compiler: :unload_platform_compiler },
    OpenCL::Program => { build: :build_program, compile: :compile_program, kernels: :create_kernels_in_program,
                         set_release_callback: :set_program_release_callback,
                         set_specialization_constant: :set_program_specialization_constant }
  }.freeze

  # Turns each call into one of the module function, with the receiver as its first argument.
  class ModuleForm < BasicObject
    def initialize(receiver)
      @receiver = receiver
      @names = FUNCTIONS.find { |owner, _| receiver.is_a?(owner) }&.last || {}
    end

    def public_send(name, ...) = ::OpenCL.public_send(@names.fetch(name, name), @receiver, ...)
    def method_missing(...) = public_send(...)
    def respond_to_missing?(*) = true
  end

  def in_both_forms(&examples)
    { "as a method" => :itself.to_proc, "as a module function" => ModuleForm.method(:new) }.each do |form, wrap|
      context(form, caller:) { define_method(:via) { |receiver| wrap.call(receiver) } }.class_exec(&examples)
    end
  end
end
