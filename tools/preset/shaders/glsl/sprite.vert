#version 450

layout(location = 0) in vec4 inPos;
layout(location = 1) in vec4 inColor;
layout(location = 0) out vec4 outColor;
out gl_PerVertex { vec4 gl_Position; float gl_PointSize; };

layout(binding = 0) uniform UBO { mat4 projectionMatrix; mat4 viewMatrix; float pointSize; float time; } ubo;

void main() {
    vec4 eyePos = ubo.viewMatrix * vec4(inPos.xyz, 1.0);
    float angle = ubo.time + inPos.w;
    eyePos.xy += vec2(cos(angle), sin(angle)) * 0.1;
    gl_Position = ubo.projectionMatrix * eyePos;
    gl_PointSize = max(ubo.pointSize / -eyePos.z, 1.0);
    outColor = inColor;
}
