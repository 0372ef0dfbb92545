struct VSOutput { float4 Pos : SV_POSITION; float4 ShadowCoord; };

struct UBO { float4x4 mvp; float4x4 lightSpace; float2 texelSize; float bias; };
ConstantBuffer<UBO> ubo;
Sampler2D shadowMap;

[shader("vertex")]
VSOutput vertexMain(float3 pos) {
    VSOutput output;
    output.Pos = mul(ubo.mvp, float4(pos, 1.0));
    output.ShadowCoord = mul(ubo.lightSpace, float4(pos, 1.0));
    return output;
}

[shader("fragment")]
float4 fragmentMain(VSOutput input) : SV_Target {
    float3 coord = input.ShadowCoord.xyz / input.ShadowCoord.w;
    float shadow = 0.0;
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++)
            shadow += shadowMap.Sample(coord.xy + float2(x, y) * ubo.texelSize).r < coord.z - ubo.bias ? 0.2 : 1.0;
    return float4(float3(shadow / 9.0), 1.0);
}
