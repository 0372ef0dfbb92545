struct VSOutput { float4 Pos : SV_POSITION; float2 UV : TEXCOORD0; };

Texture2D sceneTexture : register(t0);
Texture2D bloomTexture : register(t1);
SamplerState linearSampler : register(s2);
cbuffer Params : register(b3) { float exposure; float gamma; float bloomStrength; }

VSOutput VSMain(uint vertexID : SV_VertexID) {
    VSOutput output;
    output.UV = float2((vertexID << 1) & 2, vertexID & 2);
    output.Pos = float4(output.UV * 2.0 - 1.0, 0.0, 1.0);
    return output;
}

float4 PSMain(float2 uv : TEXCOORD0) : SV_TARGET {
    float3 color = sceneTexture.Sample(linearSampler, uv).rgb;
    color += bloomTexture.Sample(linearSampler, uv).rgb * bloomStrength;
    color = 1.0 - exp(-color * exposure);
    return float4(pow(color, 1.0 / gamma), 1.0);
}
