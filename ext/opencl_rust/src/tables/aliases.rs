//! Alternative names of Ruby methods.

/// The aliases `names` of one `method`.
pub struct Aliases {
    /// A class under `OpenCL`, or `""` for the module itself.
    pub owner: &'static str,
    pub method: &'static str,
    pub names: &'static [&'static str],
}

/// Aliases that are defined twice: for the method of `owner`, and for the `OpenCL` module function of the same name.
pub static SHARED: &[Aliases] = &[
    Aliases {
        owner: "CommandQueue",
        method: "enqueue_acquire_gl_objects",
        names: &["enqueue_acquire_GL_objects"],
    },
    Aliases {
        owner: "CommandQueue",
        method: "enqueue_ndrange_kernel",
        names: &["enqueue_NDrange_kernel", "enqueue_nd_range_kernel"],
    },
    Aliases {
        owner: "CommandQueue",
        method: "enqueue_release_gl_objects",
        names: &["enqueue_release_GL_objects"],
    },
    Aliases {
        owner: "CommandQueue",
        method: "enqueue_svm_memfill",
        names: &["enqueue_svm_mem_fill"],
    },
    Aliases {
        owner: "Context",
        method: "create_event_from_glsync_khr",
        names: &["create_event_from_GLsync_KHR"],
    },
    Aliases {
        owner: "Context",
        method: "create_from_gl_buffer",
        names: &["create_from_GL_buffer"],
    },
    Aliases {
        owner: "Context",
        method: "create_from_gl_renderbuffer",
        names: &[
            "create_from_GL_renderbuffer",
            "create_from_GL_render_buffer",
            "create_from_gl_render_buffer",
        ],
    },
    Aliases {
        owner: "Context",
        method: "create_from_gl_texture",
        names: &["create_from_GL_texture"],
    },
    Aliases {
        owner: "Context",
        method: "create_from_gl_texture_2d",
        names: &["create_from_GL_texture_2D"],
    },
    Aliases {
        owner: "Context",
        method: "create_from_gl_texture_3d",
        names: &["create_from_GL_texture_3D"],
    },
    Aliases { owner: "Context", method: "create_image_1d", names: &["create_image_1D"] },
    Aliases { owner: "Context", method: "create_image_2d", names: &["create_image_2D"] },
    Aliases { owner: "Context", method: "create_image_3d", names: &["create_image_3D"] },
];

/// Aliases that are defined on `owner` only.
pub static SINGLE: &[Aliases] = &[
    Aliases { owner: "", method: "get_platforms", names: &["platforms"] },
    Aliases { owner: "Device", method: "name", names: &["to_s"] },
    Aliases { owner: "Device", method: "partition_by_counts", names: &["partition_by_count"] },
    Aliases {
        owner: "Device",
        method: "subgroup_independent_forward_progress",
        names: &["sub_group_independent_forward_progress"],
    },
    Aliases {
        owner: "Device",
        method: "subgroup_independent_forward_progress?",
        names: &["sub_group_independent_forward_progress?"],
    },
    Aliases { owner: "Event", method: "set_event_callback", names: &["set_callback"] },
    Aliases { owner: "Event", method: "set_user_event_status", names: &["set_status"] },
    Aliases { owner: "Image", method: "element_size", names: &["pixel_size"] },
    Aliases { owner: "Kernel", method: "function_name", names: &["name", "to_s"] },
    Aliases { owner: "Kernel::Arg", method: "name", names: &["to_s"] },
    Aliases {
        owner: "Mem",
        method: "gl_mipmap_level",
        names: &["gl_mimap_level", "GL_mimap_level"],
    },
    Aliases { owner: "Mem", method: "gl_object_name", names: &["GL_object_name"] },
    Aliases { owner: "Mem", method: "gl_object_type", names: &["GL_object_type"] },
    Aliases { owner: "Mem", method: "gl_texture_target", names: &["GL_texture_target"] },
    Aliases { owner: "Platform", method: "name", names: &["to_s"] },
    // Numo's names.
    Aliases { owner: "DeviceArray", method: ">", names: &["gt"] },
    Aliases { owner: "DeviceArray", method: ">=", names: &["ge"] },
    Aliases { owner: "DeviceArray", method: "<", names: &["lt"] },
    Aliases { owner: "DeviceArray", method: "<=", names: &["le"] },
    Aliases { owner: "DeviceArray", method: "clamp", names: &["clip"] },
];
