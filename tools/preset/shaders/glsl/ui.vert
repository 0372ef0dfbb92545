#version 450 core

layout(location = 0) in vec2 aPos;
layout(location = 1) in vec2 aTexCoord;
layout(location = 2) in vec4 aColor;
layout(location = 0) out vec2 vTexCoord;
layout(location = 1) out vec4 vColor;

layout(push_constant) uniform PushConstants { vec2 scale; vec2 translate; } pc;

void main() {
    gl_Position = vec4(aPos * pc.scale + pc.translate, 0.0, 1.0);
    vTexCoord = aTexCoord;
    vColor = aColor;
}
