#version 450

layout(location = 0) in vec3 inWorldPos;
layout(location = 1) in vec3 inNormal;
layout(location = 0) out vec4 outColor;

layout(binding = 1) uniform Scene { vec4 camPos; vec4 lightDirection; vec4 lightColor; } scene;
layout(push_constant) uniform Material { vec4 baseColor; float metallic; float roughness; } material;

const float PI = 3.14159265359;

float distributionGGX(float NdotH, float roughness) {
    float a2 = pow(roughness, 4.0);
    float denom = NdotH * NdotH * (a2 - 1.0) + 1.0;
    return a2 / (PI * denom * denom);
}

float geometrySmith(float NdotV, float NdotL, float roughness) {
    float k = roughness * roughness * 0.5;
    return NdotV / mix(NdotV, 1.0, k) * NdotL / mix(NdotL, 1.0, k);
}

vec3 fresnelSchlick(float cosTheta, vec3 F0) {
    return F0 + (1.0 - F0) * pow(1.0 - cosTheta, 5.0);
}

void main() {
    vec3 N = normalize(inNormal);
    vec3 V = normalize(scene.camPos.xyz - inWorldPos);
    vec3 L = normalize(-scene.lightDirection.xyz);
    vec3 H = normalize(V + L);
    float NdotL = clamp(dot(N, L), 0.001, 1.0);
    float NdotV = clamp(dot(N, V), 0.001, 1.0);
    vec3 F0 = mix(vec3(0.04), material.baseColor.rgb, material.metallic);
    float D = distributionGGX(max(dot(N, H), 0.0), material.roughness);
    float G = geometrySmith(NdotV, NdotL, material.roughness);
    vec3 F = fresnelSchlick(max(dot(H, V), 0.0), F0);
    vec3 kD = (vec3(1.0) - F) * (1.0 - material.metallic);
    vec3 Lo = (kD * material.baseColor.rgb / PI + D * G * F / (4.0 * NdotL * NdotV)) * NdotL;
    outColor = vec4(Lo * scene.lightColor.rgb, material.baseColor.a);
}
