#version 460

layout(location = 0) in vec3 a_position;
layout(location = 1) in vec3 a_normal;
layout(location = 2) in vec2 a_texcoord;
layout(location = 0) out vec3 v_normal;
layout(location = 1) out vec2 v_texcoord;
layout(location = 2) flat out uint v_material;

struct Instance { mat4 transform; uint material_index; };
layout(set = 0, binding = 0) uniform Camera { mat4 view_proj; } camera;
layout(std430, set = 0, binding = 1) readonly buffer InstanceBuffer { Instance instances[]; };

void main() {
    mat4 model = instances[gl_InstanceIndex].transform;
    v_normal = normalize(transpose(inverse(mat3(model))) * a_normal);
    v_texcoord = a_texcoord;
    v_material = instances[gl_InstanceIndex].material_index;
    gl_Position = camera.view_proj * model * vec4(a_position, 1.0);
}
