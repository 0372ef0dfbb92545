Texture2D positionTexture : register(t0);
Texture2D normalTexture : register(t1);
SamplerState pointSampler : register(s2);
cbuffer Params : register(b3) { float4x4 projection; float4 samples[32]; float radius; float bias; }
[[vk::constant_id(0)]] const int KERNEL_SIZE = 32;

float PSMain(float2 uv : TEXCOORD0) : SV_TARGET {
    float3 position = positionTexture.Sample(pointSampler, uv).xyz;
    float3 normal = normalize(normalTexture.Sample(pointSampler, uv).xyz * 2.0 - 1.0);
    float occlusion = 0.0;
    for (int i = 0; i < KERNEL_SIZE; i++) {
        float3 probe = position + samples[i].xyz * radius * sign(dot(samples[i].xyz, normal));
        float4 clipPos = mul(projection, float4(probe, 1.0));
        float depth = positionTexture.SampleLevel(pointSampler, clipPos.xy / clipPos.w * 0.5 + 0.5, 0).z;
        if (depth >= probe.z + bias)
            occlusion += smoothstep(0.0, 1.0, radius / abs(position.z - depth));
    }
    return 1.0 - occlusion / KERNEL_SIZE;
}
