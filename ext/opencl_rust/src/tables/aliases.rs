//! Other spellings of methods: `(owner, method, aliases)`. An owner of `""` is the module itself.

/// Aliases that a module function and its method on the named class share.
#[rustfmt::skip]
pub static SHARED: &[(&str, &str, &[&str])] = &[
    ("CommandQueue", "enqueue_acquire_gl_objects", &["enqueue_acquire_GL_objects"]),
    ("CommandQueue", "enqueue_ndrange_kernel", &["enqueue_NDrange_kernel", "enqueue_nd_range_kernel"]),
    ("CommandQueue", "enqueue_release_gl_objects", &["enqueue_release_GL_objects"]),
    ("CommandQueue", "enqueue_svm_memfill", &["enqueue_svm_mem_fill"]),
    ("Context", "create_event_from_glsync_khr", &["create_event_from_GLsync_KHR"]),
    ("Context", "create_from_gl_buffer", &["create_from_GL_buffer"]),
    ("Context", "create_from_gl_renderbuffer",
        &["create_from_GL_renderbuffer", "create_from_GL_render_buffer", "create_from_gl_render_buffer"]),
    ("Context", "create_from_gl_texture", &["create_from_GL_texture"]),
    ("Context", "create_from_gl_texture_2d", &["create_from_GL_texture_2D"]),
    ("Context", "create_from_gl_texture_3d", &["create_from_GL_texture_3D"]),
    ("Context", "create_image_1d", &["create_image_1D"]),
    ("Context", "create_image_2d", &["create_image_2D"]),
    ("Context", "create_image_3d", &["create_image_3D"]),
];

/// Aliases of one owner only.
#[rustfmt::skip]
pub static SINGLE: &[(&str, &str, &[&str])] = &[
    ("", "get_platforms", &["platforms"]),
    ("Device", "name", &["to_s"]),
    ("Device", "partition_by_counts", &["partition_by_count"]),
    ("Device", "subgroup_independent_forward_progress", &["sub_group_independent_forward_progress"]),
    ("Device", "subgroup_independent_forward_progress?", &["sub_group_independent_forward_progress?"]),
    ("Event", "set_event_callback", &["set_callback"]),
    ("Event", "set_user_event_status", &["set_status"]),
    ("Image", "element_size", &["pixel_size"]),
    ("Kernel", "function_name", &["name", "to_s"]),
    ("Kernel::Arg", "name", &["to_s"]),
    ("Mem", "gl_mipmap_level", &["gl_mimap_level", "GL_mimap_level"]),
    ("Mem", "gl_object_name", &["GL_object_name"]),
    ("Mem", "gl_object_type", &["GL_object_type"]),
    ("Mem", "gl_texture_target", &["GL_texture_target"]),
    ("Platform", "name", &["to_s"]),
];
