#version 450

layout(location = 0) in vec3 inTexCoord;
layout(location = 0) out vec4 outColor;

layout(binding = 1) uniform samplerCube environmentMap;
layout(binding = 2) uniform Params { float exposure; float gamma; float lod; } params;

void main() {
    vec3 color = textureLod(environmentMap, normalize(inTexCoord), params.lod).rgb;
    color = vec3(1.0) - exp(-color * params.exposure);
    outColor = vec4(pow(color, vec3(1.0 / params.gamma)), 1.0);
}
