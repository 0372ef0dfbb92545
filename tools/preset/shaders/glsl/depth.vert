#version 450

layout(location = 0) in vec3 inPos;
out gl_PerVertex { vec4 gl_Position; };

layout(binding = 0) uniform UBO { mat4 mvp; } ubo;

void main() {
    gl_Position = ubo.mvp * vec4(inPos, 1.0);
}
