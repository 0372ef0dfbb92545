#version 450
layout(binding = 0, std430) readonly buffer Bones { mat4x3 bones[]; };
layout(binding = 1) uniform samplerBuffer morphs;
layout(location = 0) in vec4 position;
layout(location = 1) in uvec2 joints;
layout(location = 2) in mat4 model;
layout(location = 0) out vec3 world;
layout(location = 1, xfb_buffer = 0, xfb_offset = 0) out vec4 captured;

void main() {
    world = bones[joints.x] * vec4(position.xyz, 1);
    captured = texelFetch(morphs, gl_VertexIndex);
    gl_Position = model * vec4(world, 1);
}
