#version 460
#extension GL_EXT_nonuniform_qualifier : require

layout(location = 1) in vec2 v_texcoord;
layout(location = 2) flat in uint v_material;
layout(location = 0) out vec4 frag_color;

layout(set = 1, binding = 0) uniform texture2D textures[];
layout(set = 1, binding = 1) uniform sampler linear_sampler;

void main() {
    frag_color = texture(nonuniformEXT(sampler2D(textures[v_material], linear_sampler)), v_texcoord);
}
