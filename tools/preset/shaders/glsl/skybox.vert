#version 450

layout(location = 0) in vec3 inPos;
layout(location = 0) out vec3 outTexCoord;

layout(binding = 0) uniform UBO { mat4 projection; mat4 modelView; } ubo;

void main() {
    outTexCoord = inPos;
    vec4 pos = ubo.projection * mat4(mat3(ubo.modelView)) * vec4(inPos, 1.0);
    gl_Position = pos.xyww;
}
