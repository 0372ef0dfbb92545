#version 450

layout(location = 0) in vec2 inUV;
layout(location = 0) out vec4 outFragColor;

layout(binding = 0) uniform sampler2D inputTexture;
layout(constant_id = 0) const int horizontal = 0;

void main() {
    const float weights[4] = float[](0.3125, 0.234375, 0.09375, 0.015625);
    vec2 direction = horizontal == 1 ? vec2(1.0, 0.0) : vec2(0.0, 1.0);
    vec3 sum = texture(inputTexture, inUV).rgb * weights[0];
    for (int i = 1; i < 4; ++i) {
        vec2 offset = direction * float(i) / vec2(textureSize(inputTexture, 0));
        sum += texture(inputTexture, inUV + offset).rgb * weights[i];
        sum += texture(inputTexture, inUV - offset).rgb * weights[i];
    }
    outFragColor = vec4(sum, 1.0);
}
