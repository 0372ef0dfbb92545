struct PSInput { float4 position : SV_Position; float3 normal : NORMAL; float4 shadowCoord : TEXCOORD0; };

cbuffer PerFrame : register(b0) { float4x4 World; float4x4 ViewProj; float4x4 LightViewProj; float3 LightDirection; }
Texture2D<float> ShadowMap : register(t1);
SamplerComparisonState ShadowSampler : register(s2);

PSInput VSMain(float3 position : POSITION, float3 normal : NORMAL) {
    float4 worldPos = mul(float4(position, 1.0), World);
    PSInput result;
    result.position = mul(worldPos, ViewProj);
    result.shadowCoord = mul(worldPos, LightViewProj);
    result.normal = mul(normal, (float3x3)World);
    return result;
}

float4 PSMain(PSInput input) : SV_Target {
    float3 coord = input.shadowCoord.xyz / input.shadowCoord.w;
    float2 size;
    ShadowMap.GetDimensions(size.x, size.y);
    float shadow = 0.0;
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++)
            shadow += ShadowMap.SampleCmpLevelZero(ShadowSampler, coord.xy * 0.5 + 0.5 + float2(x, y) / size, coord.z);
    float light = saturate(dot(normalize(input.normal), -LightDirection)) * shadow / 9.0;
    return float4(lerp(0.2, 1.0, light).xxx, 1.0);
}
