#version 450

layout(location = 0) out vec4 outColor;

layout(input_attachment_index = 0, binding = 0) uniform subpassInput inputPosition;
layout(input_attachment_index = 1, binding = 1) uniform subpassInput inputNormal;
layout(input_attachment_index = 2, binding = 2) uniform subpassInput inputAlbedo;
struct Light { vec4 position; vec3 color; float radius; };
layout(binding = 3) uniform UBO { Light lights[16]; vec4 cameraPos; int lightCount; } ubo;

void main() {
    vec3 fragPos = subpassLoad(inputPosition).xyz;
    vec3 normal = subpassLoad(inputNormal).xyz;
    vec4 albedo = subpassLoad(inputAlbedo);
    vec3 viewDir = normalize(ubo.cameraPos.xyz - fragPos);
    vec3 result = albedo.rgb * 0.05;
    for (int i = 0; i < ubo.lightCount; i++) {
        vec3 lightDir = ubo.lights[i].position.xyz - fragPos;
        float dist = length(lightDir);
        lightDir = normalize(lightDir);
        float attenuation = clamp(1.0 - dist / ubo.lights[i].radius, 0.0, 1.0);
        float diff = max(dot(normal, lightDir), 0.0);
        float spec = pow(max(dot(normal, normalize(lightDir + viewDir)), 0.0), 16.0);
        result += (albedo.rgb * diff + albedo.a * spec) * ubo.lights[i].color * attenuation;
    }
    outColor = vec4(result, 1.0);
}
