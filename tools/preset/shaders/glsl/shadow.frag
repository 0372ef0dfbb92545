#version 450

layout(location = 0) in vec3 inColor;
layout(location = 1) in vec4 inShadowCoord;
layout(location = 0) out vec4 fragColor;

layout(binding = 1) uniform sampler2D shadowMap;

float calculateShadow(vec3 projCoords, float bias) {
    vec2 texelSize = 1.0 / vec2(textureSize(shadowMap, 0));
    float shadow = 0.0;
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            float depth = texture(shadowMap, projCoords.xy + vec2(x, y) * texelSize).r;
            shadow += projCoords.z - bias > depth ? 0.25 : 1.0;
        }
    }
    return shadow / 9.0;
}

void main() {
    float visibility = calculateShadow(inShadowCoord.xyz / inShadowCoord.w, 0.005);
    fragColor = vec4(inColor * visibility, 1.0);
}
