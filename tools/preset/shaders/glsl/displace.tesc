#version 450

layout(vertices = 3) out;

layout(location = 0) in vec2 inUV[];
layout(location = 0) out vec2 outUV[];

layout(binding = 0) uniform UBO { float tessLevel; } ubo;

void main() {
    outUV[gl_InvocationID] = inUV[gl_InvocationID];
    gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
    if (gl_InvocationID == 0) {
        gl_TessLevelOuter[0] = ubo.tessLevel;
        gl_TessLevelOuter[1] = ubo.tessLevel;
        gl_TessLevelOuter[2] = ubo.tessLevel;
        gl_TessLevelInner[0] = ubo.tessLevel;
    }
}
