#version 450

layout(location = 0) in vec3 inPos;
layout(location = 1) in vec3 inNormal;
layout(location = 2) in vec2 inUV;
layout(location = 3) in vec3 inColor;
layout(location = 0) out vec3 outNormal;
layout(location = 1) out vec3 outColor;
layout(location = 2) out vec2 outUV;
layout(location = 3) out vec3 outViewVec;
layout(location = 4) out vec3 outLightVec;

layout(binding = 0) uniform UBO { mat4 projection; mat4 view; mat4 model; vec4 lightPos; vec4 viewPos; } ubo;

void main() {
    vec4 worldPos = ubo.model * vec4(inPos, 1.0);
    gl_Position = ubo.projection * ubo.view * worldPos;
    outNormal = mat3(ubo.model) * inNormal;
    outViewVec = ubo.viewPos.xyz - worldPos.xyz;
    outLightVec = ubo.lightPos.xyz - worldPos.xyz;
    outColor = inColor;
    outUV = inUV;
}
