[[vk::input_attachment_index(0)]] SubpassInput inputPosition;
[[vk::input_attachment_index(1)]] SubpassInput inputNormal;
[[vk::input_attachment_index(2)]] SubpassInput inputAlbedo;

struct Light { float4 position; float3 color; float intensity; };
struct Scene { Light lights[4]; float3 cameraPos; float roughness; float metallic; };
ConstantBuffer<Scene> scene;
static const float PI = 3.14159265359;

float3 brdf(float3 N, float3 V, float3 L, float3 albedo) {
    float3 H = normalize(V + L);
    float NdotH = saturate(dot(N, H));
    float LdotH = max(dot(L, H), 0.01);
    float a2 = pow(scene.roughness, 4.0);
    float denom = NdotH * NdotH * (a2 - 1.0) + 1.0;
    float3 F0 = lerp(float3(0.04), albedo, scene.metallic);
    float3 F = F0 + (1.0 - F0) * pow(1.0 - LdotH, 5.0);
    return (albedo * (1.0 - scene.metallic) + F * a2 / (4.0 * denom * denom * LdotH * LdotH)) / PI;
}

[shader("fragment")]
float4 fragmentMain() : SV_Target {
    float3 worldPos = inputPosition.SubpassLoad().xyz;
    float3 N = normalize(inputNormal.SubpassLoad().xyz);
    float3 V = normalize(scene.cameraPos - worldPos);
    float3 albedo = inputAlbedo.SubpassLoad().rgb;
    float3 color = albedo * 0.03;
    for (uint i = 0; i < 4; i++) {
        float3 L = normalize(scene.lights[i].position.xyz - worldPos);
        color += brdf(N, V, L, albedo) * scene.lights[i].color * scene.lights[i].intensity * saturate(dot(N, L));
    }
    return float4(pow(color / (color + 1.0), float3(1.0 / 2.2)), 1.0);
}
