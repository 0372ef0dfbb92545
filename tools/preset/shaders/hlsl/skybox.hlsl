struct VSOutput { float4 Pos : SV_POSITION; float3 Direction : TEXCOORD0; };

struct UBO { float4x4 projection; float4x4 view; };
cbuffer ubo : register(b0) { UBO ubo; }
TextureCube cubeMap : register(t1);
SamplerState cubeSampler : register(s1);

VSOutput VSMain(float3 Pos : POSITION0) {
    VSOutput output;
    output.Direction = Pos;
    output.Pos = mul(ubo.projection, float4(mul((float3x3)ubo.view, Pos), 1.0)).xyww;
    return output;
}

float4 PSMain(VSOutput input) : SV_TARGET {
    return cubeMap.Sample(cubeSampler, input.Direction);
}
