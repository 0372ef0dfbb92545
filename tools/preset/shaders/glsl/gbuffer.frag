#version 450

layout(location = 0) in vec3 inWorldPos;
layout(location = 1) in vec3 inNormal;
layout(location = 2) in vec4 inTangent;
layout(location = 3) in vec2 inUV;
layout(location = 0) out vec4 outPosition;
layout(location = 1) out vec4 outNormal;
layout(location = 2) out vec4 outAlbedo;

layout(set = 1, binding = 0) uniform sampler2D albedoMap;
layout(set = 1, binding = 1) uniform sampler2D normalMap;
layout(constant_id = 0) const bool ALPHA_TEST = false;
layout(constant_id = 1) const float ALPHA_CUTOFF = 0.5;

void main() {
    outAlbedo = texture(albedoMap, inUV);
    if (ALPHA_TEST && outAlbedo.a < ALPHA_CUTOFF) {
        discard;
    }
    vec3 N = normalize(inNormal);
    vec3 T = normalize(inTangent.xyz);
    vec3 B = cross(N, T) * inTangent.w;
    mat3 TBN = mat3(T, B, N);
    outNormal = vec4(normalize(TBN * (texture(normalMap, inUV).xyz * 2.0 - 1.0)), 0.0);
    outPosition = vec4(inWorldPos, 1.0);
}
