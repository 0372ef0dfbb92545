#version 450

layout(triangles, equal_spacing, cw) in;

layout(location = 0) in vec2 inUV[];
layout(location = 0) out vec2 outUV;

layout(binding = 1) uniform UBO { mat4 projection; mat4 modelview; float heightScale; } ubo;
layout(binding = 2) uniform sampler2D heightMap;

void main() {
    outUV = inUV[0] * gl_TessCoord.x + inUV[1] * gl_TessCoord.y + inUV[2] * gl_TessCoord.z;
    vec4 pos = gl_in[0].gl_Position * gl_TessCoord.x + gl_in[1].gl_Position * gl_TessCoord.y
             + gl_in[2].gl_Position * gl_TessCoord.z;
    pos.y += textureLod(heightMap, outUV, 0.0).r * ubo.heightScale;
    gl_Position = ubo.projection * ubo.modelview * pos;
}
