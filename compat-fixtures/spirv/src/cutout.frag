#version 450
#extension GL_EXT_terminate_invocation : require

layout(binding = 0) uniform sampler2D albedo;
layout(push_constant) uniform Settings { int mode; float threshold; };
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

void main()
{
    colour = textureOffset(albedo, uv, ivec2(1, 0), 0.5);
    if (colour.a < threshold)
        terminateInvocation;
    switch (mode) {
    case 1: colour.rgb = sqrt(colour.rgb); break;
    case 70000: colour.rgb = colour.bgr; break;
    }
}
