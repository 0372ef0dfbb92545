#version 450

layout(location = 0) in vec4 inColor;
layout(location = 0) out vec4 outFragColor;

layout(binding = 1) uniform sampler2DArray textureArray;
layout(binding = 2) uniform sampler2D samplerDepth;
layout(push_constant) uniform PushConsts { int layer; } pushConsts;

void main() {
    float depth = texelFetch(samplerDepth, ivec2(gl_FragCoord.xy), 0).r;
    outFragColor = inColor * texture(textureArray, vec3(gl_PointCoord, pushConsts.layer));
    outFragColor.a *= step(gl_FragCoord.z, depth);
}
