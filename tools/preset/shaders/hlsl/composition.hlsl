[[vk::input_attachment_index(0)]] [[vk::binding(0)]] SubpassInput inputPosition;
[[vk::input_attachment_index(1)]] [[vk::binding(1)]] SubpassInput inputNormal;
[[vk::input_attachment_index(2)]] [[vk::binding(2)]] SubpassInput inputAlbedo;

struct Light { float4 position; float3 color; float radius; };
cbuffer Lights : register(b3) { Light lights[32]; uint lightCount; }

float4 PSMain() : SV_TARGET {
    float3 position = inputPosition.SubpassLoad().xyz;
    float3 normal = normalize(inputNormal.SubpassLoad().xyz);
    float3 lighting = 0.05;
    for (uint i = 0; i < lightCount; i++) {
        float3 L = lights[i].position.xyz - position;
        float attenuation = saturate(1.0 - length(L) / lights[i].radius);
        lighting += lights[i].color * attenuation * max(0.0, dot(normal, normalize(L)));
    }
    return float4(lighting * inputAlbedo.SubpassLoad().rgb, 1.0);
}
